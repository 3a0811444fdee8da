"""Discretisation: under-expressed, normal and over-expressed, as the states 0, 1 and 2."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._core import states as core
from genesift._options import StateScheme
from genesift._runtime.checks import one_of
from genesift._runtime.threads import Runner, make_runner
from genesift.errors import DataError, option_name
from genesift.matrix import Floats, Indices, Matrix, in_memory_order

States: TypeAlias = NDArray[np.uint8]
"""Genes × samples, each 0, 1 or 2."""


@dataclass(frozen=True)
class Cuts:
    """Per gene: the two cuts, and the training median that stands in for a missing cell.

    A value on a cut takes the lower state. All numbers are finite.
    """

    lower: Floats
    upper: Floats
    fill: Floats
    scheme: str = "given"
    """The scheme that placed the cuts, never "auto"."""

    def apply(self, values: Floats, runner: Runner | None = None) -> States:
        """The states of `values`, which is samples × genes."""
        cuts = np.column_stack([self.lower, self.upper, self.fill])
        return core.apply(np.ascontiguousarray(values.T), cuts, runner or make_runner(1))

    def take(self, genes: Indices) -> Cuts:
        """The cuts of the genes at these positions."""
        return Cuts(self.lower[genes], self.upper[genes], self.fill[genes], self.scheme)


def resolve_scheme(matrix: Matrix, scheme: str) -> str:
    """What "auto" means here: "given" for a table of at most three values, else "kmeans".

    3-means would merge two genotypes of every gene whose median is its maximum.
    """
    if one_of("states", scheme, StateScheme) != "auto":
        return scheme
    return "kmeans" if _levels(matrix) is None else "given"


def fit_states(matrix: Matrix, scheme: str, runner: Runner) -> tuple[Cuts, States]:
    """Learn each gene's cuts, and apply them."""
    levels = _levels(matrix) if one_of("states", scheme, StateScheme) in ("auto", "given") else None
    if scheme == "auto":
        scheme = "kmeans" if levels is None else "given"
    given = _given_cuts(levels, matrix.source) if scheme == "given" else (0.0, 0.0)
    by_gene = matrix.by_gene()
    lower, upper, fill = core.learn(by_gene, scheme, given, runner).T
    cuts = Cuts(lower, upper, fill, scheme)
    return cuts, cuts.apply(by_gene.T, runner)


def _levels(matrix: Matrix) -> list[float] | None:
    """The table's distinct values in order, unless there are more than three."""
    levels: list[float] = []
    for part in in_memory_order(matrix.values):
        seen = np.isnan(part)
        for level in levels:
            seen |= part == level
        if not seen.all():
            levels += np.unique(part[~seen]).tolist()
        if len(levels) > 3:
            return None
    return sorted(levels)


def _given_cuts(levels: list[float] | None, source: str) -> tuple[float, float]:
    if levels is None:
        raise DataError(
            f"{option_name('states', 'given')} needs at most three different values, such as the "
            f"genotypes 0, 1 and 2, but {source} has more. Use "
            f"{option_name('states', 'kmeans')}."
        )
    top = float(np.finfo(np.float64).max)
    lower, upper, *_ = [*((a + b) / 2 for a, b in pairwise(levels)), top, top]
    return lower, upper
