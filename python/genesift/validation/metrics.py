"""Errors, intervals and tests for held-out calls, whose splits share samples.

Overlapping splits are not independent, so the variance of a mean over splits is that of Nadeau
and Bengio (2003): (1/splits + held out/training) × the variance between splits. Splits that agree
by luck would make that too small, so nothing is taken as more certain than one call per unit.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats, Indices

LEVEL = 0.95
NORMAL = NormalDist()
Z = NORMAL.inv_cdf((1 + LEVEL) / 2)


@dataclass(frozen=True)
class Calls:
    """The held-out calls: each array has one entry per held-out sample of each split."""

    split: Indices
    sample: Indices
    unit: Indices
    truth: NDArray[np.uint8]
    held_out_per_training: float

    @cached_property
    def even_weights(self) -> Floats:
        """Weights, summing to 1, under which every call counts equally."""
        return np.full(len(self.truth), 1 / len(self.truth))

    @cached_property
    def balanced_weights(self) -> Floats:
        """Weights, summing to 1, under which every class counts equally."""
        sizes = np.bincount(self.truth)
        weights: Floats = 1 / (sizes[self.truth] * np.count_nonzero(sizes))
        return weights

    @property
    def splits(self) -> int:
        return int(self.split[-1]) + 1

    def interval(self, wrong: Floats) -> tuple[float, float]:
        """Wilson's interval for the error, at the sample size that its variance implies."""
        error, weights = float(wrong.mean()), self.even_weights
        size = 1 / float((np.bincount(self.unit, weights) ** 2).sum())
        if variance := self._variance_of_mean(wrong, weights):
            widening = (_t_quantile(self.splits - 1, (1 + LEVEL) / 2) / Z) ** 2
            size = min(size, max(error * (1 - error) / (variance * widening), 1))
        return wilson_interval(error, size)

    def p_fewer_errors(self, wrong: Floats, rival: Floats | float, weights: Floats) -> float:
        """The one-sided p-value for erring less than a rival does on the same calls."""
        gain = rival - wrong
        mean = float((gain * weights).sum())
        # Uncentred, as in McNemar's test: a few units cannot prove much, however well they agree.
        by_unit = float((np.bincount(self.unit, gain * weights) ** 2).sum())
        p = NORMAL.cdf(-mean / math.sqrt(by_unit)) if by_unit else 0.5
        if variance := self._variance_of_mean(gain, weights):
            p = max(p, _t_tail(self.splits - 1, mean / math.sqrt(variance)))
        return p

    def _variance_of_mean(self, losses: Floats, weights: Floats) -> float:
        if self.splits == 1:
            return 0.0
        residuals = (losses - (losses * weights).sum()) * weights
        per_split = np.bincount(self.split, residuals) * self.splits
        between = float((per_split**2).sum()) / (self.splits - 1)
        # Anything smaller is the rounding error of splits that agree exactly.
        return (1 / self.splits + self.held_out_per_training) * between if between > 1e-20 else 0.0


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """The 95% interval of a proportion. Unlike SciPy's, it takes a size that is not whole."""
    centre = (share * size + Z * Z / 2) / (size + Z * Z)
    half = Z * math.sqrt(share * (1 - share) * size + Z * Z / 4) / (size + Z * Z)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def roc_curve(margins: Floats, positive: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The false and true positive rates at the corners of the curve, from (0, 0) to (1, 1)."""
    order = np.argsort(-margins)
    last_of_tie = np.flatnonzero(np.diff(margins[order], append=-np.inf))
    true = np.concatenate([[0], np.cumsum(positive[order])[last_of_tie]])
    false = np.concatenate([[0], last_of_tie + 1]) - true
    up, along = np.diff(true), np.diff(false)
    corner = np.concatenate([[True], up[:-1] * along[1:] != up[1:] * along[:-1], [True]])
    return false[corner] / false[-1], true[corner] / true[-1]


def area_under(false: Floats, true: Floats) -> float:
    """The area under a ROC curve, in which a tie counts half."""
    return float(np.trapezoid(true, false))


def _t_quantile(freedom: int, probability: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, probability))


def _t_tail(freedom: int, t: float) -> float:
    from scipy.special import stdtr

    return float(stdtr(freedom, -t))
