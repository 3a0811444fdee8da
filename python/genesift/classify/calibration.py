"""Confidence that means what it says: temperature scaling on held-out calls."""

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats

SIGNIFICANT_DIGITS = 6


def probabilities(scores: Floats, sharpness: float) -> Floats:
    """The softmax of each row of `scores` × `sharpness`."""
    odds = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def fit_sharpness(scores: Floats, truth: NDArray[np.uint8], samples: int) -> float:
    """The factor on held-out `scores` under which the true classes are most likely.

    Classes weigh equally, as they do in the rules. As in Platt (1999), each target gives up a
    share that shrinks with the number of distinct `samples`, so that a run without errors does
    not promise certainty. Scores that carry no information get 0.
    """
    from scipy.optimize import brentq

    count = scores.shape[1]
    below_best = scores - scores.max(axis=1, keepdims=True)
    targets = (samples * (truth[:, None] == np.arange(count)) + 1) / (samples + count)
    weights = 1 / np.bincount(truth)[truth]

    def slope(sharpness: float) -> float:
        """The derivative of the log loss, which is convex."""
        excess = probabilities(below_best, sharpness) - targets
        return float((weights[:, None] * excess * below_best).sum())

    if slope(0.0) >= 0:
        return 0.0
    high = 1 / -float(below_best.mean())
    while slope(high) < 0:
        high *= 2
    best = brentq(slope, 0, high, xtol=high * 1e-14)
    # The last bits of `exp` vary between processors.
    return float(f"{best:.{SIGNIFICANT_DIGITS}g}")
