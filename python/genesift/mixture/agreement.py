"""How well two labellings of the same samples agree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from genesift.errors import DataError, option_name
from genesift.matrix import Indices, Labels, Matrix
from genesift.matrix.labels import labels_of


@dataclass(frozen=True)
class Truth:
    """The true classes of the test samples, in the table's order."""

    names: list[Any]
    codes: Indices
    """The known classes' own codes, and higher ones for the rest; −1 without a label."""
    known: int

    @classmethod
    def of(cls, test: Matrix, labels: Labels, known: Sequence[Any]) -> Truth:
        """Join `labels` to the samples of `test`."""
        names = labels_of(test, labels)
        texts = [str(name) for name in names if name is not None]
        if not texts:
            raise DataError(f"{option_name('truth')} gives no sample a class. Check it.")
        every = dict.fromkeys([*map(str, known), *texts])
        code_of = {text: code for code, text in enumerate(every)}
        codes = [-1 if name is None else code_of[str(name)] for name in names]
        return cls(names, np.array(codes), len(known))

    def score(self, found: Indices) -> dict[str, float]:
        """The `accuracy` and `ari` of these labels."""
        found, truth = found[self.codes >= 0], self.codes[self.codes >= 0]
        return {
            "accuracy": matched_accuracy(found, truth, self.known),
            "ari": adjusted_rand_index(found, truth),
        }


def overlaps(first: Indices, second: Indices, size: int = 0) -> Indices:
    """The square table of how many samples have each pair of labels, which count from 0."""
    size = max(size, first.max() + 1, second.max() + 1)
    return np.bincount(first * size + second, minlength=size * size).reshape(size, size)


def matched_accuracy(found: Indices, truth: Indices, known: int = 0) -> float:
    """The share of right labels under the best renaming of all but the first `known` classes."""
    from scipy.optimize import linear_sum_assignment

    table = overlaps(found, truth, known)
    free = table[known:, known:]
    right = table.diagonal()[:known].sum() + free[linear_sum_assignment(-free)].sum()
    return float(right / len(found))


def adjusted_rand_index(first: Indices, second: Indices) -> float:
    """Hubert and Arabie's index: 1 for the same partition, and about 0 by chance."""
    table = overlaps(first, second).astype(np.float64)
    both, rows, columns, every = (
        float((counts * (counts - 1)).sum())
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    if both == rows == columns:
        return 1.0
    chance = rows * columns / every
    return (both - chance) / ((rows + columns) / 2 - chance)
