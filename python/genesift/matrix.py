"""The gate that every table passes on its way to a method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.errors import DataError, listed

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Table: TypeAlias = Any
"""Samples × genes, as a DataFrame, an array of any layout or number type, or an AnnData."""


@dataclass(frozen=True)
class Matrix:
    """Samples × genes in float64, NaN where missing, with unique names on both axes.

    `values` has any layout and may be the caller's own memory: never write to it.
    An array's samples and genes are named by position, from 0.
    """

    values: Floats
    samples: pd.Index
    genes: pd.Index
    descriptions: Mapping[Any, str] = field(default_factory=dict)
    source: str = "the table"
    """What messages call it: the file's name, if it came from one."""

    def by_sample(self) -> Floats:
        """Samples × genes in C order, as the kernels need."""
        return np.ascontiguousarray(self.values)

    def by_gene(self) -> Floats:
        """Genes × samples in C order, as the kernels need."""
        return np.ascontiguousarray(self.values.T)

    def take(self, samples: Indices | None = None, genes: Indices | None = None) -> Matrix:
        """The samples and genes at these positions, copied at most once."""
        rows = np.arange(len(self.samples)) if samples is None else samples
        columns = np.arange(len(self.genes)) if genes is None else genes
        all_rows = np.array_equal(rows, np.arange(len(self.samples)))
        if all_rows and np.array_equal(columns, np.arange(len(self.genes))):
            return self
        by_gene = self.values.T[columns] if all_rows else self.values.T[np.ix_(columns, rows)]
        return replace(
            self, values=by_gene.T, samples=self.samples[rows], genes=self.genes[columns]
        )

    def in_name_order(self) -> Matrix:
        """Both axes sorted by name, so that a result cannot depend on a file's order."""
        return self.take(name_order(self.samples), name_order(self.genes))

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame that shares the values and passes `as_matrix` unchanged."""
        frame = pd.DataFrame(self.values, index=self.samples, columns=self.genes, copy=False)
        frame.attrs.update(descriptions=self.descriptions, source=self.source)
        return frame


def name_order(names: pd.Index) -> Indices:
    """The positions that sort `names`; mixed types sort as text."""
    if pd.api.types.is_numeric_dtype(names):
        return np.argsort(names.to_numpy(), kind="stable")
    texts = [str(name) for name in names.tolist()]
    return np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.intp)


def as_matrix(table: Table) -> Matrix:
    """Check a table and view it as a `Matrix`, copying only to change the number type."""
    if isinstance(table, Matrix):
        return table
    if hasattr(table, "obs_names"):
        matrix = Matrix(_numbers(table.X), table.obs_names, table.var_names)
    elif isinstance(table, pd.DataFrame):
        known = {key: table.attrs[key] for key in ("descriptions", "source") if key in table.attrs}
        matrix = Matrix(_numbers(table), table.index, table.columns, **known)
    else:
        values = _numbers(table)
        matrix = Matrix(values, pd.RangeIndex(values.shape[0]), pd.RangeIndex(values.shape[1]))
    for kind, names in (("sample", matrix.samples), ("gene", matrix.genes)):
        if not names.is_unique:
            repeated = listed(names[names.duplicated()].unique())
            raise DataError(f"{matrix.source} repeats the {kind} names {repeated}; rename them.")
    if np.isinf(matrix.values).any():
        sample, gene = np.argwhere(np.isinf(matrix.values))[0]
        raise DataError(
            f'{matrix.source} holds infinity for gene "{matrix.genes[gene]}" in sample '
            f'"{matrix.samples[sample]}"; use NaN for a missing value.'
        )
    return matrix


def _numbers(table: Any) -> Floats:
    try:
        if isinstance(table, pd.DataFrame):
            values = table.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            values = np.asarray(table.toarray() if hasattr(table, "toarray") else table, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"The table must hold only numbers: {error}.") from None
    if values.ndim != 2 or not values.size:
        raise DataError(f"The table must be samples × genes, but its shape is {values.shape}.")
    return values
