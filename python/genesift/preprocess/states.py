"""Discretisation: under-expressed, normal and over-expressed, as the states 0, 1 and 2."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._core import states as core
from genesift._options import StateScheme
from genesift._runtime import seeds
from genesift._runtime.checks import one_of
from genesift._runtime.compute import Compute
from genesift._runtime.threads import Runner, make_runner
from genesift.errors import DataError, option_name
from genesift.matrix import Design, Floats, Indices, Matrix, in_memory_order
from genesift.preprocess.blocks import blocks
from genesift.preprocess.depths import at_one_depth

States: TypeAlias = NDArray[np.uint8]
"""Genes × samples, each 0, 1 or 2."""

NO_CUT = float(np.finfo(np.float64).max)
"""The cut of a state that a gene does not have: no value lies above it."""
_CELLS_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Cuts:
    """Per gene: the two cuts, and the training median that stands in for a new missing cell.

    A value on a cut takes the lower state. All numbers are finite.
    """

    lower: Floats
    upper: Floats
    fill: Floats
    scheme: StateScheme = "given"
    """The scheme that placed the cuts, never "auto"."""

    def apply(self, values: Floats, runner: Runner | None = None) -> States:
        """The states of `values`, which is samples × genes."""
        cuts = np.column_stack([self.lower, self.upper, self.fill])
        return core.apply(np.ascontiguousarray(values.T), cuts, runner or make_runner(1))

    def take(self, genes: Indices) -> Cuts:
        """The cuts of the genes at these positions."""
        return Cuts(self.lower[genes], self.upper[genes], self.fill[genes], self.scheme)


def fit_states(
    matrix: Matrix,
    scheme: StateScheme,
    compute: Compute,
    design: Design | None = None,
    *,
    missing: Literal["drawn", "median"] = "drawn",
) -> tuple[Cuts, States]:
    """Learn each gene's cuts, and apply them.

    Args:
        matrix: The preprocessed table.
        scheme: "auto" means "given" for a table of at most three values, else "kmeans". 3-means
            would merge two genotypes of every gene whose median is its maximum.
        compute: Its seed thins the counts and fills the missing cells.
        design: With it, the values that are cut are `values_to_cut`.
        missing: Whether missing cells take values drawn from their gene, or its median. With the
            median, cells that are missing in one class more than another pass for a difference.
    """
    levels = _levels(matrix) if one_of("states", scheme, StateScheme) in ("auto", "given") else None
    if scheme == "auto":
        scheme = "kmeans" if levels is None else "given"
    given = _given_cuts(levels, matrix.source) if scheme == "given" else (0.0, 0.0)
    if design is not None and levels is None:
        matrix = values_to_cut(matrix, design, compute)
    key, runner = seeds.key(compute.seed, "missing states"), compute.silent().runner()
    fits = [
        core.fit(part, scheme, given, (key, first) if missing == "drawn" else None, runner)
        for first, part in _dense_parts(matrix)
    ]
    cuts, states = fits[0] if len(fits) == 1 else map(np.concatenate, zip(*fits, strict=True))
    lower, upper, fill = cuts.T
    return Cuts(lower, upper, fill, scheme), states


def values_to_cut(matrix: Matrix, design: Design, compute: Compute) -> Matrix:
    """The table at one depth, and less the design's nuisance terms. Genotypes stay as they are."""
    matrix = at_one_depth(matrix, design, compute)
    if (design.blocks is None and not design.terms) or _levels(matrix) is not None:
        return matrix
    return replace(matrix, data=design.adjusted(matrix.values, compute))


def _dense_parts(matrix: Matrix) -> Iterator[tuple[int, Floats]]:
    """Genes × samples with the place of the first; in runs, if the whole is stored in less room."""
    samples, genes = matrix.shape
    is_dense = matrix.sparse is None and matrix.genotypes is None
    step = genes if is_dense else max(_CELLS_AT_ONCE // samples, 1)
    for first in range(0, genes, step):
        yield first, matrix.take(genes=np.arange(first, min(first + step, genes))).by_gene()


def _levels(matrix: Matrix) -> list[float] | None:
    """The table's distinct values in order, unless there are more than three."""
    if matrix.genotypes is not None:
        return [0.0, 1.0, 2.0]
    sparse = matrix.sparse
    levels = [] if sparse is None or sparse.nnz == np.prod(matrix.shape) else [0.0]
    for part in (
        in_memory_order(matrix.values)
        if sparse is None
        else (sparse.data[cells] for cells in blocks(sparse.nnz, 1 << 16))
    ):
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
    lower, upper, *_ = [*((a + b) / 2 for a, b in pairwise(levels)), NO_CUT, NO_CUT]
    return lower, upper
