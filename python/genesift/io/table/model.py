"""What the user and the format say of a table, and what comes of reading it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pandas as pd

from genesift._options import MergeRule
from genesift.errors import OptionError, listed, option_name
from genesift.io.text import FilePath
from genesift.matrix import Matrix
from genesift.matrix.table import Data


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a table. Most are the keywords of `read_expression`."""

    samples_in_rows: bool | None = None
    sheet: str | int | None = None
    merge_repeats: MergeRule | None = None
    sample_columns: str | None = None
    id_column: str | None = None
    layer: str | None = None
    tx2gene: FilePath | None = None
    missing_words: Sequence[str] = ()
    threads: int | None = None
    label_column: str | None = None
    annotation: Collection[str] = ()
    """The names of more rows or columns that describe the samples, such as a covariate."""
    wants_labels: bool = False
    """Whether labels are looked for in the table, which makes a column called "class" telling."""
    labelled_names: Collection[str] = ()
    """Every name that the sample sheet might mean as a sample's."""

    def described_by(self) -> set[str]:
        """The rows or columns that the user has said to describe the samples, in lower case."""
        return {str(name).lower() for name in (self.label_column, *self.annotation) if name}

    def picked(self, names: Sequence[str], source: str) -> dict[int, str]:
        """The positions that `sample_columns` matches, each with its sample's name."""
        option = option_name("sample_columns", self.sample_columns)
        try:
            pattern = re.compile(str(self.sample_columns))
        except re.error as error:
            raise OptionError(f"{option} is not a regular expression: {error}.") from None
        found = {at: match for at, name in enumerate(names) if (match := pattern.search(name))}
        if not found:
            raise OptionError(f"{option} matches none of {listed(names, 12)} in {source}.")
        return {at: (pattern.groups and match[1]) or names[at] for at, match in found.items()}


@dataclass(kw_only=True)
class Layout:
    """Where the parts of a text table lie. Columns are counted from 0."""

    format: str
    header: list[str]
    """A name for every column; empty where it has none."""
    header_line: int
    numbers: list[int]
    ids: list[int]
    """The columns that may name the rows. With none, the rows are numbered from 1."""
    unread: Collection[int] = ()
    """Columns that are no part of the data, such as Affymetrix calls."""
    shortest_row: int | None = None
    """The fewest cells in a row, if it may stop before the last named column."""
    samples_in_rows: bool = False
    is_plain: bool = False
    """Whether the format leaves it open which rows are genes and which columns are samples."""
    column_facts: dict[str, list[str]] = field(default_factory=dict)
    """Annotation by name, with a value for each column of numbers."""
    declared_rows: tuple[int, int] | None = None
    """The line that states the number of rows, and that number."""
    end_marker: str | None = None
    if_empty: str = "Export or download it again."
    set_aside: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Parts:
    """A table as its reader found it. Its ids may be empty or repeated."""

    format: str
    data: Data
    """Samples × genes."""
    genes: list[str]
    annotations: pd.DataFrame
    """Text, indexed by sample: where the file's own labels are."""
    descriptions: Sequence[str] = ()
    symbols: Sequence[str] = ()
    set_aside: list[str] = field(default_factory=list)
    samples_in_rows: bool = False
    layers: Sequence[str] = ()
    """The values that `layer` may take."""


@dataclass(frozen=True, kw_only=True)
class TableFile:
    """A table, and all else that its file says."""

    matrix: Matrix
    format: str
    samples_in_rows: bool = False
    set_aside: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    repeated_ids: tuple[str, ...] = ()
    date_like_ids: tuple[str, ...] = ()
