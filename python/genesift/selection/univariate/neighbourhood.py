"""Golub's neighbourhood analysis, and the gene order that takes from each class in turn."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genesift._stats.significance import levels
from genesift.matrix import Floats, Indices

RANKS = 500
LEVELS = {"level_1": 0.99, "level_5": 0.95, "level_50": 0.5}


def towards_each_class(s2n: Floats) -> Floats:
    """… × classes × genes, from scores that have one row for two classes."""
    return np.concatenate([-s2n, s2n], axis=-2) if s2n.shape[-2] == 1 else s2n


def turn_of_each_gene(towards: Floats) -> Indices:
    """Each gene's place among those that mark the same class. Genes that mark none come last."""
    known = np.nan_to_num(towards, nan=-np.inf)
    marks, strength = known.argmax(axis=0), known.max(axis=0)
    order = np.lexsort((-strength, marks))
    turn = np.empty(len(order), dtype=np.intp)
    turn[order] = np.arange(len(order)) - np.searchsorted(marks[order], marks[order])
    return np.where(strength > 0, turn, len(order))


def neighbourhood_table(names: Sequence[object], observed: Floats, nulls: Floats) -> pd.DataFrame:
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
