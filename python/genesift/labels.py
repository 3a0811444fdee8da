"""Joining class labels to the samples of a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift.errors import DataError, counted, listed
from genesift.matrix import Indices, Matrix, Table, as_matrix, name_order

Labels: TypeAlias = Any
"""A Series or mapping, joined by sample name, or a plain sequence, joined by position."""


@dataclass(frozen=True, eq=False)
class Classes:
    """The class of each sample: `names[codes[i]]`. The names are sorted."""

    names: tuple[Any, ...]
    codes: NDArray[np.uint8]

    @property
    def sizes(self) -> Indices:
        """The number of samples in each class."""
        return np.bincount(self.codes, minlength=len(self.names))

    def take(self, positions: Indices) -> Classes:
        """The classes of these samples. Names and codes keep their meaning, so a size may be 0."""
        return Classes(self.names, self.codes[positions])


def labelled(X: Table, y: Labels) -> tuple[Matrix, Classes]:
    """The samples of `X` that have a label, and their classes, with both axes in name order."""
    matrix = as_matrix(X)
    if isinstance(y, pd.Series) and not isinstance(matrix.samples, pd.RangeIndex):
        if len(absent := matrix.samples.difference(y.index)):
            raise DataError(f"The samples {listed(absent)} have no label.")
        y = y.reindex(matrix.samples)
    labels = np.asarray(y, dtype=object)
    if labels.shape != (len(matrix.samples),):
        raise DataError(f"There are {len(labels)} labels for {len(matrix.samples)} samples.")
    order = name_order(matrix.samples)
    kept = order[pd.notna(labels[order])]
    if len(kept) < len(order):
        notes.note(f"Left out {counted(len(order) - len(kept), 'sample')} with no label.")
    names, codes = np.unique(labels[kept], return_inverse=True)
    if len(names) < 2:
        raise DataError("The labels must hold at least two classes.")
    classes = Classes(tuple(names.tolist()), codes.astype(np.uint8))
    return matrix.take(kept, name_order(matrix.genes)), classes
