"""From a caller's arguments to the plan of the turns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from genesift._classifiers.rules import RULES
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.memory import require_memory
from genesift.errors import OptionError, counted, listed, option_name
from genesift.matrix import Classes, Indices, Labels, Matrix, Table, labelled
from genesift.matrix.duplicate_ids import DEFAULT_RULE, with_repeats_merged
from genesift.notes import note, warn
from genesift.preprocess import PreprocessOptions
from genesift.selection import METHODS
from genesift.selection.gpas import DRAWS
from genesift.validation.splits import MIN_TRAINING
from genesift.validation.turns import TABLE_COPIES, Plan

T = TypeVar("T")

MIN_TO_TELL_COPIES = 50
"""With fewer genes, two samples may agree by chance."""


def make_plan(
    X: Table,
    y: Labels,
    *,
    method: str | Iterable[str],
    classifier: str | Iterable[str],
    top: int | Iterable[int],
    group: Labels | None,
    draws: int | None,
    preprocessing: PreprocessOptions,
    seed: int,
    threads: int | None,
) -> tuple[Plan, Indices]:
    """The plan, and the number of each of its samples' unit: its group, or else itself."""
    methods: tuple[str, ...] = _each("method", method, lambda name: one_of("method", name, METHODS))
    classifiers: tuple[str, ...] = _each(
        "classifier", classifier, lambda name: one_of("classifier", name, RULES)
    )
    tops = _each("top", top, lambda count: whole_number("top", count, 1))
    if draws is not None and "gpas" not in methods:
        raise OptionError(
            f"{option_name('draws')} applies only to {option_name('method', 'gpas')}."
        )
    if "gpas" in methods:
        draws = whole_number("draws", DRAWS if draws is None else draws, 1)
    matrix, design = labelled(X, y, group=group)
    classes = design.classes
    matrix = with_repeats_merged(matrix, DEFAULT_RULE)
    require_memory(
        TABLE_COPIES * matrix.values.nbytes,
        f"Validating {counted(len(matrix.genes), 'gene')} in {len(matrix.samples):,} samples",
        "Use fewer genes or samples, or a larger machine.",
    )
    if max(tops) > len(matrix.genes):
        note(f"{matrix.source} has only {counted(len(matrix.genes), 'gene')} to choose from.")
    tops = tuple(sorted({min(count, len(matrix.genes)) for count in tops}))
    if "cells" in classifiers and tops[0] < 2:
        raise OptionError(
            f"{option_name('classifier', 'cells')} votes by pairs, so it needs 2 genes."
        )
    plan = Plan(matrix, classes, methods, classifiers, tops, draws, preprocessing, seed, threads)
    if design.groups is None:
        return plan, _copies_together(matrix, classes)
    note(f"Kept together the samples in each of {counted(design.groups.max() + 1, 'group')}.")
    return plan, design.groups


def _each(option: str, given: object, check: Callable[[Any], T]) -> tuple[T, ...]:
    """One value or several, checked, without repeats."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values = tuple(dict.fromkeys(check(value) for value in several))
    if not values:
        raise OptionError(f"{option_name(option)} needs at least one value.")
    return values


def _copies_together(matrix: Matrix, classes: Classes) -> Indices:
    """Each sample is a unit, but a copy joins its original, which would give its class away."""
    apart = np.arange(len(matrix.samples))
    if len(matrix.genes) < MIN_TO_TELL_COPIES:
        return apart
    first = apart.copy()
    alike: dict[bytes, list[int]] = {}
    glimpses = matrix.values[:, :: len(matrix.genes) // MIN_TO_TELL_COPIES]
    for at, glimpse in enumerate(glimpses):
        alike.setdefault(glimpse.tobytes(), []).append(at)
    for suspects in (rows for rows in alike.values() if len(rows) > 1):
        seen: dict[int, int] = {}
        for at in suspects:
            first[at] = seen.setdefault(hash(matrix.values[at].tobytes()), at)
    copies = first != apart
    if not copies.any() or classes.take(apart[~copies]).sizes.min() <= MIN_TRAINING:
        return apart
    warn(
        f"{matrix.source} has {counted(int(copies.sum()), 'exact copy', 'exact copies')} of other "
        f"samples ({listed(matrix.samples[copies])}). Each is grouped with its original."
    )
    return pd.factorize(first)[0]
