"""Telling log-like values, linear intensities and counts apart."""

from typing import Literal, TypeAlias

import numpy as np

from genesift.matrix import Floats, Table, as_matrix, extremes, in_memory_order

Scale: TypeAlias = Literal["log", "linear", "counts"]

LARGEST_LOG = 30.0
"""log2 of a billion: no logged measurement is larger."""
LARGEST_BOUNDED = 100.0
"""Percentages and qPCR cycles stay under this, and need no logarithm either."""
MIN_GENES = 20
"""With fewer genes, a sample's total or mean says more of those genes than of the sample."""
_MAX_CODES = 5
_SCANNER_BACKGROUND = 20.0


def detect_scale(matrix: Table) -> Scale:
    """Whether a table holds "counts", "linear" intensities, or "log"-like values.

    "log" stands for all that needs no transform: logs, log ratios, standardised values,
    proportions and genotypes.

    Args:
        matrix: Samples × genes.

    Examples:
        >>> from genesift.preprocess import detect_scale
        >>> detect_scale([[0, 12, 5400], [3, 40, 870]])
        'counts'
    """
    values = as_matrix(matrix).values
    return scale_of(values, *extremes(values))


def scale_of(values: Floats, least: float, greatest: float) -> Scale:
    """The scale of samples × genes with these extremes."""
    if greatest <= LARGEST_BOUNDED:
        return "counts" if least >= 0 and _are_small_counts(values, greatest) else "log"
    if least < 0 and _are_centred(values):
        return "log"
    nonzero, large, fractional = np.sum([_tally(part) for part in in_memory_order(values)], axis=0)
    if least >= 0 and not fractional:
        # A scanner never reads near zero, however wide its range.
        scanned = least >= _SCANNER_BACKGROUND and greatest >= 50 * least
        return "linear" if scanned else "counts"
    if large < nonzero / 1000:
        return "log"  # with a few stray values
    # RSEM and Salmon split only the reads that fit several genes.
    return "counts" if least == 0 and fractional < nonzero / 2 else "linear"


def _tally(part: Floats) -> tuple[int, int, int]:
    return (
        int(np.count_nonzero(part > 0)),
        int(np.count_nonzero(part > LARGEST_LOG)),
        int(np.count_nonzero(part > np.floor(part))),
    )


def _are_centred(values: Floats) -> bool:
    """Whether the negative values weigh at least half as much as the positive ones."""
    above = sum(np.fmax(part, 0).sum() for part in in_memory_order(values))
    below = sum(np.fmin(part, 0).sum() for part in in_memory_order(values))
    return bool(-below >= above / 2)


def _are_small_counts(values: Floats, greatest: float) -> bool:
    """Whether values from 0 to 100 are shallow counts, and not codes, scores or logs."""
    if values.shape[1] < MIN_GENES:
        return False
    seen = np.zeros(int(greatest) + 1, dtype=np.intp)
    for part in in_memory_order(values):
        if (part > np.floor(part)).any():
            return False
        seen += np.bincount(part[part >= 0].astype(np.intp), minlength=len(seen))
    if np.count_nonzero(seen) <= _MAX_CODES:
        return False
    return bool(greatest > LARGEST_LOG or seen[0] >= seen.sum() / 2)
