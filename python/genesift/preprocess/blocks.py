"""Work on a genes × samples array, a block at a time so that temporaries stay small."""

from collections.abc import Callable, Iterator

import numpy as np

from genesift.matrix import Floats

# Fixed, so that a sample's sum is rounded in the same way whatever the number of samples.
GENES_PER_BLOCK = 256


def blocks(rows: int, size: int = GENES_PER_BLOCK) -> Iterator[slice]:
    """Consecutive slices that cover `rows` rows."""
    return (slice(start, start + size) for start in range(0, rows, size))


def in_memory_order(values: Floats) -> Iterator[Floats]:
    """Every value once, in pieces that fit the cache."""
    values = values.T if values.flags.f_contiguous else values
    return (values[rows] for rows in blocks(len(values), max(1, 2**16 // values.shape[1])))


def sample_sums(values: Floats, term: Callable[[slice], Floats] | None = None) -> Floats:
    """Each sample's sum of its values, or of `term(genes)`, skipping NaN."""
    total = np.zeros(values.shape[1])
    for genes in blocks(len(values)):
        block = term(genes) if term else values[genes]
        # NumPy adds a lone column pairwise, but several columns row by row.
        block = np.repeat(block, 2, axis=1) if len(total) == 1 else block
        sums = block.sum(axis=0)
        total += (np.nansum(block, axis=0) if np.isnan(sums).any() else sums)[: len(total)]
    return total


def sums_where_present(values: Floats, per_gene: Floats) -> Floats:
    """Each sample's sum of `per_gene` over the genes that it has a value for."""
    return sample_sums(values, lambda genes: ~np.isnan(values[genes]) * per_gene[genes, None])


def gene_means(values: Floats, term: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """Each gene's mean of `term(block)`, skipping NaN; NaN if it has no value."""
    return np.concatenate([_means(term(values[genes])) for genes in blocks(len(values))])


def gene_sds(values: Floats) -> Floats:
    """Each gene's sample SD; 0 with fewer than two values."""
    sds = np.empty(len(values))
    for genes in blocks(len(values)):
        block = values[genes]
        count = np.count_nonzero(~np.isnan(block), axis=1)
        squares = _means(np.square(block - _means(block)[:, None])) * count
        sds[genes] = np.sqrt(np.nan_to_num(squares) / np.maximum(count - 1, 1))
    return sds


def _means(block: Floats) -> Floats:
    means: Floats = block.mean(axis=1)
    if (gaps := np.isnan(means)).any():
        part = block[gaps]
        means[gaps] = divided(np.nansum(part, axis=1), (~np.isnan(part)).sum(axis=1))
    return means


def divided(top: Floats, bottom: Floats) -> Floats:
    """The quotient, and NaN where the divisor is not positive."""
    quotient: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return quotient
