"""A classifier as JSON, and the checks that it passes on its way back.

Version 1 had one predictor, without nuisance terms. Version 2 adds those, and the adaptation.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
import pandas as pd

from genesift._classifiers.levels import Levels
from genesift._classifiers.predictor import Predictor
from genesift._classifiers.rules import CLASSIFIERS, CellVote, Dlda, Rule
from genesift._options import Classifier
from genesift._runtime.checks import one_of, real_number
from genesift.classify.calling import Adaptation, FrozenClassifier
from genesift.matrix import Floats
from genesift.matrix.adjustment import Adjustment
from genesift.matrix.labels import are_class_names
from genesift.preprocess import Preprocessing


class Arrays(Protocol):
    """A dataclass of float arrays, with the axes of each."""

    SHAPES: ClassVar[dict[str, str]]


AnyArrays = TypeVar("AnyArrays", bound=Arrays)


def to_json(model: FrozenClassifier) -> dict[str, Any]:
    """The parts that make a call."""
    adaptation = model.adaptation and {
        **_predictor_json(model.adaptation.predictor),
        "levels": _arrays_json(model.adaptation.levels),
    }
    return {
        "classes": list(model.classes),
        "genes": model.genes.tolist(),
        **_predictor_json(model.predictor),
        **({"adaptation": adaptation} if adaptation else {}),
        "preprocessing": model.preprocessing.to_json(),
    }


def from_json(saved: Mapping[str, Any]) -> FrozenClassifier:
    """Undo `to_json`. Damage raises `KeyError`, `TypeError` or `ValueError`."""
    classes, genes = tuple(saved["classes"]), pd.Index(list(saved["genes"]))
    if genes.inferred_type != "string" or not genes.is_unique:
        raise ValueError("its gene ids must be distinct texts")
    if not are_class_names(classes):
        raise ValueError("it must name two or more distinct classes")
    preprocessing = Preprocessing.from_json(saved["preprocessing"])
    kept = preprocessing.genes[preprocessing.dropped_by < 0]
    if not genes.isin(kept).all():
        raise ValueError("its genes must be among those that the preprocessing keeps")
    kind = CLASSIFIERS[one_of("classifier", saved["parameters"]["classifier"], Classifier)].rule
    lengths = {"K": len(classes), "G": len(genes), "A": len(kept), "2": 2, "3": 3}
    adaptation = None
    if "adaptation" in saved:
        levels = _arrays(Levels, saved["adaptation"]["levels"], lengths)
        if (levels.variances < 0).any():
            raise ValueError('"variances" must not be negative')
        adaptation = Adaptation(_predictor(kind, saved["adaptation"], lengths), levels)
    return FrozenClassifier(
        classes=classes,
        genes=genes,
        preprocessing=preprocessing,
        predictor=_predictor(kind, saved, lengths),
        adaptation=adaptation,
        version=int(saved["version"]),
    )


def _predictor_json(predictor: Predictor) -> dict[str, Any]:
    effects = predictor.adjustment
    adjustment = {
        "columns": effects.columns,
        "centres": effects.centres.tolist(),
        "coefficients": effects.coefficients.tolist(),
    }
    return {
        "sharpness": predictor.sharpness,
        "distance_limit": predictor.distance_limit,
        "rule": _arrays_json(predictor.rule),
        "reference": _arrays_json(predictor.reference),
        **({"adjustment": adjustment} if effects.columns else {}),
    }


def _predictor(kind: type[Rule], saved: Mapping[str, Any], lengths: Mapping[str, int]) -> Predictor:
    rule, reference = (
        _arrays(kind, saved["rule"], lengths),
        _arrays(Dlda, saved["reference"], lengths),
    )
    if isinstance(rule, CellVote) and not np.isin(rule.pairs, np.arange(lengths["G"])).all():
        raise ValueError('"pairs" points outside the genes')
    if (reference.sds <= 0).any():
        raise ValueError('"sds" must be above 0')
    adjustment = Adjustment((), np.empty(0), np.empty((0, lengths["G"])))
    if "adjustment" in saved:
        effects = saved["adjustment"]
        columns = tuple((str(term), level and str(level)) for term, level in effects["columns"])
        adjustment = Adjustment(
            columns,
            _array(effects, "centres", (len(columns),)),
            _array(effects, "coefficients", (len(columns), lengths["G"])),
        )
    sharpness = real_number("sharpness", saved["sharpness"], 0)
    limit = real_number("distance_limit", saved["distance_limit"], 1)
    return Predictor(rule, reference, adjustment, sharpness, limit)


def _arrays_json(arrays: Arrays) -> dict[str, Any]:
    return {name: getattr(arrays, name).tolist() for name in arrays.SHAPES}


def _arrays(
    kind: type[AnyArrays], saved: Mapping[str, Any], lengths: Mapping[str, int]
) -> AnyArrays:
    arrays, lengths = {}, dict(lengths)
    for name, axes in kind.SHAPES.items():
        # The first array to have an axis of unknown length sets it.
        shape = tuple(lengths.setdefault(axis, len(saved[name])) for axis in axes)
        arrays[name] = _array(saved, name, shape)
    return kind(**arrays)


def _array(saved: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> Floats:
    array = np.array(saved[name], dtype=np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f'"{name}" must hold {" × ".join(map(str, shape))} numbers')
    return array
