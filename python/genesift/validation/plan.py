"""From a caller's arguments to the plan that every split of a cross-validation follows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from genesift._classifiers.rules import CLASSIFIERS
from genesift._options import LDA_GENES, SIGNATURE_GENES, Classifier, SignatureMethod
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.memory import require_memory
from genesift.errors import OptionError, counted, listed, on_command_line, option_name
from genesift.matrix import Design, Indices, Matrix
from genesift.matrix.duplicate_ids import DEFAULT_RULE, with_repeats_merged
from genesift.notes import note, warn
from genesift.preprocess import PreprocessOptions
from genesift.selection import SELECTORS
from genesift.validation.splits import MIN_TRAINING

T = TypeVar("T")

MIN_GENES_FOR_COPIES = 50
"""With fewer genes, two samples may agree by chance."""
MAX_CELLS_TO_ORDER = 20_000_000
"""A table in name order saves each split from sorting it, but costs a copy."""
TABLE_COPIES = 3
"""The caller's, a split's, and that without the nuisance terms."""


class Setting(NamedTuple):
    """One row of the comparison."""

    method: str
    classifier: Classifier
    genes: int


@dataclass(frozen=True)
class Plan:
    """What every split shares.

    Attributes:
        matrix: The table before preprocessing, unlabelled samples included.
        design: Its `groups` are the samples that no split may part.
        method_options: The options of the selection methods. Each takes those that it knows.
        adapts: Whether each setting is also fitted to the samples' z-scores.
    """

    matrix: Matrix
    design: Design
    settings: tuple[Setting, ...]
    method_options: Mapping[str, int]
    preprocessing: PreprocessOptions
    adapts: bool = False
    on_command_line: bool = field(default_factory=on_command_line.get)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(setting.method for setting in self.settings))

    @property
    def classifiers(self) -> list[Classifier]:
        return list(dict.fromkeys(setting.classifier for setting in self.settings))

    @property
    def has_search(self) -> bool:
        """Whether a step keeps all threads busy by itself."""
        selectors = (row for name, row in SELECTORS.items() if name in self.methods)
        return any(row.is_search for row in selectors) or any(
            CLASSIFIERS[name].is_search for name in self.classifiers
        )

    def tops(self, method: str | None = None) -> list[int]:
        """The numbers of genes that this method, or any, has to choose."""
        return sorted({row.genes for row in self.settings if method in (None, row.method)})


def make_plan(
    matrix: Matrix,
    design: Design,
    *,
    method: SignatureMethod | Iterable[SignatureMethod] | None = None,
    classifier: Classifier | Iterable[Classifier],
    top: int | Iterable[int] | None,
    draws: int | None = None,
    preprocessing: PreprocessOptions,
) -> Plan:
    """Check the options, and settle those that are None."""
    matrix = with_repeats_merged(matrix, DEFAULT_RULE)
    samples, genes = matrix.shape
    settings = _settings(method, classifier, top, matrix)
    options = method_options([setting.method for setting in settings], draws)
    require_memory(
        TABLE_COPIES * 8 * samples * genes,
        f"Validating {counted(genes, 'gene')} in {samples:,} samples",
        "Use fewer genes or samples, or a larger machine.",
    )
    if samples * genes <= MAX_CELLS_TO_ORDER:
        matrix = matrix.in_name_order()
    if design.groups is None:
        design = replace(design, groups=_copies_together(matrix, design))
    else:
        note(f"Kept together the samples in each of {counted(design.groups.max() + 1, 'group')}.")
    return Plan(matrix, design, settings, options, preprocessing)


def _settings(
    method: object, classifier: object, top: object, matrix: Matrix
) -> tuple[Setting, ...]:
    """Every combination. Each classifier has a default method, and each method a default count."""
    classifiers = _each(
        "classifier", classifier, lambda name: one_of("classifier", name, Classifier)
    )
    if method is None:
        pairs = [(CLASSIFIERS[name].method, name) for name in classifiers]
    else:
        methods = _each("method", method, lambda name: one_of("method", name, SignatureMethod))
        pairs = list(product(methods, classifiers))
    tops = () if top is None else _each("top", top, lambda count: whole_number("top", count, 1))
    if max(tops, default=0) > len(matrix.genes):
        note(f"{matrix.source} has only {counted(len(matrix.genes), 'gene')} to choose from.")
    settings = dict.fromkeys(
        Setting(chooser, name, min(count, len(matrix.genes)))
        for chooser, name in pairs
        for count in sorted(tops) or [SIGNATURE_GENES if chooser in SELECTORS else LDA_GENES]
    )
    for _, name, count in settings:
        if count < (needed := CLASSIFIERS[name].min_genes):
            raise OptionError(f"{option_name('classifier', name)} needs {needed} genes or more.")
    return tuple(settings)


def method_options(methods: Iterable[str], draws: int | None) -> dict[str, int]:
    """The options that `methods` use. One that none uses is refused."""
    users = [name for name, selector in SELECTORS.items() if "draws" in selector.options]
    if not set(users).isdisjoint(methods):
        return {} if draws is None else {"draws": whole_number("draws", draws, 1)}
    if draws is not None:
        raise OptionError(
            f"{option_name('draws')} applies only to "
            f"{' or '.join(option_name('method', name) for name in users)}."
        )
    return {}


def _each(option: str, given: object, check: Callable[[Any], T]) -> tuple[T, ...]:
    """One value or several, checked, without repeats."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values = tuple(dict.fromkeys(check(value) for value in several))
    if not values:
        raise OptionError(f"{option_name(option)} needs at least one value.")
    return values


def _copies_together(matrix: Matrix, design: Design) -> Indices | None:
    """Groups that join each exact copy to its original, which would give its class away."""
    if len(matrix.genes) < MIN_GENES_FOR_COPIES:
        return None
    rows, apart = matrix.samples.get_indexer(design.samples), np.arange(len(design.samples))
    first = apart.copy()
    alike: dict[bytes, list[int]] = {}
    genes = np.arange(0, len(matrix.genes), len(matrix.genes) // MIN_GENES_FOR_COPIES)
    for at, excerpt in enumerate(matrix.take(rows, genes).values):
        alike.setdefault(excerpt.tobytes(), []).append(at)
    for suspects in (samples for samples in alike.values() if len(samples) > 1):
        seen: dict[int, int] = {}
        for at in suspects:
            first[at] = seen.setdefault(hash(matrix.take(rows[[at]]).values.tobytes()), at)
    copies = first != apart
    if not copies.any() or design.classes.take(apart[~copies]).sizes.min() <= MIN_TRAINING:
        return None
    warn(
        f"{matrix.source} has {counted(int(copies.sum()), 'exact copy', 'exact copies')} of other "
        f"samples ({listed(design.samples[copies])}). Each is grouped with its original."
    )
    return pd.factorize(first)[0]
