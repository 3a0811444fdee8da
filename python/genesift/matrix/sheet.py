"""The other columns of a sample sheet, which travel with the labels that were read from it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.matrix.labels import Labels, labels_of, plain_labels
from genesift.matrix.roles import batch_columns, group_column
from genesift.matrix.table import Matrix

SeriesT = TypeVar("SeriesT", bound="pd.Series[Any]")

Column: TypeAlias = Labels | str
"""A value for each sample, given like the labels; or the name of a column of the sample sheet."""
Columns: TypeAlias = Column | Iterable[Column]
"""One `Column`, a list of them, or a DataFrame."""


@dataclass(frozen=True, eq=False)
class _Attached:
    """pandas deep-copies and compares `attrs` at every step, which a DataFrame does not suit."""

    frame: pd.DataFrame

    def __deepcopy__(self, _memo: object) -> Self:
        return self


def with_sheet(labels: SeriesT, frame: pd.DataFrame) -> SeriesT:
    """`labels`, which from now on carry `frame`. It has a row for each label, in their order."""
    frame = frame.set_axis(labels.index)
    labels.attrs["sheet"] = _Attached(frame[~frame.index.duplicated()])
    return labels


def sheet_of(y: object) -> pd.DataFrame | None:
    """The sheet that these labels were read from, indexed by sample name."""
    attached = y.attrs.get("sheet") if isinstance(y, pd.Series) else None
    return attached.frame if isinstance(attached, _Attached) else None


class Variable(NamedTuple):
    """What one column says of each sample of the table: None where it says nothing."""

    name: str
    values: list[Any]
    is_categorical: bool = False


class Sheet:
    """All that is known of a table's samples: the labels' sheet, and the table's own annotation."""

    def __init__(self, matrix: Matrix, y: Labels | None = None) -> None:
        self._matrix = matrix
        self.columns: dict[str, pd.Series[Any]] = {}
        """Each in the order of the table's samples."""
        for frame in (_joined_sheet(matrix, y), matrix.obs):
            for name, column in () if frame is None else frame.items():
                self.columns.setdefault(str(name), column)

    def variable(self, option: str, given: Column, unnamed: str) -> Variable:
        """What was given for an option. Values without a name of their own are called `unnamed`."""
        if isinstance(given, str):
            name = self._find(option, given)
            column = self.columns[name]
            return Variable(name, plain_labels(column.tolist()), _is_categorical(column))
        try:
            values = labels_of(self._matrix, given)
        except DataError as error:
            raise DataError(f"{option_name(option)} does not fit the samples. {error}") from None
        own = getattr(given, "name", None)
        return Variable(own if isinstance(own, str) else unnamed, values, _is_categorical(given))

    def variables(self, option: str, given: Columns | None) -> list[Variable]:
        """What was given for an option that takes several columns. A repeated one counts once."""
        columns = self._several(given)
        found: dict[str, Variable] = {}
        for number, column in enumerate(columns, 1):
            unnamed = f"covariate {number}" if len(columns) > 1 else "covariate"
            variable = self.variable(option, column, unnamed)
            if found.setdefault(variable.name, variable) != variable:
                found[unnamed] = variable._replace(name=unnamed)
        return list(found.values())

    def _several(self, given: Any) -> list[Column]:
        if given is None:
            return []
        if isinstance(given, pd.DataFrame):
            return [column for _, column in given.items()]
        if isinstance(given, np.ndarray) and given.ndim == 2:
            return list(given.T)
        if isinstance(given, str | Mapping) or hasattr(given, "dtype") or not np.iterable(given):
            return [given]
        items = list(given)
        are_values = len(items) == len(self._matrix.samples) and all(
            pd.api.types.is_scalar(item) for item in items
        )
        return [items] if are_values and not set(items) <= self.columns.keys() else items

    def _find(self, option: str, asked: str) -> str:
        for spelling in (str, _letters):
            for name in self.columns:
                if spelling(name) == spelling(asked):
                    return name
        known = (
            f"The columns are {listed(self.columns, 30)}."
            if self.columns
            else "The labels did not come from a sample sheet with other columns."
        )
        raise OptionError(
            f'{option_name(option)} names "{asked}", but no column has that name. {known}'
        )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _is_categorical(values: object) -> bool:
    return isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)


def _joined_sheet(matrix: Matrix, y: Labels | None) -> pd.DataFrame | None:
    """The rows of the labels' sheet, joined to the samples just as the labels are."""
    frame = sheet_of(y)
    if frame is None or not isinstance(y, pd.Series) or frame.columns.isin([y.name]).all():
        return None
    rows = frame.index.get_indexer(y.index)
    if (rows < 0).any():  # The samples were renamed.
        if y.name not in frame or not np.array_equal(
            y.factorize()[0], frame[y.name].factorize()[0]
        ):
            _refuse_if_needed(frame, y.name)
            return None
        rows = np.arange(len(y))
    with notes.sent_to():
        return frame.iloc[labels_of(matrix, pd.Series(rows, index=y.index))]


def _refuse_if_needed(frame: pd.DataFrame, label: Any) -> None:
    """A sheet that can no longer be joined may be dropped only if no default would use it."""
    columns = {str(name): column for name, column in frame.items() if name != label}
    classes = frame[label].factorize(use_na_sentinel=False)[0] if label in frame else None
    if used := [*filter(None, [group_column(columns, classes)]), *batch_columns(columns)]:
        raise DataError(
            f"The labels were renamed and rearranged, so {listed(used)} in their sheet no longer "
            "fits them. Rename the samples first; or call y.attrs.clear(), and give "
            f"{option_name('group')} and {option_name('adjust')} like the labels."
        )
