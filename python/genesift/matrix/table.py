"""Input validation: every table becomes a `Matrix` on its way to a method."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift._options import Axis
from genesift._runtime.memory import MAX_SPARSE_CELLS, require_table
from genesift.errors import DataError, listed
from genesift.matrix.arrays import Floats as Floats
from genesift.matrix.arrays import Indices as Indices
from genesift.matrix.arrays import extremes, gather, in_c_order, is_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Genotypes: TypeAlias = NDArray[np.int8]
Data: TypeAlias = "Floats | Genotypes | csr_array[Any]"


class AnnDataLike(Protocol):
    """The parts of an AnnData that genesift reads."""

    @property
    def X(self) -> object: ...
    @property
    def obs(self) -> object: ...
    @property
    def obs_names(self) -> pd.Index: ...
    @property
    def var_names(self) -> pd.Index: ...


class SparseLike(Protocol):
    """A SciPy sparse matrix or array."""

    def toarray(self) -> NDArray[Any]: ...


class Descriptions(dict[Any, str]):
    """Texts by gene id. pandas deep-copies `attrs` at every step, and would copy these."""

    def __deepcopy__(self, _memo: object) -> Self:
        return self


@dataclass(frozen=True)
class Matrix:
    """Samples × genes, with unique names on both axes.

    An array's samples and genes are named by position, from 0.
    """

    data: Data
    """The values as they are stored, perhaps in the caller's own memory: never write to them."""
    samples: pd.Index
    genes: pd.Index
    descriptions: Mapping[Any, str] = field(default_factory=dict)
    source: str = "the table"
    """What messages call it: the file's name, if it came from one."""
    has_names: bool = True
    """False for an array, whose positions only stand in for names."""
    merge_rule: str | None = None
    """How the rows of repeated gene ids were merged, if any were."""
    obs: pd.DataFrame | None = None
    """The table's own annotation of the samples, whose columns may be named as labels."""
    symbols: Mapping[Any, str] = field(default_factory=dict)
    """The gene symbols by id, if the table has a column of them."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of samples and genes."""
        return len(self.samples), len(self.genes)

    @property
    def sparse(self) -> csr_array[Any] | None:
        """The values if they are sparse: float32 or float64, with sorted, distinct indices."""
        return None if isinstance(self.data, np.ndarray) else self.data

    @property
    def genotypes(self) -> Genotypes | None:
        """The values if they are from a genotype file: 0, 1 or 2, and negative where missing."""
        return cast("Genotypes", self.data) if self.data.dtype == np.int8 else None

    @cached_property
    def values(self) -> Floats:
        """Dense float64 in any layout, NaN where missing. Other forms are expanded on first use."""
        if self.sparse is None and self.genotypes is None:
            return cast("Floats", self.data)
        require_table(*self.shape[::-1], self.source, sparse=self.sparse is not None)
        if isinstance(self.data, np.ndarray):
            return np.where(self.data < 0, np.nan, self.data)
        dense: Floats = self.data.astype(np.float64, copy=False).toarray()
        return dense

    def names(self, of: Axis) -> pd.Index:
        """The gene ids or the sample names."""
        return self.genes if of == "genes" else self.samples

    def descriptions_of(self, of: Axis) -> Mapping[Any, str]:
        """The genes' descriptions; samples have none."""
        return self.descriptions if of == "genes" else {}

    def by_sample(self) -> Floats:
        """Samples × genes in C order, as the kernels need."""
        return in_c_order(self.values)

    def by_gene(self) -> Floats:
        """Genes × samples in C order, as the kernels need."""
        return in_c_order(self.values.T)

    def take(self, samples: Indices | None = None, genes: Indices | None = None) -> Matrix:
        """The samples and genes at these positions, copied at most once."""
        rows = np.arange(len(self.samples)) if samples is None else samples
        columns = np.arange(len(self.genes)) if genes is None else genes
        all_rows, all_columns = is_all(rows, len(self.samples)), is_all(columns, len(self.genes))
        if all_rows and all_columns:
            return self
        data: Any
        if self.sparse is None and self.genotypes is None:
            data = gather(self.values.T, np.asarray(columns), np.asarray(rows)).T
        else:
            data = self.data if all_rows else self.data[rows]
            data = data if all_columns else data[:, columns]
            if self.sparse is not None:
                data.sort_indices()
        return replace(
            self,
            data=data,
            samples=self.samples[rows],
            obs=None if self.obs is None else self.obs.iloc[rows],
            genes=self.genes if all_columns else self.genes[columns],
        )

    def in_name_order(self) -> Matrix:
        """Both axes sorted by name, so that a result cannot depend on a file's order."""
        return self.take(name_order(self.samples), name_order(self.genes))

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame that shares the values and passes `as_matrix` unchanged."""
        if self.sparse is not None and self.shape[0] * self.shape[1] > MAX_SPARSE_CELLS:
            frame = _sparse_frame(self.sparse, self.samples, self.genes)
        else:
            frame = pd.DataFrame(self.values, index=self.samples, columns=self.genes, copy=False)
        for name, texts in (("descriptions", self.descriptions), ("symbols", self.symbols)):
            frame.attrs[name] = texts if isinstance(texts, Descriptions) else Descriptions(texts)
        frame.attrs["source"] = self.source
        if self.merge_rule:
            frame.attrs["merge_repeats"] = self.merge_rule
        return frame


Table: TypeAlias = pd.DataFrame | ArrayLike | AnnDataLike | SparseLike | Matrix
"""Samples × genes, as a DataFrame, an array of any layout or number type, or an AnnData."""


def _sparse_frame(rows: csr_array[Any], samples: pd.Index, genes: pd.Index) -> pd.DataFrame:
    """pandas may fill with NaN, where SciPy means zero."""
    frame = cast("Any", pd.DataFrame).sparse.from_spmatrix(rows)
    arrays = {
        at: pd.arrays.SparseArray(column.array.sp_values, column.array.sp_index, fill_value=0)
        for at, column in frame.items()
    }
    return pd.DataFrame(arrays, index=samples, copy=False).set_axis(genes, axis=1)


def name_order(names: pd.Index) -> Indices:
    """The positions that sort `names`; mixed types sort as text."""
    if pd.api.types.is_numeric_dtype(names):
        return np.argsort(names.to_numpy(), kind="stable")
    texts = names.tolist()
    if names.inferred_type != "string" or names.hasnans:
        texts = [str(name) for name in texts]
    return np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.intp)


def as_matrix(table: Table) -> Matrix:
    """Check a table and view it as a `Matrix`, copying only to change the number type."""
    if isinstance(table, Matrix):
        return table
    if hasattr(table, "obs_names"):
        data: Any = table
        values = data_of(data.X, "the AnnData's X")
        matrix = Matrix(values, data.obs_names, data.var_names, obs=data.obs)
    elif isinstance(table, pd.DataFrame):
        source, descriptions, symbols = map(table.attrs.get, ("source", "descriptions", "symbols"))
        source = source if isinstance(source, str) else "the table"
        matrix = Matrix(
            data_of(table, source),
            table.index.to_flat_index(),
            table.columns.to_flat_index(),
            descriptions if isinstance(descriptions, Mapping) else {},
            source,
            merge_rule=table.attrs.get("merge_repeats"),
            symbols=symbols if isinstance(symbols, Mapping) else {},
        )
    else:
        values = data_of(table, "the table")
        samples, genes = map(pd.RangeIndex, values.shape)
        matrix = Matrix(values, samples, genes, has_names=False)
    _check(matrix)
    return matrix


def _check(matrix: Matrix) -> None:
    for kind, names in (("sample", matrix.samples), ("gene", matrix.genes)):
        if not names.is_unique:
            repeated = listed(names[names.duplicated()].unique())
            raise DataError(f"The {kind} names {repeated} repeat in {matrix.source}; rename them.")
    check_finite(matrix)


def check_finite(matrix: Matrix) -> None:
    """Refuse a table that holds infinity."""
    stored = matrix.values if matrix.sparse is None else matrix.sparse.data[:, None]
    if np.isinf(extremes(stored)).any():
        is_infinite: Any = abs(matrix.data) == np.inf
        sample, gene = (places[0] for places in is_infinite.nonzero())
        raise DataError(
            f'Gene "{matrix.genes[gene]}" is infinity in sample "{matrix.samples[sample]}" of '
            f"{matrix.source}; use NaN for a missing value."
        )


def data_of(table: Any, source: str) -> Data:
    """Any two-dimensional container of real numbers, in a form that `Matrix` stores."""
    if table is None or isinstance(table, str | os.PathLike):
        remedy = "" if table is None else " Read a file with read_expression."
        raise DataError(f"Expected samples × genes for {source}, not {table!r}.{remedy}")
    if not hasattr(table, "shape"):
        table = _array_of(table, source)
    if len(table.shape) != 2 or 0 in table.shape:
        raise DataError(f"Expected samples × genes, but {source} has the shape {table.shape}.")
    samples, genes = table.shape
    if isinstance(table, pd.DataFrame):
        if not all(getattr(dtype, "fill_value", None) == 0 for dtype in table.dtypes):
            return _frame_numbers(table, source)
        table = cast("Any", table).sparse.to_coo()
    if hasattr(table, "to_memory"):
        table = table.to_memory()
    if hasattr(table, "toarray"):
        return _compressed_rows(table, source)
    if not isinstance(table, np.ndarray):  # on disk or not yet computed
        require_table(genes, samples, source)
    if isinstance(table, np.ma.MaskedArray):
        return np.where(table.mask, np.nan, cast("Floats", data_of(table.data, source)))
    values = np.asarray(table)
    if values.dtype == object:
        return _frame_numbers(pd.DataFrame(values), source)
    _check_kind(values.dtype, source)
    return np.require(values, np.float64, "A")


def _compressed_rows(table: Any, source: str) -> csr_array[Any]:
    from scipy.sparse import csr_array

    _check_kind(table.dtype, source)
    rows = csr_array(table)
    if rows.dtype not in (np.float32, np.float64):
        is_exact = max(-int(rows.data.min(initial=0)), int(rows.data.max(initial=0))) <= 2**24
        floats = rows.data.astype(np.float32 if is_exact else np.float64)
        rows = csr_array((floats, rows.indices, rows.indptr), rows.shape)
    if not rows.has_canonical_format:
        rows = rows.copy()  # the arrays may be the caller's
        rows.sum_duplicates()
    return cast("csr_array[Any]", rows)


def _array_of(table: Any, source: str) -> NDArray[Any]:
    try:
        return np.asarray(table)
    except ValueError:
        raise DataError(
            f"The rows of {source} differ in length; give NaN for missing values."
        ) from None


def _check_kind(dtype: Any, what: str) -> None:
    if dtype.kind not in "biuf":
        found = {"c": "complex numbers", "M": "dates", "m": "durations"}.get(dtype.kind, "text")
        raise DataError(f"There must be only real numbers in {what}, but it holds {found}.")


def _frame_numbers(table: pd.DataFrame, source: str) -> Floats:
    dtypes = table.dtypes.tolist()
    kinds = set(dtypes)
    if any(isinstance(dtype, pd.SparseDtype) for dtype in kinds):
        require_table(table.shape[1], table.shape[0], source, sparse=True)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in kinds):
        return table.to_numpy(dtype=np.float64)
    by_gene = np.empty(table.shape[::-1])
    for at, (name, column) in enumerate(table.items()):
        if column.dtype.kind == "O":
            column = column.astype(object)
            for sample, cell in column.dropna().items():
                if not isinstance(cell, Real | Decimal | np.bool_):
                    raise DataError(
                        f'The column "{name}" of {source} holds text or other things than '
                        f'numbers ({cell!r} in row "{sample}"). Drop the column, or make it the '
                        "index; labels are passed on their own."
                    )
        else:
            _check_kind(column.dtype, f'the column "{name}" of {source}')
        by_gene[at] = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return by_gene.T
