"""The one copy of a table that the steps work on, dense or sparse."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift._core import preprocess as core
from genesift._runtime.threads import Runner
from genesift.matrix import Floats, Indices, Matrix, gather
from genesift.matrix.arrays import is_all
from genesift.preprocess import sparse
from genesift.preprocess.blocks import blocks, divided, sample_sums, sums_where_present


class Ranges(NamedTuple):
    """Per gene, over the cells that are not missing. Without any, the extremes are infinite."""

    present: Floats
    above: Floats
    """How many values exceed some level."""
    least: Floats
    least_above: Floats
    greatest: Floats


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

    def ranges(self, level: float = 0.0) -> Ranges:
        """Each gene's extremes, and its values above `level`."""
        if self._sparse is None:
            return Ranges(*core.ranges(self._dense, level, self.runner).T)
        return Ranges(*core.sparse_ranges(*sparse.parts(self._sparse), level, self.runner).T)

    def moments(self, scales: Floats | None = None) -> tuple[Floats, Floats]:
        """Each gene's mean and variance, with a scale for each sample; NaN leaves a sample out."""
        scales = np.ones(len(self.samples)) if scales is None else scales
        if self._sparse is None:
            found = core.moments(self._dense, scales, self.runner)
        else:
            found = core.sparse_moments(*sparse.parts(self._sparse), scales, self.runner)
        return found[:, 0], found[:, 1]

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
        """Scale each sample and take logs. With a scale of NaN it becomes missing."""
        if self._sparse is None or np.isnan(scales).any():
            core.transform(self.values, unit, scales, self.runner)
        else:
            core.sparse_transform(*sparse.parts(self._sparse), unit, scales, self.runner)

    def thin(self, unit: float, scales: Floats, key: bytes) -> None:
        """`log_norm`, but a deep sample loses counts at random in place of being scaled down."""
        shares = np.fmin(scales, 1)
        if self._sparse is None:
            core.thin(self._dense, unit, shares, key, self.runner)
        else:
            core.sparse_thin(*sparse.parts(self._sparse), unit, shares, key, self.runner)
        self.log_norm(1.0, np.maximum(scales, 1))

    def pool(self, pools: Indices, *, mean: bool) -> None:
        """Sum or average the samples of each pool. A missing cell counts as the pool's mean."""
        order, sizes = np.argsort(pools, kind="stable"), np.bincount(pools)
        starts = np.cumsum(sizes) - sizes
        if self._sparse is not None:
            self._sparse = sparse.pooled(
                self._sparse, pools, 1 / sizes[pools] if mean else np.ones(len(pools))
            )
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
        keeps_order = (np.diff(genes) > 0).all() and is_all(samples, len(self.samples))
        if keeps_order and len(genes) == len(self.genes):
            return
        if self._sparse is None:
            core.arrange(self._dense, genes.astype(np.uintp), samples.astype(np.uintp), self.runner)
            self._dense = self._dense[: len(genes)]
        elif keeps_order:
            self._sparse = sparse.narrowed(self._sparse, genes, self.runner)
        else:
            self._sparse = sparse.copy_of(self._sparse, samples, genes, self.runner)
        self.genes, self.known = self.genes[genes], self.known[genes]
        self.samples = self.samples[samples]

    def _as_matrix(self) -> Matrix:
        data = self._dense.T if self._sparse is None else self._sparse
        return _with_data(self.matrix, data, self.samples, self.genes)


def ordered_copy(matrix: Matrix, samples: Indices, genes: Indices, runner: Runner) -> Matrix:
    """These samples and genes, in new float64 memory. Sparse values stay so if none is missing."""
    stored = matrix.sparse
    if stored is None or np.isnan(stored.data.max(initial=0)):
        return _with_data(matrix, gather(matrix.values.T, genes, samples).T, samples, genes)
    return _with_data(matrix, sparse.copy_of(stored, samples, genes, runner), samples, genes)


def _with_data(matrix: Matrix, data: Any, samples: Indices, genes: Indices) -> Matrix:
    obs = None if matrix.obs is None else matrix.obs.iloc[samples]
    ids = matrix.genes if is_all(genes, len(matrix.genes)) else matrix.genes[genes]
    return replace(matrix, data=data, samples=matrix.samples[samples], genes=ids, obs=obs)
