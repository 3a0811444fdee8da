"""The model file: versioned JSON with a checksum, which every later release must open."""

from __future__ import annotations

import codecs
import hashlib
import json
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from genesift._core import __version__
from genesift._runtime.checks import whole_number
from genesift._runtime.memory import require_memory, size_text
from genesift.errors import DataError, LimitError
from genesift.io import MODEL
from genesift.io.text import FilePath, open_bytes

FORMAT = "genesift classifier"
VERSION = 2
MAX_BYTES = 250_000_000
_BYTES_PER_BYTE, _BYTES_PER_VALUE = 8, 150
"""What parsing takes, twice over for the checksum."""

T = TypeVar("T")


def model_text(version: int, content: Mapping[str, Any]) -> str:
    """The file, with a line for each part. The same content gives the same bytes."""
    parts = {
        "format": FORMAT,
        "version": version,
        "written_by": f"genesift {__version__}",
        **content,
    }
    texts = {
        name: json.dumps(part, allow_nan=False, separators=(",", ":"), sort_keys=True, default=str)
        for name, part in parts.items()
    }
    texts["checksum"] = json.dumps(checksum({name: json.loads(t) for name, t in texts.items()}))
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def read_model(path: FilePath, restore: Callable[[Mapping[str, Any]], T]) -> T:
    """What `restore` makes of a model file, or of the one in a folder. Its errors mean damage."""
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
        whole_number("version", saved["version"], 1)
        return restore(saved)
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
