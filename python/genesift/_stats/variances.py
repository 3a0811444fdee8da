"""Empirical Bayes variances (Smyth 2004), with a prior that follows the mean."""

from typing import NamedTuple

import numpy as np

from genesift.matrix import Floats

MAX_BINS = 20
GENES_PER_BIN = 100
VARIANCE_FLOOR = 1e-5
"""The least variance, as a share of the median. A zero would have no logarithm."""


class Moderated(NamedTuple):
    """Each gene's variance and its degrees of freedom, and those that the prior adds."""

    variances: Floats
    df: Floats
    prior_df: float


def moderated(squares: Floats, df: Floats, means: Floats | None) -> Moderated:
    """Shrink the genes' variances, given as sums of squares, towards those of like `means`."""
    from scipy.special import digamma, polygamma

    has_df = df > 0
    variances = squares[has_df] / df[has_df]
    if not (variances > 0).any():
        return Moderated(np.where(has_df, 0.0, np.nan), df, 0.0)
    floor = VARIANCE_FLOOR * np.median(variances[variances > 0])
    halves, which = np.unique(df[has_df] / 2, return_inverse=True)
    logs = np.log(np.maximum(variances, floor)) + (np.log(halves) - digamma(halves))[which]
    trend = np.full(len(df), logs.mean()) if means is None else _trend(means[has_df], logs, means)
    if len(logs) < 2:
        return Moderated(np.exp(trend - np.log(halves) + digamma(halves)), df, 0.0)
    excess = np.var(logs - trend[has_df], ddof=1) - polygamma(1, halves)[which].mean()
    if excess <= 0:
        return Moderated(np.exp(trend), np.full(len(df), df.sum()), np.inf)
    half = _inverse_trigamma(excess)
    prior = np.exp(trend + digamma(half) - np.log(half))
    total = df + 2 * half
    return Moderated((2 * half * prior + squares) / total, np.minimum(total, df.sum()), 2 * half)


def _trend(means: Floats, logs: Floats, wanted: Floats) -> Floats:
    """A line through the centres of equal bins of the means. Equal means share a bin."""
    count = min(MAX_BINS, max(len(means) // GENES_PER_BIN, 1))
    edges = np.sort(means)[np.arange(1, count) * len(means) // count]
    bins = (means >= edges[:, None]).sum(axis=0)
    sizes = np.bincount(bins)
    x, y = (np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0] for values in (means, logs))
    return np.asarray(np.interp(wanted, x, y))


def _inverse_trigamma(value: float) -> float:
    """Newton's method on the reciprocal, which is nearly a line, converges from above."""
    from scipy.special import polygamma

    x = 0.5 + 1 / value
    for _ in range(50):
        trigamma = polygamma(1, x)
        step = float(trigamma * (1 - trigamma / value) / polygamma(2, x))
        x += step
        if -step < 1e-10 * x:
            break
    return float(x)
