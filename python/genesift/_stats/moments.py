"""Each gene's mean and spread within classes, over the cells that are not missing.

Tables are samples × genes, and results are classes × genes. No sum depends on a table's layout,
or on the other genes.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats

_BLOCK_CELLS = 1 << 18
_ROUNDING = 2e-14
"""A range this small beside the values themselves is rounding error."""


def gene_blocks(values: Floats) -> Iterator[slice]:
    """Runs of genes, few enough that temporaries stay small and Ctrl-C gets in between them."""
    step = max(_BLOCK_CELLS // max(len(values), 1), 1)
    return (slice(start, start + step) for start in range(0, values.shape[1], step))


def varying(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each gene has values that differ by more than rounding error."""
    varies = np.empty(values.shape[1], dtype=np.bool_)
    for genes in gene_blocks(values):
        least, greatest = np.fmin.reduce(values[:, genes]), np.fmax.reduce(values[:, genes])
        # Halved, the range of any finite values is finite.
        varies[genes] = greatest / 2 - least / 2 > _ROUNDING / 2 * np.abs(greatest)
    return varies


def class_means(values: Floats, codes: NDArray[Any], classes: int) -> tuple[Floats, Floats]:
    """The numbers of values, and their means. A class with none takes the gene's overall mean."""
    counts, totals = np.empty((2, classes, values.shape[1]))
    for place, members in _by_class(values, codes, classes):
        totals[place] = members.sum(axis=1)
        counts[place] = members.shape[1]
        if np.isnan(totals[place]).any():
            totals[place] = row_sums(members)
            counts[place] -= np.isnan(members).sum(axis=1)
    overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return counts, np.where(counts > 0, totals / np.maximum(counts, 1), overall)


def class_squares(values: Floats, codes: NDArray[Any], means: Floats) -> Floats:
    """The sums of squares about `means`."""
    squares = np.empty_like(means)
    for place, members in _by_class(values, codes, len(means)):
        squares[place] = row_sums((members - means[place][:, None]) ** 2)
    return squares


def row_sums(terms: Floats) -> Floats:
    """Sums along the last axis, in an order that does not depend on the layout, without NaNs."""
    terms = np.ascontiguousarray(terms)
    total: Floats = terms.sum(axis=-1)
    if (gaps := np.isnan(total)).any():
        total[gaps] = np.nansum(terms[gaps], axis=-1)
    return total


def _by_class(
    values: Floats, codes: NDArray[Any], classes: int
) -> Iterator[tuple[tuple[int, slice], Floats]]:
    """A place in the result, with its genes × the samples of its class in C order."""
    samples = [np.flatnonzero(codes == code) for code in range(classes)]
    for genes in gene_blocks(values):
        block = np.ascontiguousarray(values[:, genes].T)
        for code, members in enumerate(samples):
            yield (code, genes), block.take(members, axis=1)
