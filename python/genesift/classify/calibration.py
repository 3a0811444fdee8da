"""Confidence that means what it says: temperature scaling on held-out calls."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from genesift._classifiers.predictor import Predictor, Scored
from genesift.matrix import Floats
from genesift.validation.metrics import Calls

MAX_STEPS = 200
SIGNIFICANT_DIGITS = 6
DISTANCE_TAILS = 2.5
"""The limit lies this many times as far above the median distance as the 95th percentile does."""
MIN_ALLOWANCE = 1.25
"""And at least this many times the median, or times 1, which is a typical distance."""


def calibrated(predictor: Predictor, held_out: Scored, calls: Calls) -> Predictor:
    """`predictor`, with the sharpness and the distance limit that its held-out calls give."""
    median, high = np.quantile(np.nan_to_num(held_out.distance), [0.5, 0.95]).tolist()
    limit = max(median + DISTANCE_TAILS * (high - median), MIN_ALLOWANCE * max(median, 1))
    sharpness = fit_sharpness(held_out.scores, calls.truth, len(np.unique(calls.unit)))
    # The final rule has more samples than a split's, and its error of estimation is that much less.
    sharpness *= math.sqrt(1 + calls.held_out_per_training)
    return replace(predictor, sharpness=sharpness, distance_limit=round(limit, 6))


def probabilities(log_odds: Floats) -> Floats:
    """The softmax of each row."""
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def fit_sharpness(scores: Floats, truth: NDArray[np.uint8], samples: int) -> float:
    """The factor on held-out `scores` under which the true classes are most likely.

    Classes weigh equally, as they do in the rules. As in Platt (1999), the true class has a
    target of 1 − 1/(n + 2) for n distinct `samples`, so that a run without errors does not promise
    certainty. Scores that carry no information get 0.
    """
    count, doubt = scores.shape[1], 1 / (samples + 2)
    below_best = scores - scores.max(axis=1, keepdims=True)
    targets = np.where(truth[:, None] == np.arange(count), 1 - doubt, doubt / (count - 1))
    weights, wanted = 1 / np.bincount(truth)[truth], (targets * below_best).sum(axis=1)
    # The log loss is convex. Newton's method minimises it in far less time than it takes to import
    # scipy.optimize, which would double that of a small training.
    sharpness = 0.0
    for _ in range(MAX_STEPS):
        chances = probabilities(sharpness * below_best)
        expected = (chances * below_best).sum(axis=1)
        slope = (weights * (expected - wanted)).sum()
        curvature = (weights[:, None] * chances * (below_best - expected[:, None]) ** 2).sum()
        last, sharpness = sharpness, max(sharpness - slope / (curvature or 1), sharpness / 2)
        if abs(sharpness - last) <= 1e-10 * sharpness:
            break
    # The last bits of `exp` vary between processors.
    return float(f"{sharpness:.{SIGNIFICANT_DIGITS}g}")
