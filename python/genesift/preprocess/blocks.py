"""Work on a genes × samples array, a block at a time so that temporaries stay small.

That also lets Ctrl-C in, which NumPy does not during one operation on a whole table.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats, Indices

# Fixed, so that a sample's sum is rounded in the same way whatever the number of samples.
GENES_PER_BLOCK = 256


def blocks(rows: int, size: int = GENES_PER_BLOCK) -> Iterator[slice]:
    """Consecutive slices that cover `rows` rows."""
    return (slice(start, start + size) for start in range(0, rows, size))


def parts(values: Floats) -> Iterator[Floats]:
    """Views of consecutive genes."""
    return (values[genes] for genes in blocks(len(values)))


def sample_counts(values: Floats, test: Callable[[Floats], NDArray[np.bool_]]) -> Indices:
    """How many of each sample's values pass `test`."""
    counts = np.zeros(values.shape[1], dtype=np.intp)
    for part in parts(values):
        if (passed := test(part)).any():
            counts += passed.sum(axis=0, dtype=np.uint16)
    return counts


def sample_sums(values: Floats, term: Callable[[slice], Floats] | None = None) -> Floats:
    """Each sample's sum of its values, or of `term(genes)`, skipping NaN."""
    total = np.zeros(1)
    for genes in blocks(len(values)):
        block = term(genes) if term else values[genes]
        samples = block.shape[1]
        # NumPy adds a lone column pairwise, but several columns row by row.
        block = np.repeat(block, 2, axis=1) if samples == 1 else block
        sums = block.sum(axis=0)
        total = total + (np.nansum(block, axis=0) if np.isnan(sums).any() else sums)[:samples]
    return total


def sums_where_present(values: Floats, samples: Indices, weights: Floats) -> Floats:
    """For each of `samples`, the sum of `weights` over the genes that it has a value for."""
    if not len(samples):
        return np.empty(0)
    return sample_sums(
        values, lambda genes: ~np.isnan(values[genes]).take(samples, axis=1) * weights[genes, None]
    )


def gene_means(values: Floats, term: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """Each gene's mean of `term(block)`, skipping NaN; NaN if it has no value."""
    return np.concatenate([_means(term(part)) for part in parts(values)])


def _means(block: Floats) -> Floats:
    means: Floats = block.mean(axis=1)
    if (incomplete := np.isnan(means)).any():
        part = block[incomplete]
        means[incomplete] = divided(np.nansum(part, axis=1), (~np.isnan(part)).sum(axis=1))
    return means


def divided(top: Floats, bottom: Floats) -> Floats:
    """The quotient, and NaN where the divisor is not positive."""
    quotient: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return quotient
