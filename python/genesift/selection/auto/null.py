"""How many genes reach a score by chance, from the pooled scores of shuffled labels."""

from collections.abc import Iterable

import numpy as np

from genesift._stats.significance import lowest_tie
from genesift.matrix import Floats

MIN_SCALE = 1.0
"""The tail of a chi-square has a scale of 2. Ties among the highest scores would understate it."""


def expected_genes(scores: Floats, nulls: Iterable[Floats], size: int, shuffles: int) -> Floats:
    """For each of the `scores` of sets of `size` genes, the genes that reach it in one shuffle.

    They are counted down to one set a shuffle. Beyond that the tail is exponential, with a scale
    that is known only from those highest scores, which makes it a Pareto's.

    Args:
        scores: The real scores.
        nulls: The genes' scores in all the shuffles, in any parts.
        size: The genes that a set gives its score to.
        shuffles: Their number.
    """
    reached, highest, least = np.zeros(len(scores)), np.empty(0), lowest_tie(scores)
    kept = size * shuffles + 1
    for null in nulls:
        ascending = np.sort(null, axis=None)
        reached += len(ascending) - np.searchsorted(ascending, least)
        highest = np.sort(np.concatenate([highest, ascending[-kept:]]))[-kept:]
    start, tail = highest[0], highest[1:]
    if not len(tail):
        return np.ones(len(scores))
    scale, sets = max(float(np.mean(tail - start)), MIN_SCALE), len(tail) / size
    beyond = len(tail) * (1 + np.maximum(scores - start, 0) / (scale * sets)) ** -sets
    return np.asarray(np.where(least > start, beyond, reached) / shuffles)
