"""Finding the header of a table that has no marker, and the columns that hold numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from genesift.errors import DataError, counted, option_name
from genesift.io import vocabulary
from genesift.io.lines import Line, Lines, trimmed
from genesift.io.numbers import is_missing, is_number

Kind: TypeAlias = Literal["missing", "number", "text"]

# "12%", "<0.1", "(3)" or "-Inf": a column of these is a sample to complain of, not annotation.
_SPOILT_NUMBER = re.compile(r"[<>≤≥~≈(]? ?[+\-−–]?(\d[\d.,]*|[Ii]nf(inity)?) ?[%)*\-]?")
_WHOLE = re.compile(r"[+-]?\d+")
_MAX_CELLS_STUDIED, _MIN_ROWS_STUDIED = 8_000, 8


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    if is_missing(cell):
        return "missing"
    return "number" if is_number(cell) or _SPOILT_NUMBER.fullmatch(cell) else "text"


def is_whole(cell: str) -> bool:
    return _WHOLE.fullmatch(cell) is not None


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells count from 0 or 1, as R's and pandas's row and column numbers do."""
    counts = ([str(n) for n in range(start, start + len(cells))] for start in (0, 1))
    return len(cells) > 1 and list(cells) in counts


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether a column is one of numbers. A few numbers among text are ids or damaged names."""
    kinds = Counter(map(kind_of, cells))
    return kinds["number"] * 3 >= kinds["text"]


@dataclass
class Top:
    """The top of a table, taken apart."""

    names: list[str] | None
    """A name for each column; None if the file has no header."""
    line: int
    above: list[list[str]]
    """Full rows above the header, such as the samples' groups."""
    titles: int
    body: int
    """Where the body starts in the file's `head`."""
    columns: list[tuple[str, ...]]
    """The cells of some rows of data, by column."""
    lacks_corner: bool = False
    """Whether the header is a cell short, and was moved to the right."""


def find_top(lines: Lines) -> Top:
    """Tell titles, the header and the first rows apart."""
    study = _Study(lines)
    rows = study.rows
    first_data = next((at for at, row in enumerate(rows) if study.is_data(row)), len(rows))
    headers = [row for row in rows[:first_data] if study.could_head(row)]
    if first_data < len(rows) and study.is_header_of_numbers(rows[first_data], headers):
        headers.append(rows[first_data])
        first_data += 1
    if not headers:
        start = study.start_without_header(first_data)
        return Top(None, 0, [], start, start, study.columns(start))
    header = max(headers, key=study.merit_as_header)
    groups = [
        row.cells
        for row in headers
        if row.at < header.at and not row.is_comment and not study.may_be_a_title(row)
    ]
    sparse = (row.at for row in rows[header.at + 1 : first_data] if study.is_sparse_data(row))
    return Top(
        names=study.names_in(header),
        line=lines.head[header.at].number,
        above=groups,
        titles=header.at - len(groups),
        body=header.at + 1,
        columns=study.columns(next(sparse, first_data)),
        lacks_corner=study.is_one_short(header),
    )


class _Row(NamedTuple):
    at: int
    """The position in the file's `head`."""
    cells: list[str]
    """Padded to the table's width."""
    length: int
    is_comment: bool


class _Study:
    """The first rows of a table. Its width and its columns of numbers come from the later ones."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.width = width = _usual_width(lines.head)
        wanted = max(_MIN_ROWS_STUDIED, _MAX_CELLS_STUDIED // width)
        self.rows: list[_Row] = []
        full: list[list[str]] = []
        for at, line in enumerate(lines.head):
            cells = line.cells()
            is_comment = line.is_comment() and not is_missing(cells[0])
            self.rows.append(_Row(at, cells + [""] * (width - len(cells)), len(cells), is_comment))
            if len(cells) >= width and not is_comment:
                full.append(cells[:width])
            if len(full) == wanted:
                break
        self.numbers = _number_columns(full[len(full) // 2 :]) or _number_columns(full)
        if not self.numbers:
            raise _no_numbers(lines, len(full))

    def columns(self, start: int) -> list[tuple[str, ...]]:
        """The cells of the whole rows from `start` on, by column."""
        rows = [row for row in self.rows[start:] if row.length >= self.width and not row.is_comment]
        return (
            list(zip(*(row.cells[: self.width] for row in rows), strict=True)) or [()] * self.width
        )

    def _kinds(self, row: _Row) -> Counter[Kind]:
        return Counter(kind_of(row.cells[column]) for column in self.numbers)

    def is_data(self, row: _Row) -> bool:
        """Whether a row is mostly numbers. A title such as "Samples, 12" is not."""
        if row.is_comment or row.cells[0].casefold() in vocabulary.CLASS_ROWS:
            return False
        kinds = self._kinds(row)
        has_enough = kinds["number"] > max(kinds["text"], min(len(self.numbers) / 2, 3))
        return has_enough and row.length >= self.width - 1

    def is_sparse_data(self, row: _Row) -> bool:
        """Whether a row below the header is data that is mostly missing."""
        has_number = "number" in map(kind_of, row.cells[self.numbers[0] :])
        is_class_row = row.cells[0].casefold() in vocabulary.CLASS_ROWS
        return has_number and not (self._kinds(row)["text"] or is_class_row)

    def could_head(self, row: _Row) -> bool:
        """Whether a row has text above most of the numbers, and is as wide as they are."""
        length = len(trimmed(row.cells))
        if self.is_one_short(row):
            has_text = kind_of(row.cells[length - 1]) == "text"
            return length >= self.numbers[-1] and (has_text or self._is_numbers_above_ids(row))
        if length > self.width + (row.cells[0] == "#") or row.length <= self.numbers[-1]:
            return False
        named = sum(bool(row.cells[column]) for column in self.numbers)
        is_class_row = row.cells[0].casefold() in vocabulary.CLASS_ROWS
        return named >= len(self.numbers) / 2 and (self._kinds(row)["text"] > 0 or is_class_row)

    def _is_numbers_above_ids(self, row: _Row) -> bool:
        return self.numbers[0] > 0 and kind_of(row.cells[0]) == "number"

    def is_one_short(self, row: _Row) -> bool:
        """Whether a row lacks the cell above the ids, as the header of R's `write.table` does."""
        if row.length != self.width - 1 or row.is_comment:
            return False
        # Rows that merely end in a separator are one longer too, but with nothing in that cell.
        last_cells = (other.cells[self.width - 1] for other in self.rows[row.at + 1 :])
        return any(last_cells) or not row.cells[row.length - 1]

    def is_header_of_numbers(self, row: _Row, others: list[_Row]) -> bool:
        """Whether a row of numbers names the samples, as time points and patient numbers do."""
        if any(_names_ids(other.cells[0]) and not other.is_comment for other in others):
            return False
        corner, below = row.cells[0], self.rows[row.at + 1 :]
        if _names_ids(corner) or vocabulary.describes_genes(corner):
            return True
        if others:
            return False
        if self.numbers[0] == 0 and kind_of(corner) == "text":
            return True
        if self.is_one_short(row):
            return self._is_numbers_above_ids(row)
        cells = [row.cells[column] for column in self.numbers if column]
        if not below or len(set(cells)) < len(cells):
            return False
        if not corner and all(other.cells[0] for other in below):
            ids = [other.cells[0] for other in below]
            return self.numbers[0] > 0 or all(map(is_whole, ids + cells))
        is_word = len(corner) > 3 and corner.isalpha() and not corner.isupper()
        if self.numbers[0] > 0 and len(cells) > (2 if is_word else 5) and counts_up(cells):
            return True
        # Distinct whole numbers above fractions; with no ids beside them, only pandas's 0, 1, 2...
        values = [other.cells[column] for other in below for column in self.numbers]
        if len(cells) < 4 or sum(map(is_whole, values)) > len(values) / 4:
            return False
        if self.numbers[0] == 0:
            return [corner, *cells] == [str(number) for number in range(len(self.numbers))]
        return all(map(is_whole, cells))

    def may_be_a_title(self, row: _Row) -> bool:
        """Above a single sample, a title is as wide as R's header."""
        return len(trimmed(row.cells)) == 1 and self.is_one_short(row)

    def merit_as_header(self, row: _Row) -> tuple[bool, ...]:
        """What makes one of several rows of text the header. The first wins a tie."""
        cells = self.names_in(row)
        names = [cells[column] for column in self.numbers]
        return (
            not row.is_comment,
            not self.may_be_a_title(row),
            cells[0].casefold() not in vocabulary.CLASS_ROWS,
            len(set(names)) == len(names),
            all(names[1:]),
            _names_ids(cells[0]),
        )

    def names_in(self, row: _Row) -> list[str]:
        """A name for each column, if this row is the header."""
        if self.is_one_short(row):
            return ["", *row.cells][: self.width]
        cells = row.cells[1:] if row.cells[0] == "#" and row.length > self.width else row.cells
        return [cells[0].removeprefix("#").strip(), *cells[1 : self.width]]

    def start_without_header(self, first_data: int) -> int:
        """Where the data starts. Only comments and titles of one cell may precede it."""
        for row in self.rows[:first_data]:
            length, kinds = len(trimmed(row.cells)), self._kinds(row)
            if row.is_comment or (length == 1 and kind_of(row.cells[0]) == "text"):
                continue
            if not kinds["text"] and (kinds["number"] or row.length >= self.width):
                return row.at
            raise self.lines.fault(
                self.lines.head[row.at].number,
                f"the header has {counted(length, 'name')}, but the rows below have "
                f"{counted(self.width, 'cell')}. Give every column one name, and put quotes "
                "around any that holds the separator.",
            )
        return first_data


def _usual_width(head: list[Line]) -> int:
    """The commonest number of cells in the later lines; in a tie, in all lines."""
    widths = [line.text.count("\t") + 1 for line in head if not line.is_comment()] or [1]
    later, overall = Counter(widths[len(widths) // 2 :]), Counter(widths)
    return max(later, key=lambda width: (later[width], overall[width], width))


def _number_columns(rows: list[list[str]]) -> list[int]:
    return [
        column
        for column, cells in enumerate(zip(*rows, strict=True))
        if holds_numbers(cells) and "number" in map(kind_of, cells)
    ]


def _names_ids(cell: str) -> bool:
    return vocabulary.names_genes(cell) or vocabulary.names_samples(cell)


def _no_numbers(lines: Lines, rows: int) -> DataError:
    if rows <= 1 and lines.separator:
        return DataError(
            f"{lines.name} has no rows of numbers: the table is empty. Export it again."
        )
    last = lines.head[-1]
    advice = ", separated by tabs, commas or semicolons"
    if lines.separator is None:
        advice = f"; if it is on another sheet, choose that with {option_name('sheet')}"
    return lines.fault(
        last.number,
        f'no column holds numbers (the line starts "{last.text[:40].expandtabs(1)}"). A table '
        f"has genes in rows and samples in columns{advice}.",
    )
