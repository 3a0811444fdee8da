"""The one copy of a table that the steps work on, dense or sparse."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift._core import preprocess as core
from genesift._runtime.threads import Runner
from genesift.matrix import Floats, Indices, Matrix, gather
from genesift.preprocess.blocks import blocks, divided, sample_sums, sums_where_present

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class GeneSummary(NamedTuple):
    """Per gene, over the cells that are not missing. `above` counts those over some level."""

    present: Floats
    above: Floats
    least: Floats
    least_above: Floats
    greatest: Floats
    mean: Floats
    variance: Floats


class Workspace:
    """A table in a fixed order, so that sums round alike whatever a file's order.

    A sparse table stays sparse until a step asks for `values`. With `overwrite`, the caller gives
    up `matrix`, which is in that order already.

    Attributes:
        genes: Each gene's place in `matrix`.
        known: Each gene's place in what was learned from the training table.
        samples: Each sample's place in `matrix`.
    """

    def __init__(
        self,
        matrix: Matrix,
        genes: Indices,
        known: Indices,
        samples: Indices,
        runner: Runner,
        *,
        overwrite: bool = False,
    ) -> None:
        self.matrix, self.genes, self.known, self.samples = matrix, genes, known, samples
        self.runner = runner
        copy = matrix if overwrite else ordered_copy(matrix, samples, genes, runner)
        self._sparse = copy.sparse
        self._dense = copy.by_gene() if self._sparse is None else np.empty((0, 0))

    @property
    def values(self) -> Floats:
        """Dense genes × samples, to change in place."""
        if self._sparse is not None:
            self._dense, self._sparse = self._as_matrix().by_gene(), None
        return self._dense

    def rows(self, genes: Indices) -> tuple[Floats, NDArray[np.uintp]]:
        """Dense genes × samples that hold these genes, and their places there."""
        if self._sparse is None:
            return self._dense, genes.astype(np.uintp)
        return self._as_matrix().take(genes=genes).by_gene(), np.arange(len(genes), dtype=np.uintp)

    def summary(self, scales: Floats | None = None, level: float = 0.0) -> GeneSummary:
        """Each gene's values, times a scale for each sample; NaN leaves a sample out."""
        scales = np.ones(len(self.samples)) if scales is None else scales
        if self._sparse is None:
            return GeneSummary(*core.summarise(self._dense, scales, level, self.runner))
        arrays = _arrays(self._sparse)
        return GeneSummary(
            *core.summarise_sparse(arrays, len(self.genes), scales, level, self.runner)
        )

    def relative_totals(self, levels: Floats) -> Floats:
        """Each sample's sum over the genes with a positive level, over the sum of their levels."""
        counted = (levels > 0).astype(np.float64)
        if self._sparse is not None:
            return divided(self._sparse @ counted, np.array(levels.sum()))
        values = self._dense
        totals = sample_sums(
            values, lambda genes: np.maximum(values[genes], 0) * counted[genes, None]
        )
        return divided(totals, sums_where_present(values, np.arange(len(totals)), levels))

    def log_norm(self, unit: float, scales: Floats) -> None:
        """Scale each sample and take logs. With a scale of NaN it becomes missing, or empty."""
        if self._sparse is None:
            core.transform(self._dense, unit, scales, self.runner)
        else:
            values, _, starts = _arrays(self._sparse)
            core.transform_sparse(values, starts, unit, np.nan_to_num(scales), self.runner)

    def thin(self, unit: float, scales: Floats, key: bytes) -> None:
        """`log_norm`, but a deep sample loses counts at random in place of being scaled down."""
        shares = np.fmin(scales, 1)
        if self._sparse is None:
            core.thin(self._dense, unit, shares, key, self.runner)
        else:
            core.thin_sparse(_arrays(self._sparse), len(self.genes), unit, shares, key, self.runner)
        self.log_norm(1.0, np.maximum(scales, 1))

    def pool(self, pools: Indices, *, mean: bool) -> None:
        """Sum or average the samples of each pool. A missing cell counts as the pool's mean."""
        order, sizes = np.argsort(pools, kind="stable"), np.bincount(pools)
        starts = np.cumsum(sizes) - sizes
        if self._sparse is not None:
            from scipy.sparse import csr_array

            weights = 1 / sizes[pools[order]] if mean else np.ones(len(pools))
            ends = np.append(starts, len(pools)).astype(np.int32)
            self._sparse = csr_array((weights, order.astype(np.int32), ends)) @ self._sparse
            self._sparse.sort_indices()
        else:
            pooled = np.empty((len(self.genes), len(sizes)))
            for genes in blocks(len(pooled)):
                members = self._dense[genes].take(order, axis=1)
                present = np.add.reduceat(~np.isnan(members), starts, axis=1, dtype=np.float64)
                sums = np.add.reduceat(np.nan_to_num(members, copy=False), starts, axis=1)
                pooled[genes] = divided(sums, present if mean else present / sizes)
            self._dense = pooled
        self.samples = self.samples[order[starts]]

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Keep these of the training genes. What is learned later covers them alone."""
        self._arrange(np.flatnonzero(kept[self.known]), np.arange(len(self.samples)))
        self.known = (np.cumsum(kept) - 1)[self.known]

    def to_matrix(self, *, as_given: bool = True) -> Matrix:
        """The values, in the order of the table that they came from or else as they lie."""
        if as_given:
            self._arrange(np.argsort(self.genes), np.argsort(self.samples))
        return self._as_matrix()

    def _arrange(self, genes: Indices, samples: Indices) -> None:
        moves_samples = (np.diff(samples) < 0).any()
        if len(genes) == len(self.genes) and not moves_samples and (np.diff(genes) > 0).all():
            return
        if self._sparse is None:
            core.arrange(self._dense, genes.astype(np.uintp), samples.astype(np.uintp), self.runner)
            self._dense = self._dense[: len(genes)]
        else:
            self._sparse = _with_genes(_arrays(self._sparse), len(self.genes), genes, self.runner)
            self._sparse = self._sparse[samples] if moves_samples else self._sparse
        self.genes, self.known = self.genes[genes], self.known[genes]
        self.samples = self.samples[samples]

    def _as_matrix(self) -> Matrix:
        data = self._dense.T if self._sparse is None else self._sparse
        return _with_data(self.matrix, data, self.samples, self.genes)


_Arrays = tuple[Floats, NDArray[np.int32], NDArray[np.int64]]


def ordered_copy(matrix: Matrix, samples: Indices, genes: Indices, runner: Runner) -> Matrix:
    """These samples and genes, in new float64 memory. Sparse values stay so if none is missing."""
    sparse = matrix.sparse
    if sparse is None or np.isnan(sparse.data.max(initial=0)):
        return _with_data(matrix, gather(matrix.values.T, genes, samples).T, samples, genes)
    starts = np.append(0, np.cumsum(np.diff(sparse.indptr)[samples], dtype=np.int64))
    values, columns = np.empty(starts[-1]), np.empty(starts[-1], dtype=np.int32)
    for band in blocks(len(samples), 1024):
        part = sparse[samples[band]]
        cells = slice(starts[band.start], starts[band.start] + part.nnz)
        values[cells], columns[cells] = part.data, part.indices
    data = _with_genes((values, columns, starts), len(matrix.genes), genes, runner)
    return _with_data(matrix, data, samples, genes)


def _with_data(matrix: Matrix, data: Any, samples: Indices, genes: Indices) -> Matrix:
    obs = None if matrix.obs is None else matrix.obs.iloc[samples]
    return replace(
        matrix, data=data, samples=matrix.samples[samples], genes=matrix.genes[genes], obs=obs
    )


def _arrays(sparse: csr_array[Any]) -> _Arrays:
    return sparse.data, sparse.indices.astype(np.int32, copy=False), sparse.indptr.astype(np.int64)


def _with_genes(arrays: _Arrays, width: int, genes: Indices, runner: Runner) -> csr_array[Any]:
    """The table of these genes alone, in the same memory."""
    from scipy.sparse import csr_array

    places = np.full(width, -1, dtype=np.int32)
    places[genes] = np.arange(len(genes))
    starts = core.arrange_sparse(arrays, places, runner)
    # With wider starts, SciPy would widen the indices too.
    ends = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    values, columns = (array[: starts[-1]] for array in arrays[:2])
    return csr_array((values, columns, ends), shape=(len(starts) - 1, len(genes)))
