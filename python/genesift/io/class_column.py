"""Which of a sheet's columns holds the classes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import pandas as pd

from genesift.errors import OptionError, listed, option_name
from genesift.io import vocabulary
from genesift.io.numbers import BadCellError, NumberParser, as_code, is_missing, is_number

Columns = Mapping[str, Sequence[str | None]]

_UNKNOWN = re.compile(
    r"-666|--|'--|\[(Not [A-Za-z ]+|Unknown|Discrepancy|Pending|Completed)\]", re.IGNORECASE
)


class NoLabelsError(OptionError):
    """A file has no column that could hold classes."""


def as_labels(cells: Sequence[str]) -> list[str | None]:
    """The cells, with None for those that say nothing. "None" and "null" are classes."""
    labels = {
        cell: as_code(cell)
        for cell in dict.fromkeys(cells)
        if cell.lower() in ("none", "null", "undetermined", "filtered")
        or not (is_missing(cell) or _UNKNOWN.fullmatch(cell))
    }
    if any("," in cell for cell in labels) and all(map(is_number, labels)):
        with suppress(BadCellError):
            numbers = NumberParser().parse(list(labels))
            labels = {cell: as_code(repr(x)) for cell, x in zip(labels, numbers, strict=True)}
    return list(map(labels.get, cells))


def known_cells(texts: pd.DataFrame) -> pd.DataFrame:
    """A sheet with None in the cells that say nothing."""
    columns = {name: as_labels(cells.tolist()) for name, cells in texts.items()}
    return pd.DataFrame(columns, texts.index, dtype=object)


def class_column(columns: Columns, asked: str | None, source: str, *, is_sheet: bool) -> str:
    """The column asked for, or the only one that could hold the classes."""
    names, choose = list(columns), option_name("label_column")
    if asked is not None:
        if (at := vocabulary.position_of(asked, names)) is not None:
            return names[at]
        known = (
            f"It has {listed(names, 30)}." if names else f"Give them with {option_name('labels')}."
        )
        raise OptionError(f'{source} has no labels called "{asked}". {known}')
    if not names:
        raise NoLabelsError(
            f"{source} holds no class labels. Give a sample sheet or a CLS file with "
            f"{option_name('labels')}."
        )
    only = columns[names[0]]
    if len(names) == 1 and (is_sheet or 1 < len(set(only)) < len(only)):
        return names[0]
    possible = _possible_classes(columns)
    shown = "; ".join(f'"{name}" ({_examples(columns[name])})' for name in possible[:20])
    if len(possible) > 1:
        raise OptionError(
            f"Several columns of {source} could be the class: {shown}. Choose one with {choose}."
        )
    if not possible or vocabulary.names_a_covariate(possible[0]):
        found = (
            f"Only {shown} puts the samples of {source} into groups, and that is seldom the class"
        )
        raise NoLabelsError(
            f"{found if possible else f'No column of {source} looks like classes'}. Choose one of "
            f"{listed(names, 30)} with {choose}, or give a sheet with {option_name('labels')}."
        )
    return possible[0]


def _examples(labels: Sequence[str | None]) -> str:
    return listed((label[:30] for label in dict.fromkeys(labels) if label), 3)


def _possible_classes(columns: Columns) -> list[str]:
    """The columns that group the samples, or those among them that their names single out."""
    groupings: dict[tuple[int, ...], str] = {}
    measures = []

    def demerit(name: str) -> int:
        merit = vocabulary.names_a_class(name) + vocabulary.names_the_class(name)
        return vocabulary.names_a_covariate(name) - merit

    for name in sorted(columns, key=demerit):  # Of those that group alike, the best named stays.
        known = [label for label in columns[name] if label]
        distinct = set(known)
        is_measure = len(distinct) > max(len(known) / 4, 3) and all(map(is_number, distinct))
        if vocabulary.names_a_class(name):
            groups = (demerit(name) > -2) < len(distinct) < max(len(known), 3)
            measures += [name] * is_measure
        else:
            groups = 1 < len(distinct) <= (len(known) + 1) / 2 and not is_measure
        if groups:
            codes: dict[str | None, int] = {}
            grouping = tuple(codes.setdefault(label, len(codes)) for label in columns[name])
            groupings.setdefault(grouping, name)
    possible = [name for name in columns if name in groupings.values()]
    # "label" is also the dye of a two-colour array, so only "class" outranks the other words.
    if certain := [name for name in possible if vocabulary.bare(name).startswith("class")]:
        return [name for name in certain if vocabulary.names_the_class(name)] or possible
    named = [name for name in possible if vocabulary.names_a_class(name)]
    rest = [name for name in possible if name not in named]
    if any(map(vocabulary.names_the_class, named)) or all(map(vocabulary.names_a_covariate, rest)):
        return named or measures or possible
    return possible
