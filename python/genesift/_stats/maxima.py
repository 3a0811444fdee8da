"""Family-wise p-values that go below the least that the permutations can count."""

import numpy as np
from numpy.typing import ArrayLike

from genesift._stats.significance import count_reaching, family_wise
from genesift.matrix import Design, Floats

MIN_MAXIMA = 20
SHAPE = 12
"""The tail is this much heavier than Gumbel's, which allows for fitting it to 20 maxima."""


def family_wise_with_tail(observed: ArrayLike, maxima: ArrayLike, design: Design) -> Floats:
    """`family_wise`, continued by an extreme-value tail where no permutation reaches a statistic.

    `maxima` has the best statistic of each permutation. No p-value falls below the least
    that the design allows.
    """
    best = np.asarray(maxima, dtype=np.float64)
    counted = family_wise(observed, best)
    if len(best) < MIN_MAXIMA or not np.isfinite(best).all() or not np.ptp(best):
        return counted
    scale = best.std(ddof=1) * np.sqrt(6) / np.pi
    excess = np.maximum(np.asarray(observed) - best.mean() + np.euler_gamma * scale, 0)
    tail = -np.expm1(-((1 + excess / (SHAPE * scale)) ** -SHAPE))
    is_beyond = count_reaching(observed, best) == 0
    return np.where(is_beyond, np.minimum(counted, np.maximum(tail, design.least_p_value)), counted)
