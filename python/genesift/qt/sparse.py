"""Genes that are absent from nearly every sample, as many are in RNA-seq."""

import numpy as np

from genesift.matrix import Indices, Matrix
from genesift.preprocess.scale import MIN_GENES

ENOUGH_DETECTED = 10
"""Genes seen in this many samples correlate by chance about as well as those seen in all."""
ENOUGH_STRONG = 3


def near_empty(table: Matrix, log_floor: float | None) -> Indices:
    """The genes that are detected, and weakly, in too few samples for a correlation to count.

    Two genes with a read each in the same sample correlate perfectly. Thousands of such genes
    would fill the largest clusters, and raise the noise floor of all the others to 1. A marker
    that is strong in a few samples stays.

    Args:
        table: The values before any transform.
        log_floor: The level up to which a logarithm took values for absent, if one was taken.
    """
    values, nothing = table.values, np.empty(0, np.intp)
    if len(table.genes) < MIN_GENES:
        return nothing
    if log_floor is None and np.fmin.reduce(values, axis=None) != 0:
        return nothing
    absent_up_to = log_floor or 0.0
    is_detected = values > absent_up_to
    detected, absent = is_detected.sum(axis=0), (values <= absent_up_to).sum(axis=0)
    rare = np.flatnonzero(detected < np.minimum(absent, ENOUGH_DETECTED))
    if not len(rare) or not detected.any():
        return nothing
    typical = np.median(values[is_detected], overwrite_input=True)
    weak = rare[(values[:, rare] > typical).sum(axis=0) < ENOUGH_STRONG]
    return weak if len(weak) < len(table.genes) else nothing
