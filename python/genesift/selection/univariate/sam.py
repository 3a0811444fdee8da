"""Significance analysis of microarrays (Tusher, Tibshirani and Chu 2001): s0 and the Δ table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genesift._runtime.compute import Compute
from genesift._stats.significance import count_reaching, lowest_tie
from genesift.matrix import Floats, Indices
from genesift.selection.ranking import Ranking
from genesift.selection.univariate.scorer import Scorer, strength
from genesift.selection.univariate.statistic import PermutationTest

MIN_GENES_TO_FIT = 500
SMALL_TABLE_QUANTILE = 0.05
DELTAS = 50


class Sam(PermutationTest):
    """Estimates s0, and adds the column `expected` and the table `sam_delta`."""

    copies = 4

    def prepared(self, scorer: Scorer) -> Scorer:
        self._scatter = self.observed_by(replace(scorer, kernel="scatter"))[0]
        s0 = self.parameters["s0"] = estimate_s0(self.observed_by(scorer)[0], self._scatter)
        return replace(scorer, s0=s0)

    def order(self) -> Indices:
        # s0 keeps d small for a gene that is constant inside each class, yet it separates them.
        size = strength(self.observed)
        return np.lexsort((-size, (self._scatter != 0) | (size == 0)))

    def add(self, nulls: Floats) -> None:
        self._order_statistics.add(nulls[:, 0])

    def with_significance(self, ranking: Ranking, count: int, compute: Compute) -> Ranking:
        self._order_statistics = OrderStatistics(ranking.score)
        first, second = (compute.part(done, count, 2 * count) for done in (0, count))
        ranking = super().with_significance(ranking, count, first)
        same_nulls = (batch[:, 0] for batch in self.permuted(count, second))
        signed = self.design.is_ordered or len(self.design.classes.names) == 2
        sam = self._order_statistics.analyse(same_nulls, signed=signed)
        return replace(
            ranking,
            columns={"expected": sam.expected},
            tables={**ranking.tables, "sam_delta": sam.table},
            parameters={**ranking.parameters, "pi0": sam.pi0},
        )


def estimate_s0(t: Floats, scatter: Floats) -> float:
    """The quantile of the scatter that makes the spread of d depend least on the scatter.

    `t` is d with s0 = 0.
    """
    t, scatter = t[~np.isnan(t)], scatter[~np.isnan(t)]
    positive = scatter[scatter > 0]
    if not len(positive):
        return 0.0
    if len(scatter) < MIN_GENES_TO_FIT:
        return float(np.quantile(scatter, SMALL_TABLE_QUANTILE))
    edges = np.unique(np.quantile(scatter, np.arange(101) * 0.01))
    shares = np.arange(21) * 0.05
    candidates = np.quantile(scatter, shares)
    candidates[0] = 0.0
    # Without scatter there is no t, so those genes set the bins but have no part in a MAD.
    bins = np.maximum(np.searchsorted(edges, positive) - 1, 0)
    by_bin = np.argsort(bins, kind="stable")
    d = (t[scatter > 0] * positive)[by_bin] / (positive[by_bin] + candidates[:, None])
    starts = np.flatnonzero(np.diff(bins[by_bin])) + 1
    mads = np.array([_mad(part) for part in np.split(d, starts, axis=1)])
    mean = mads.mean(axis=0)
    variation = np.divide(mads.std(axis=0), mean, out=np.full(len(mean), np.inf), where=mean > 0)
    return float(np.quantile(positive, shares[np.argmin(variation)]))


def _mad(rows: Floats) -> Floats:
    return _medians(np.abs(rows - _medians(rows)[:, None]))


def _medians(rows: Floats) -> Floats:
    """`np.median` of each row, at a tenth of its cost on short rows."""
    ascending, size = np.sort(rows), rows.shape[1]
    return np.asarray((ascending[:, (size - 1) // 2] + ascending[:, size // 2]) / 2)


@dataclass(frozen=True, eq=False)
class DeltaAnalysis:
    """Each gene's expected order statistic, the share of null genes, and the Δ table."""

    expected: Floats
    pi0: float
    table: pd.DataFrame


class OrderStatistics:
    """The mean of the sorted d over permutations, and where the observed d lie among them."""

    def __init__(self, d: Floats) -> None:
        self._genes = len(d)
        self._scored = np.argsort(d, kind="stable")[: np.count_nonzero(~np.isnan(d))]
        self._d = d[self._scored]
        self._sum = np.zeros(len(self._d))
        self._reached = np.zeros(len(self._d), dtype=np.int64)
        self._permutations = 0

    def add(self, nulls: Floats) -> None:
        """Take in permutations × genes."""
        ascending = self._sorted(nulls)
        for row in ascending:  # One by one, so that the batch size cannot change the rounding.
            self._sum += row
        self._reached += count_reaching(self._d, ascending)
        self._permutations += len(nulls)

    def analyse(self, same_nulls: Iterable[Floats], *, signed: bool) -> DeltaAnalysis:
        """Finish, from a second pass over the permutations. With many classes d is not `signed`."""
        d, expected = self._d, self._sum / self._permutations
        share_above = self._reached / (self._permutations * len(d))
        is_central = (share_above > 0.25) & (share_above < 0.75) if signed else share_above > 0.5
        pi0 = min(2 * float(is_central.mean()), 1.0)

        # Squares, because the calls change fastest at small Δ.
        deltas = np.linspace(0, np.sqrt(np.abs(d - expected).max()), DELTAS) ** 2
        upper = _first_beyond(d, expected, deltas)
        lower = -_first_beyond(-d[::-1], -expected[::-1], deltas)
        called = _beyond(d, lower, upper)
        chance = [_beyond(row, lower, upper) for nulls in same_nulls for row in self._sorted(nulls)]
        false_median, false_90 = pi0 * np.quantile(chance, [0.5, 0.9], axis=0)
        divisor = np.where(called > 0, called, np.nan)
        table = pd.DataFrame(
            {
                "delta": deltas,
                "called": called,
                "false_median": false_median,
                "false_90": false_90,
                "fdr": np.minimum(false_median / divisor, 1.0),
                "fdr_90": np.minimum(false_90 / divisor, 1.0),
                "cut_lower": np.where(np.isfinite(lower), lower, np.nan),
                "cut_upper": np.where(np.isfinite(upper), upper, np.nan),
            }
        )
        by_gene = np.full(self._genes, np.nan)
        by_gene[self._scored] = expected
        return DeltaAnalysis(by_gene, pi0, table)

    def _sorted(self, nulls: Floats) -> Floats:
        """The scored genes' nulls. One that a permutation leaves unscored counts as 0."""
        scored = nulls if len(self._scored) == self._genes else nulls.take(self._scored, axis=1)
        ascending = np.where(np.isnan(scored), 0.0, scored)
        ascending.sort()
        return ascending


def _first_beyond(ascending: Floats, expected: Floats, deltas: Floats) -> Floats:
    """For each Δ, the first d that is more than Δ above a positive expected value, or ∞."""
    excess = np.maximum.accumulate(np.where(expected > 0, ascending - expected, -np.inf))
    return np.append(ascending, np.inf)[np.searchsorted(excess, deltas, side="right")]


def _beyond(ascending: Floats, lower: Floats, upper: Floats) -> Floats:
    """How many values are on or outside each pair of cuts."""
    below = np.searchsorted(ascending, -lowest_tie(-lower), side="right")
    above = len(ascending) - np.searchsorted(ascending, lowest_tie(upper))
    return np.asarray(np.minimum(below + above, len(ascending)))
