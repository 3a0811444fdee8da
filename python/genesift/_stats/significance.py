"""Significance from runs on permuted labels. A larger statistic is always the stronger one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift.matrix import Floats

NULL_RANKS = 1000
P_LEVEL = 0.05
"""The greatest p-value that a result calls significant."""

TIE_TOLERANCE = 1e-9
"""A null this close to an observed value reaches it: the same sum may round in two ways."""


def lowest_tie(observed: ArrayLike) -> Floats:
    """The least value that counts as reaching each observed one."""
    values = np.asarray(observed, dtype=np.float64)
    return values * (1 - TIE_TOLERANCE * np.sign(values))


def count_reaching(observed: ArrayLike, values: ArrayLike) -> NDArray[np.int64]:
    """How many of `values` reach each observed one. NaN reaches nothing."""
    flat = np.asarray(values, dtype=np.float64).ravel()
    ascending = np.sort(flat[~np.isnan(flat)])
    return (len(ascending) - np.searchsorted(ascending, lowest_tie(observed))).astype(np.int64)


def q_values(observed: ArrayLike, nulls_by_permutation: Iterable[ArrayLike]) -> Floats:
    """The least false discovery rate at which each observed statistic is called.

    `nulls_by_permutation` gives all the statistics of each permutation in turn, and the nulls of
    all genes are pooled. The result is NaN for a NaN statistic, and without permutations.
    """
    reached = np.zeros(np.shape(observed), dtype=np.int64)
    permutations = 0
    for nulls in nulls_by_permutation:
        reached += count_reaching(observed, nulls)
        permutations += 1
    return q_values_from_counts(observed, reached, permutations)


def q_values_from_counts(observed: ArrayLike, reached: ArrayLike, permutations: int) -> Floats:
    """`q_values`, given how many nulls of all the permutations reached each statistic."""
    values = np.asarray(observed, dtype=np.float64)
    q = np.full(len(values), np.nan)
    if permutations:
        weakest_first = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        called = count_reaching(values[weakest_first], values)
        false_share = (1 + np.asarray(reached)[weakest_first]) / permutations / called
        q[weakest_first] = np.minimum(np.minimum.accumulate(false_share), 1.0)
    return q


def benjamini_hochberg(p_values: ArrayLike) -> Floats:
    """The q-value of each p-value that is not NaN. SciPy's takes 0.3 s to import."""
    p = np.asarray(p_values, dtype=np.float64)
    tests = np.count_nonzero(~np.isnan(p))
    weakest_first = np.argsort(p)[:tests][::-1]
    q = np.full(len(p), np.nan)
    q[weakest_first] = np.minimum.accumulate(p[weakest_first] * tests / np.arange(tests, 0, -1))
    return q


def family_wise(observed: ArrayLike, best_of_each_permutation: ArrayLike) -> Floats:
    """The chance that shuffled labels give any statistic as strong as each observed one.

    Give -inf for a permutation with no statistic. All NaN without permutations.
    """
    permutations = np.size(best_of_each_permutation)
    if not permutations:
        return np.full(np.shape(observed), np.nan)
    return (1 + count_reaching(observed, best_of_each_permutation)) / (permutations + 1)


def null_by_rank(
    observed: ArrayLike, nulls_by_permutation: Iterable[ArrayLike], ranks: int = NULL_RANKS
) -> pd.DataFrame:
    """The `null` table of a `Ranking`, for the first `ranks` ranks.

    Each permutation gives its statistics in any order, or at least its best `ranks` of them.
    """
    best = best_first(observed, ranks)
    nulls = [best_first(nulls, ranks) for nulls in nulls_by_permutation]
    depth = min(map(len, [best, *nulls]))
    median = upper = np.full(depth, np.nan)
    if nulls:
        median, upper = levels([null[:depth] for null in nulls], [0.5, 0.95])
    return pd.DataFrame(
        {"rank": np.arange(depth) + 1, "observed": best[:depth], "median": median, "upper": upper}
    )


def levels(nulls_by_permutation: ArrayLike, shares: ArrayLike) -> Floats:
    """Each column's quantiles over the permutations, as values that occurred (so ∞ is safe)."""
    nulls = np.asarray(nulls_by_permutation, dtype=np.float64)
    return np.asarray(np.quantile(nulls, np.asarray(shares, np.float64), axis=0, method="higher"))


def best_first(statistics: ArrayLike, ranks: int = NULL_RANKS) -> Floats:
    """The strongest `ranks` statistics, in order."""
    values = np.asarray(statistics, dtype=np.float64)
    return np.sort(values[~np.isnan(values)])[::-1][:ranks].copy()
