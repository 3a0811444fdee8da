"""Golub's neighbourhood analysis, and the gene order that takes from each class in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genesift._runtime.compute import Compute
from genesift._stats.significance import levels
from genesift.matrix import Floats, Indices
from genesift.selection.ranking import Ranking
from genesift.selection.univariate.scorer import Scorer, leading, strength
from genesift.selection.univariate.statistic import PermutationTest

RANKS = 500
LEVELS = {"level_1": 0.99, "level_5": 0.95, "level_50": 0.5}


class SignalToNoise(PermutationTest):
    """Takes a marker of each class in turn, and adds the table `neighbourhood`."""

    copies = 4

    def prepared(self, scorer: Scorer) -> Scorer:
        self._nearest: list[Floats] = []
        classes = len(self.design.classes.names)
        return replace(scorer, contrasts=classes) if classes > 2 else scorer

    def order(self) -> Indices:
        places = _place_in_class(_towards_each_class(self.observed))
        return np.lexsort((-strength(self.observed), places))

    def scores_kept(self) -> int:
        return super().scores_kept() + _nearest(self.observed).size

    def add(self, nulls: Floats) -> None:
        self._nearest.extend(_nearest(nulls))

    def with_significance(self, ranking: Ranking, count: int, compute: Compute) -> Ranking:
        ranking = super().with_significance(ranking, count, compute)
        table = _table(self.design.classes.names, _nearest(self.observed), np.array(self._nearest))
        return replace(ranking, tables={**ranking.tables, "neighbourhood": table})


def _nearest(s2n: Floats) -> Floats:
    """… × classes × ranks: the best scores towards each class."""
    return leading(_towards_each_class(s2n), RANKS)


def _towards_each_class(s2n: Floats) -> Floats:
    """… × classes × genes, from scores that have one row for two classes."""
    return np.concatenate([-s2n, s2n], axis=-2) if s2n.shape[-2] == 1 else s2n


def _place_in_class(towards: Floats) -> Indices:
    """Each gene's place among those that mark the same class. Genes that mark none come last."""
    known = np.nan_to_num(towards, nan=-np.inf)
    marks, best = known.argmax(axis=0), known.max(axis=0)
    order = np.lexsort((-best, marks))
    place = np.empty(len(order), dtype=np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(marks[order], marks[order])
    return np.where(best > 0, place, len(order))


def _table(names: Sequence[object], observed: Floats, nulls: Floats) -> pd.DataFrame:
    """Each class's k-th best score, beside its levels by chance.

    `observed` is classes × ranks, and `nulls` is permutations × classes × ranks.
    """
    depth = observed.shape[1]
    table = pd.DataFrame(
        {
            "class": [name for name in names for _ in range(depth)],
            "rank": np.tile(np.arange(depth) + 1, len(names)),
            "observed": observed.ravel(),
        }
    )
    for column, level in zip(LEVELS, levels(nulls, list(LEVELS.values())), strict=True):
        table[column] = level.ravel()
    is_known = np.isfinite(table[["observed", *LEVELS]].to_numpy()).all(axis=1)
    return table.take(np.flatnonzero(is_known)).reset_index(drop=True)
