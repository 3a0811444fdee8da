"""What neighbours are sought around: a gene, a sample or a class vector."""

from __future__ import annotations

import difflib
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._options import Axis
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.matrix import Design, Labels, Matrix
from genesift.notes import note
from genesift.qt.rows import other_axis

Vector: TypeAlias = pd.Series | Mapping[Any, float] | Sequence[float | None] | NDArray[Any]
"""A number for each sample or gene, joined by name if it has names."""


def find_id(wanted: Any, table: Matrix, of: Axis) -> Hashable:
    """The gene or sample called `wanted`, in any letter case if that leaves no doubt."""
    names, text = table.names(of), str(wanted).strip().casefold()
    if wanted in names:
        return cast(Hashable, wanted)
    spellings: dict[str, list[Hashable]] = {}
    for name in names.tolist():
        spellings.setdefault(str(name).casefold(), []).append(name)
    if len(spellings.get(text, ())) == 1:
        return spellings[text][0]
    symbols = table.symbols if of == "genes" else {}
    called = [gene for gene, symbol in symbols.items() if symbol.casefold() == text]
    if len(called) > 1:
        raise DataError(f'"{wanted}" is the symbol of {listed(called, 12)}. Give one of those ids.')
    if called:
        return cast(Hashable, called[0])

    message = f'{table.source} has no {of[:-1]} "{wanted}".'
    if wanted in table.names(other := other_axis(of)):
        raise DataError(
            f"{message} One of its {other} has that name: use {option_name('of', other)}."
        )
    if of == "genes" and text:
        word = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.IGNORECASE)
        if described := [gene for gene, about in table.descriptions.items() if word.search(about)]:
            raise DataError(f"{message} It is in the description of {listed(described)}.")
    near = [
        name for close in difflib.get_close_matches(text, spellings) for name in spellings[close]
    ]
    raise DataError(
        f"{message} The nearest: {listed(near)}."
        if near
        else f"{message} It has {listed(names, 3)}."
    )


def class_vector(table: Matrix, labels: Labels, positive: object) -> tuple[pd.Series[float], str]:
    """+1 for the samples of one class and −1 for the other labelled ones; and that class."""
    design = Design.of(table, labels, no_group=True, no_adjust=True)
    classes = design.classes
    names = [str(name) for name in classes.names]
    if positive is None and len(names) > 2:
        raise OptionError(
            f"There are {len(names)} classes ({listed(names)}). Name the one to set against the "
            f"rest, as with {option_name('positive', names[0])}."
        )
    chosen = names[-1] if positive is None else str(positive)
    if chosen not in names:
        raise OptionError(f'There is no class "{chosen}"; the classes are {listed(names, 12)}.')
    note(f'The class vector is +1 for "{chosen}" and −1 for the other samples.')
    signs = np.where(classes.codes == names.index(chosen), 1.0, -1.0)
    return pd.Series(signs, index=design.samples).reindex(table.samples), chosen


def aligned_vector(vector: Any, table: Matrix, of: Axis) -> pd.Series[float]:
    """A number or NaN for each column: by name if `vector` has names, else by position."""
    names, kind = table.names(other_axis(of)), other_axis(of)[:-1]
    if isinstance(vector, Mapping):
        vector = pd.Series(vector)
    if isinstance(vector, pd.Series) and _has_names(vector.index, names):
        if not vector.index.is_unique:
            repeated = listed(vector.index[vector.index.duplicated()].unique())
            raise DataError(f"The vector repeats the {kind} names {repeated}.")
        if len(absent := names[~names.isin(vector.index)]):
            raise DataError(
                f"The vector has no value for {counted(len(absent), kind)} of {table.source}: "
                f"{listed(absent)}. Use NaN to leave one out."
            )
        vector = vector.reindex(names)
    try:
        values = pd.Series(vector).astype("Float64").to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise DataError(f"The vector must be one list of numbers ({error}).") from None
    if len(values) != len(names):
        raise DataError(
            f"The vector has {counted(len(values), 'value')}, but {table.source} has "
            f"{counted(len(names), kind)}. Give one for each, in the table's order."
        )
    if np.isinf(values).any():
        raise DataError("The vector holds infinity; use NaN to leave a value out.")
    return pd.Series(values, index=names)


def _has_names(index: pd.Index, names: pd.Index) -> bool:
    """Whether to join by name: 0, 1, 2... on one side alone are positions."""
    own, table = (axis.equals(pd.RangeIndex(len(axis))) for axis in (index, names))
    return not (own or table) or bool(names.isin(index).all())
