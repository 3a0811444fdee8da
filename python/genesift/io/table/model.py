"""What a format says of a file, and what comes of reading it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import pandas as pd

from genesift.io.lines import Line
from genesift.matrix import Matrix


@dataclass(frozen=True)
class Hints:
    """What the caller knows that bears on a table's layout."""

    samples_in_rows: bool | None = None
    label_column: str | None = None
    wants_labels: bool = False
    """Whether labels are looked for in the table, which makes a column called "class" telling."""
    labelled_names: Collection[str] = ()
    """Every name that the sample sheet might mean as a sample's."""


@dataclass(kw_only=True)
class Layout:
    """Where a file's parts lie. Columns are counted from 0."""

    format: str
    header: list[str]
    """A name for every column; empty where it has none."""
    header_line: int
    body: Iterator[Line]
    numbers: list[int]
    id: int | None = None
    """None if the rows have no names, and are numbered from 1."""
    description: int | None = None
    unread: Collection[int] = ()
    """Columns that are no part of the data, such as Affymetrix calls."""
    shortest_row: int | None = None
    """The fewest cells in a row, if it may stop before the last named column."""
    samples_in_rows: bool = False
    has_other_rows: bool = True
    """Whether the body may hold class rows or summary rows among the genes."""
    column_facts: dict[str, list[str]] = field(default_factory=dict)
    """Annotation by name, with a value for each column of numbers."""
    declared_rows: tuple[int, int] | None = None
    """The line that states the number of rows, and that number."""
    if_empty: str = "Export or download it again."
    set_aside: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TableFile:
    """A table, and all else that its file says."""

    matrix: Matrix
    format: str
    annotations: pd.DataFrame
    """Text by sample: where the file's own labels are."""
    samples_in_rows: bool = False
    set_aside: tuple[str, ...] = ()
    repeated_ids: tuple[str, ...] = ()
    date_like_ids: tuple[str, ...] = ()
