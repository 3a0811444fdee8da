"""Sparse samples × genes, between SciPy and the kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._core import preprocess as core
from genesift._runtime.threads import Runner
from genesift.matrix import Floats, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Layout: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int32], int]


def parts(table: csr_array[Any]) -> tuple[Layout, Floats]:
    """Where the cells lie, and their values."""
    genes = np.ascontiguousarray(table.indices, dtype=np.int32)
    return (table.indptr.astype(np.int64), genes, table.shape[1]), np.ascontiguousarray(table.data)


def copy_of(
    table: csr_array[Any], samples: Indices, genes: Indices, runner: Runner
) -> csr_array[Any]:
    """These samples and genes in float64, with no other copy on the way."""
    size = np.diff(table.indptr)[samples].sum(dtype=np.int64)
    cells = np.empty(size, dtype=np.int32), np.empty(size)
    starts = core.sparse_copy(
        *parts(table), samples.astype(np.uintp), _places(table, genes), cells, runner
    )
    return _table(starts, *cells, len(genes))


def narrowed(table: csr_array[Any], genes: Indices, runner: Runner) -> csr_array[Any]:
    """These genes, which are in rising order, in the memory that `table` gives up."""
    (starts, columns, _), values = parts(table)
    core.sparse_drop(starts, (columns, values), _places(table, genes), runner)
    return _table(starts, columns, values, len(genes))


def pooled(table: csr_array[Any], pools: Indices, weights: Floats) -> csr_array[Any]:
    """A row for each pool: the weighted sum of its samples."""
    from scipy.sparse import csr_array

    cells = pools.astype(np.int32), np.arange(len(pools), dtype=np.int32)
    sums: csr_array[Any] = csr_array((weights, cells)) @ table
    sums.sort_indices()
    return sums


def _places(table: csr_array[Any], genes: Indices) -> NDArray[np.int32]:
    places = np.full(table.shape[1], -1, dtype=np.int32)
    places[genes] = np.arange(len(genes))
    return places


def _table(
    starts: NDArray[np.int64], genes: NDArray[np.int32], values: Floats, width: int
) -> csr_array[Any]:
    from scipy.sparse import csr_array

    size = starts[-1]
    # With wider starts, SciPy would widen the genes too.
    ends = starts.astype(np.int32) if size < 2**31 else starts
    return csr_array((values[:size], genes[:size], ends), shape=(len(starts) - 1, width))
