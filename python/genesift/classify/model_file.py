"""The model file: versioned JSON, which every later release must open."""

from __future__ import annotations

import codecs
import hashlib
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from genesift._classifiers.rules import RULES, CellVote, Dlda, Rule
from genesift._core import __version__
from genesift._runtime.checks import one_of, real_number, whole_number
from genesift._runtime.memory import require_memory, size_text
from genesift.classify.model import Model
from genesift.errors import DataError, LimitError
from genesift.io import MODEL
from genesift.io.text import FilePath, open_bytes
from genesift.matrix.duplicate_ids import DEFAULT_RULE, MERGE_RULES
from genesift.matrix.labels import are_class_names
from genesift.preprocess import Preprocessing

FORMAT = "genesift classifier"
VERSION = 1
MAX_BYTES = 250_000_000
_BYTES_PER_BYTE, _BYTES_PER_VALUE = 8, 150
"""What parsing takes, twice over for the checksum."""

AnyRule = TypeVar("AnyRule", bound=Rule)


def model_text(model: Model) -> str:
    """The model as JSON, with a line for each part. The same model gives the same bytes."""
    parts = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"genesift {__version__}",
        "parameters": dict(model.parameters),
        "held_out": dict(model.held_out),
        "classes": list(model.classes),
        "genes": model.genes.tolist(),
        "descriptions": dict(model.descriptions),
        "sharpness": model.sharpness,
        "distance_limit": model.distance_limit,
        "rule": _arrays(model.rule),
        "reference": _arrays(model.reference),
        "preprocessing": model.preprocessing.to_json(),
    }
    texts = {
        name: json.dumps(part, allow_nan=False, separators=(",", ":"), sort_keys=True, default=str)
        for name, part in parts.items()
    }
    texts["checksum"] = json.dumps(checksum({name: json.loads(t) for name, t in texts.items()}))
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def read_model(path: FilePath) -> Model:
    """Read a model file, or the one in a folder."""
    if Path(os.fspath(path)).is_dir():
        path = Path(os.fspath(path)) / MODEL
    saved = _parsed(path)
    if isinstance(saved.get("version"), int) and saved["version"] > VERSION:
        raise DataError(
            f"{path} is a version {saved['version']} model, from a newer genesift; this one "
            f"({__version__}) reads up to version {VERSION}. Upgrade genesift, or train again."
        )
    try:
        if saved["checksum"] != checksum(saved):
            raise ValueError("its content has changed since it was saved")
        return _restored(saved)
    except KeyError as error:
        raise _damaged(path, f'it lacks "{error.args[0]}"') from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise _damaged(path, str(error).rstrip(".")) from None


def checksum(saved: Mapping[str, Any]) -> str:
    """A hash of the content that survives a change of layout, key order, or 1.0 into 1."""
    content = json.dumps({name: part for name, part in saved.items() if name != "checksum"})
    plain = json.loads(content, parse_int=_plain_number, parse_float=_plain_number)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _plain_number(text: str) -> float:
    return float(text) + 0.0  # which turns −0 into 0


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is no finite number")
    return number


def _parsed(path: FilePath) -> dict[str, Any]:
    with open_bytes(path) as file:
        content = file.read(1 << 20)
        if content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            content += file.read(MAX_BYTES)
    if len(content) > MAX_BYTES:
        raise LimitError(
            f"{path} is past the limit of {size_text(MAX_BYTES)} for a model. "
            f"Give the {MODEL} that `genesift train` wrote."
        )
    values = sum(map(content.count, b",[{"))
    needed = _BYTES_PER_BYTE * len(content) + _BYTES_PER_VALUE * values
    require_memory(needed, f"Reading {path}", "Use a larger machine, or train on fewer genes.")
    try:
        saved = json.loads(content, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in content:
            line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise _damaged(path, f"its JSON breaks off or goes wrong{line}") from None
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise DataError(
            f"{path} is not a genesift model. Give the {MODEL} that `genesift train` wrote."
        )
    return saved


def _damaged(path: FilePath, cause: str) -> DataError:
    return DataError(f"{path} is damaged: {cause}. Copy it again, or train the model again.")


def _restored(saved: Mapping[str, Any]) -> Model:
    whole_number("version", saved["version"], 1)
    parameters, classes = dict(saved["parameters"]), tuple(saved["classes"])
    genes = pd.Index(list(saved["genes"]))
    if genes.inferred_type != "string" or not genes.is_unique:
        raise ValueError("its gene ids must be distinct texts")
    if not are_class_names(classes):
        raise ValueError("it must name two or more distinct classes")
    if "method" not in parameters:
        raise KeyError("method")
    one_of("merge_repeats", parameters.get("merge_repeats", DEFAULT_RULE), MERGE_RULES)
    lengths = {"K": len(classes), "G": len(genes), "2": 2, "3": 3}
    rule = _rule(
        RULES[one_of("classifier", parameters["classifier"], RULES)], saved["rule"], lengths
    )
    if isinstance(rule, CellVote) and not np.isin(rule.pairs, np.arange(len(genes))).all():
        raise ValueError('"pairs" points outside the genes')
    reference = _rule(Dlda, saved["reference"], lengths)
    if (reference.sds <= 0).any():
        raise ValueError('"sds" must be above 0')
    preprocessing = Preprocessing.from_json(saved["preprocessing"])
    if not genes.isin(preprocessing.genes[preprocessing.dropped_by < 0]).all():
        raise ValueError("its genes must be among those that the preprocessing keeps")
    return Model(
        classes=classes,
        genes=genes,
        descriptions=dict(saved["descriptions"]),
        preprocessing=preprocessing,
        rule=rule,
        reference=reference,
        sharpness=real_number("sharpness", saved["sharpness"], 0),
        distance_limit=real_number("distance_limit", saved["distance_limit"], 0),
        held_out={
            name: real_number(name, saved["held_out"][name], 0, 1)
            for name in ("error", "error_low", "error_high")
        },
        parameters=parameters,
    )


def _arrays(rule: Rule) -> dict[str, Any]:
    return {name: getattr(rule, name).tolist() for name in rule.SHAPES}


def _rule(kind: type[AnyRule], saved: Mapping[str, Any], lengths: dict[str, int]) -> AnyRule:
    arrays = {}
    for name, axes in kind.SHAPES.items():
        array = arrays[name] = np.array(saved[name], dtype=np.float64)
        # The first array to have an axis of unknown length sets it.
        shape = tuple(lengths.setdefault(axis, len(array)) for axis in axes)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f'"{name}" must hold {" × ".join(map(str, shape))} numbers')
    return kind(**arrays)
