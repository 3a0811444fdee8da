"""Input validation: every table becomes a `Matrix` on its way to a method."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift._options import Axis
from genesift._runtime.memory import require_table
from genesift.errors import DataError, listed

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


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


_BLOCK_CELLS = 1 << 15
"""How much of a table is rearranged at a time, so that it stays in the cache."""
_PAGE_CELLS = 512


class Descriptions(dict[Any, str]):
    """Gene descriptions by id. pandas deep-copies `attrs` at every step, and would copy these."""

    def __deepcopy__(self, _memo: object) -> Self:
        return self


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
    has_names: bool = True
    """False for an array, whose positions only stand in for names."""
    merge_rule: str | None = None
    """How the rows of repeated gene ids were merged, if any were."""
    obs: pd.DataFrame | None = None
    """An AnnData's annotation of the samples, whose columns may be named as labels."""

    def names(self, of: Axis) -> pd.Index:
        """The gene ids or the sample names."""
        return self.genes if of == "genes" else self.samples

    def descriptions_of(self, of: Axis) -> Mapping[Any, str]:
        """The genes' descriptions; samples have none."""
        return self.descriptions if of == "genes" else {}

    def by_sample(self) -> Floats:
        """Samples × genes in C order, as the kernels need."""
        return _in_c_order(self.values)

    def by_gene(self) -> Floats:
        """Genes × samples in C order, as the kernels need."""
        return _in_c_order(self.values.T)

    def take(self, samples: Indices | None = None, genes: Indices | None = None) -> Matrix:
        """The samples and genes at these positions, copied at most once."""
        rows = np.arange(len(self.samples)) if samples is None else samples
        columns = np.arange(len(self.genes)) if genes is None else genes
        if _is_all(rows, len(self.samples)) and _is_all(columns, len(self.genes)):
            return self
        by_gene = gather(self.values.T, np.asarray(columns), np.asarray(rows))
        return replace(
            self,
            values=by_gene.T,
            samples=self.samples[rows],
            obs=None if self.obs is None else self.obs.iloc[rows],
            genes=self.genes if _is_all(columns, len(self.genes)) else self.genes[columns],
        )

    def in_name_order(self) -> Matrix:
        """Both axes sorted by name, so that a result cannot depend on a file's order."""
        return self.take(name_order(self.samples), name_order(self.genes))

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame that shares the values and passes `as_matrix` unchanged."""
        frame = pd.DataFrame(self.values, index=self.samples, columns=self.genes, copy=False)
        known = self.descriptions
        descriptions = known if isinstance(known, Descriptions) else Descriptions(known)
        frame.attrs.update(descriptions=descriptions, source=self.source)
        if self.merge_rule:
            frame.attrs["merge_repeats"] = self.merge_rule
        return frame


Table: TypeAlias = pd.DataFrame | ArrayLike | AnnDataLike | SparseLike | Matrix
"""Samples × genes, as a DataFrame, an array of any layout or number type, or an AnnData."""


def _is_all(positions: Indices, count: int) -> bool:
    return len(positions) == count and np.array_equal(positions, np.arange(count))


def _in_c_order(values: Floats) -> Floats:
    return values if values.flags.c_contiguous else gather(values, *map(np.arange, values.shape))


def gather(values: Floats, rows: Indices, columns: Indices) -> Floats:
    """`values[np.ix_(rows, columns)]` in C order, several times as fast and with no second copy."""
    result = np.empty((len(rows), len(columns)))
    if abs(values.strides[1]) <= abs(values.strides[0]):
        _fill(result, values, rows, columns)
        return result
    # The first band would touch every fresh page in one long call, which Ctrl-C cannot enter.
    for part in in_memory_order(result):
        part.flat[::_PAGE_CELLS] = 0
    # Columns lie together here, so take a band of them and turn it.
    step = max(_BLOCK_CELLS // max(len(rows), 1), 16)
    space = np.empty((min(step, len(columns)), len(rows)))
    for start in range(0, len(columns), step):
        chosen = columns[start : start + step]
        _fill(space[: len(chosen)], values.T, chosen, rows)
        result[:, start : start + step] = space[: len(chosen)].T
    return result


def _fill(result: Floats, values: Floats, rows: Indices, columns: Indices) -> None:
    """`gather` into `result`, from values whose rows lie together."""
    height, width = values.shape
    all_rows, all_columns = _is_all(rows, height), _is_all(columns, width)
    step = max(_BLOCK_CELLS // max(width, 1), 1)
    for start in range(0, len(rows), step):
        span = slice(start, start + step)
        block = values[span] if all_rows else values[rows[span]]
        if all_columns:
            result[span] = block
        else:  # In its default mode, `take` would write to a buffer first.
            block.take(columns, axis=1, out=result[span], mode="wrap")


def in_memory_order(values: Floats) -> Iterator[Floats]:
    """Every value once, in views that fit the cache."""
    values = values.T if values.flags.f_contiguous else values
    step = max(2 * _BLOCK_CELLS // max(values.shape[1], 1), 1)
    return (values[start : start + step] for start in range(0, len(values), step))


def extremes(values: Floats) -> tuple[float, float]:
    """The least and greatest value; zeros if every cell is missing."""
    least = greatest = np.nan
    for part in in_memory_order(values):
        least = np.fmin.reduce(part, axis=None, initial=least)
        greatest = np.fmax.reduce(part, axis=None, initial=greatest)
    return (0.0, 0.0) if np.isnan(least) else (float(least) + 0.0, float(greatest) + 0.0)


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
        values = numbers_of(data.X, "the AnnData's X")
        matrix = Matrix(values, data.obs_names, data.var_names, obs=data.obs)
    elif isinstance(table, pd.DataFrame):
        source, descriptions = table.attrs.get("source"), table.attrs.get("descriptions")
        source = source if isinstance(source, str) else "the table"
        matrix = Matrix(
            numbers_of(table, source),
            table.index.to_flat_index(),
            table.columns.to_flat_index(),
            descriptions if isinstance(descriptions, Mapping) else {},
            source,
            merge_rule=table.attrs.get("merge_repeats"),
        )
    else:
        values = numbers_of(table, "the table")
        samples, genes = map(pd.RangeIndex, values.shape)
        matrix = Matrix(values, samples, genes, has_names=False)
    _check(matrix)
    return matrix


def _check(matrix: Matrix) -> None:
    for kind, names in (("sample", matrix.samples), ("gene", matrix.genes)):
        if not names.is_unique:
            repeated = listed(names[names.duplicated()].unique())
            raise DataError(f"The {kind} names {repeated} repeat in {matrix.source}; rename them.")
    if np.isinf(extremes(matrix.values)).any():
        sample, gene = np.argwhere(np.isinf(matrix.values))[0]
        raise DataError(
            f'Gene "{matrix.genes[gene]}" is infinity in sample "{matrix.samples[sample]}" of '
            f"{matrix.source}; use NaN for a missing value."
        )


def numbers_of(table: Any, source: str) -> Floats:
    """Any two-dimensional container of real numbers as float64, with NaN where one is missing."""
    if table is None or isinstance(table, str | os.PathLike):
        remedy = "" if table is None else " Read a file with read_expression."
        raise DataError(f"Expected samples × genes for {source}, not {table!r}.{remedy}")
    if not hasattr(table, "shape"):
        table = _array_of(table, source)
    if len(table.shape) != 2 or 0 in table.shape:
        raise DataError(f"Expected samples × genes, but {source} has the shape {table.shape}.")
    samples, genes = table.shape
    if isinstance(table, pd.DataFrame):
        return _frame_numbers(table, source)
    if hasattr(table, "toarray") or hasattr(table, "to_memory"):
        require_table(genes, samples, source, sparse=True)
        table = table.to_memory() if hasattr(table, "to_memory") else table
        _check_kind(table.dtype, source)
        table = table.astype(np.float64, copy=False).toarray()
    elif not isinstance(table, np.ndarray):  # on disk or not yet computed
        require_table(genes, samples, source)
    if isinstance(table, np.ma.MaskedArray):
        return np.where(table.mask, np.nan, numbers_of(table.data, source))
    values = np.asarray(table)
    if values.dtype == object:
        return _frame_numbers(pd.DataFrame(values), source)
    _check_kind(values.dtype, source)
    return np.require(values, np.float64, "A")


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
