"""From a caller's arguments to the plan that every split of a cross-validation follows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from genesift._classifiers.rules import CLASSIFIERS
from genesift._options import Classifier, Method
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift.errors import OptionError, counted, listed, on_command_line, option_name
from genesift.matrix import Classes, Design, Indices, Labels, Matrix, Table, labelled
from genesift.matrix.duplicate_ids import DEFAULT_RULE, with_repeats_merged
from genesift.notes import note, warn
from genesift.preprocess import PreprocessOptions
from genesift.selection import SELECTORS, rank_genes
from genesift.validation.splits import MIN_TRAINING

T = TypeVar("T")

MIN_GENES_FOR_COPIES = 50
"""With fewer genes, two samples may agree by chance."""
TABLE_COPIES = 4
"""The caller's, one in name order, and a split's before and after preprocessing."""


class Setting(NamedTuple):
    """One row of the comparison."""

    method: str
    classifier: str
    genes: int


@dataclass(frozen=True)
class Plan:
    """What every split shares.

    Attributes:
        design: Its `groups` are the samples that no split may part.
        method_options: The options of the selection methods. Each takes those that it knows.
    """

    matrix: Matrix
    design: Design
    methods: tuple[Method, ...]
    classifiers: tuple[Classifier, ...]
    tops: tuple[int, ...]
    method_options: Mapping[str, int]
    preprocessing: PreprocessOptions
    on_command_line: bool = field(default_factory=on_command_line.get)

    @property
    def has_search(self) -> bool:
        """Whether a step keeps all threads busy by itself."""
        return any(SELECTORS[name].is_search for name in self.methods) or any(
            CLASSIFIERS[name].is_search for name in self.classifiers
        )

    def settings(self) -> list[Setting]:
        return [Setting(*row) for row in product(self.methods, self.classifiers, self.tops)]

    def rank(self, matrix: Matrix, design: Design, compute: Compute, method: Method) -> Indices:
        """The best genes of a preprocessed table, as many as the longest list needs."""
        known = SELECTORS[method].options
        options = {name: value for name, value in self.method_options.items() if name in known}
        top = min(max(self.tops), len(matrix.genes))
        return rank_genes(matrix, design, compute, method, top=top, **options)


def make_plan(
    X: Table,
    y: Labels,
    *,
    method: Method | Iterable[Method],
    classifier: Classifier | Iterable[Classifier],
    top: int | Iterable[int],
    group: Labels | None,
    draws: int | None,
    preprocessing: PreprocessOptions,
) -> Plan:
    """Check the options, and join the labels and groups to the table."""
    methods = _each("method", method, lambda name: one_of("method", name, Method))
    classifiers = _each(
        "classifier", classifier, lambda name: one_of("classifier", name, Classifier)
    )
    tops = _each("top", top, lambda count: whole_number("top", count, 1))
    options = method_options(methods, draws)
    matrix, design = labelled(X, y, group=group)
    matrix = with_repeats_merged(matrix, DEFAULT_RULE)
    require_memory(
        TABLE_COPIES * matrix.values.nbytes,
        f"Validating {counted(len(matrix.genes), 'gene')} in {len(matrix.samples):,} samples",
        "Use fewer genes or samples, or a larger machine.",
    )
    if max(tops) > len(matrix.genes):
        note(f"{matrix.source} has only {counted(len(matrix.genes), 'gene')} to choose from.")
    tops = tuple(sorted({min(count, len(matrix.genes)) for count in tops}))
    for name in classifiers:
        if tops[0] < (needed := CLASSIFIERS[name].min_genes):
            raise OptionError(f"{option_name('classifier', name)} needs {needed} genes or more.")
    if design.groups is None:
        design = replace(design, groups=_copies_together(matrix, design.classes))
    else:
        note(f"Kept together the samples in each of {counted(design.groups.max() + 1, 'group')}.")
    return Plan(matrix, design, methods, classifiers, tops, options, preprocessing)


def method_options(methods: Iterable[Method], draws: int | None) -> dict[str, int]:
    """The options that `methods` use. One that none uses is refused."""
    users = [name for name, selector in SELECTORS.items() if "draws" in selector.options]
    if not set(users).isdisjoint(methods):
        return {} if draws is None else {"draws": whole_number("draws", draws, 1)}
    if draws is not None:
        raise OptionError(
            f"{option_name('draws')} applies only to "
            f"{' and '.join(option_name('method', name) for name in users)}."
        )
    return {}


def _each(option: str, given: object, check: Callable[[Any], T]) -> tuple[T, ...]:
    """One value or several, checked, without repeats."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values = tuple(dict.fromkeys(check(value) for value in several))
    if not values:
        raise OptionError(f"{option_name(option)} needs at least one value.")
    return values


def _copies_together(matrix: Matrix, classes: Classes) -> Indices | None:
    """Groups that join each exact copy to its original, which would give its class away."""
    if len(matrix.genes) < MIN_GENES_FOR_COPIES:
        return None
    apart = np.arange(len(matrix.samples))
    first = apart.copy()
    alike: dict[bytes, list[int]] = {}
    excerpts = matrix.values[:, :: len(matrix.genes) // MIN_GENES_FOR_COPIES]
    for at, excerpt in enumerate(excerpts):
        alike.setdefault(excerpt.tobytes(), []).append(at)
    for suspects in (rows for rows in alike.values() if len(rows) > 1):
        seen: dict[int, int] = {}
        for at in suspects:
            first[at] = seen.setdefault(hash(matrix.values[at].tobytes()), at)
    copies = first != apart
    if not copies.any() or classes.take(apart[~copies]).sizes.min() <= MIN_TRAINING:
        return None
    warn(
        f"{matrix.source} has {counted(int(copies.sum()), 'exact copy', 'exact copies')} of other "
        f"samples ({listed(matrix.samples[copies])}). Each is grouped with its original."
    )
    return pd.factorize(first)[0]
