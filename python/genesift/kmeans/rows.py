"""A table as the rows that k-means clusters, and the way back to its names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift._options import Axis
from genesift.errors import counted, listed
from genesift.matrix import Floats, Indices, Matrix, name_order
from genesift.notes import note


@dataclass(frozen=True)
class Rows:
    """The genes or samples that have a value, with their columns in name order.

    Attributes:
        values: In C order. Row i is `names[order[i]]`; column j is `columns[column_order[j]]`.
        blank: The names of the rows that have no value.
    """

    of: Axis
    source: str
    values: Floats
    names: pd.Index
    order: Indices
    columns: pd.Index
    column_order: Indices
    blank: list[object]

    def places_in(self, names: pd.Index) -> Indices:
        """Where each row stands among `names`, the table's before any filter."""
        if len(names) == len(self.names):
            return self.order
        return names.get_indexer(self.names)[self.order]

    def blank_columns(self) -> Indices:
        """The columns of `values` that no row has."""
        return _blank(self.values.T)

    def as_centroids(self, centres: Floats) -> pd.DataFrame:
        """The kernel's centres, numbered from 1, with the columns in the table's order."""
        centres[:, self.blank_columns()] = np.nan
        numbers = pd.RangeIndex(1, len(centres) + 1, name="cluster")
        ordered = centres[:, np.argsort(self.column_order)]
        return pd.DataFrame(ordered, index=numbers, columns=self.columns, copy=False)


def rows_of(matrix: Matrix, of: Axis, *, sort: bool) -> Rows:
    """The genes or samples of `matrix`, in name order if `sort`; copied only if need be."""
    values, names, columns = matrix.values, matrix.samples, matrix.genes
    if of == "genes":
        values, names, columns = values.T, columns, names
    order = name_order(names) if sort else np.arange(len(names))
    column_order, blank = name_order(columns), _blank(values)
    if len(blank):
        order = order[~np.isin(order, blank)]
        note(f"Left out {counted(len(blank), of[:-1])} with no values: {listed(names[blank])}.")
    # `take` lays genes out in C order, so the rows pass as genes, whatever they are.
    values = Matrix(values.T, columns, names).take(column_order, order).by_gene()
    blank_names = names[blank].tolist() if len(blank) else []
    return Rows(of, matrix.source, values, names, order, columns, column_order, blank_names)


def _blank(values: Floats) -> Indices:
    """The rows that hold only NaN. Nearly all are ruled out by their first few values."""
    suspects = np.flatnonzero(np.isnan(values[:, 0]))
    start = 1
    while len(suspects) and start < values.shape[1]:
        suspects = suspects[np.isnan(values[suspects, start : 2 * start]).all(axis=1)]
        start *= 2
    return suspects
