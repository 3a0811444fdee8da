"""A delimited text file or a worksheet, as numbered lines of tab-separated cells.

Separators, quotes and empty rows end here, so every table and label format sees one dialect.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, TextIO

from genesift._runtime.memory import require_memory
from genesift.errors import DataError, LimitError
from genesift.io.separator import SEPARATORS, find_separator, quoted_cells, with_tabs
from genesift.io.text import QUOTED_TAB, FilePath, as_utf8, not_text, open_bytes, open_measured
from genesift.io.tsv import original_text

MAX_LINES = 5_000_000
LONGEST_LINE = 50_000_000
MAX_COLUMNS = 1_000_000
MAX_HELD_LINES, MAX_HELD_CELLS = 1_000_000, 10_000_000
"""Of text that is kept whole: labels, lists and the metadata above a table."""

_WORKBOOK_SIGNS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD_LINES, _MIN_HEAD_LINES, _HEAD_CHARACTERS = 200, 30, 300_000
_MAX_LINES_IN_A_CELL = 20
_BYTES_PER_CHARACTER, _BYTES_PER_CELL = 4, 160
_HAS_CONTENT = re.compile(r'[^\s,;|"]').search


class Line(NamedTuple):
    """A line that is not empty, and its number in the file."""

    number: int
    text: str

    def cells(self) -> list[str]:
        """The cells, each as its author meant it."""
        return [clean(cell) for cell in self.text.split("\t")]

    def is_comment(self) -> bool:
        return self.text.lstrip().startswith(("#", "!", "```"))


def clean(cell: str) -> str:
    """A cell without stray spaces or a formula escape, and with its accents composed."""
    cell = cell.strip()
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace(QUOTED_TAB, "\t")
    return original_text(cell) if cell[:1] == "'" else cell


def trimmed(cells: list[str]) -> list[str]:
    """The cells without the empty ones at their end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


@dataclass
class Lines:
    """The lines of a file. `head` can be studied freely; the whole can be iterated once."""

    name: str
    head: list[Line]
    rest: Iterator[Line]
    separator: str | None
    """None for a worksheet."""
    share_read: Callable[[], float] = lambda: 1.0

    def __iter__(self) -> Iterator[Line]:
        return chain(self.head, self.rest)

    def place(self, number: int) -> str:
        """`expr.tsv line 9`."""
        return f"{self.name} {'line' if self.separator else 'row'} {number}"

    def fault(self, number: int, problem: str) -> DataError:
        """The error for a problem on this line."""
        return DataError(f"{self.place(number)}: {problem}")


@contextmanager
def open_lines(
    path: FilePath,
    sheet: str | int | None = None,
    *,
    sheet_option: str = "sheet",
    separators: Iterable[str] = SEPARATORS,
) -> Iterator[Lines]:
    """Open a workbook, or text whose cells are parted by one of `separators`."""
    with open_bytes(path) as file:
        is_workbook = file.read(4) in _WORKBOOK_SIGNS
    if is_workbook:
        from genesift.io.workbook import sheet_rows

        rows = sheet_rows(path, sheet, sheet_option)
        filled = (Line(number, text) for number, text in rows if _HAS_CONTENT(text))
        yield Lines(str(path), _head(filled, path), filled, None)
        return
    with open_measured(path) as (file, share_read):
        raw = raw_lines(as_utf8(file), path)
        first = _head(raw, path)
        separator = find_separator([line.text for line in first], separators)
        lines = _tabbed(chain(first, raw), separator)
        yield Lines(str(path), _head(lines, path), lines, separator, share_read)


def _head(lines: Iterator[Line], path: FilePath) -> list[Line]:
    head, size = [], 0
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        size += len(line.text)
        if size > (_HEAD_CHARACTERS if len(head) >= _MIN_HEAD_LINES else LONGEST_LINE):
            break
    if not head:
        raise DataError(f"{path} is empty. Export or download it again.")
    return head


def held(lines: Iterable[Line], path: FilePath) -> list[Line]:
    """All of these lines, unless they are too many to take apart into cells."""
    kept: list[Line] = []
    cells = size = checked = 0
    for line in lines:
        kept.append(line)
        cells += max(line.text.count("\t"), line.text.count(" ") // 4) + 1
        size += len(line.text)
        if len(kept) > MAX_HELD_LINES or cells > MAX_HELD_CELLS:
            raise LimitError(
                f"{path} is past the limit of {MAX_HELD_LINES:,} lines or {MAX_HELD_CELLS:,} "
                "cells for labels, lists and headers. Check that this is the right file."
            )
        needed = _BYTES_PER_CHARACTER * size + _BYTES_PER_CELL * cells
        if needed > checked + 10**7:
            require_memory(checked := needed, f"Reading {path}", "Check that it is the right file.")
    return kept


def raw_lines(file: TextIO, path: FilePath) -> Iterator[Line]:
    """The lines that are not empty, as they are in the file, up to the limits."""
    for number in range(1, MAX_LINES + 2):
        text = file.readline(LONGEST_LINE)
        if not text:
            return
        if "\0" in text:
            if number == 1:
                raise not_text(path)
            raise DataError(f"{path} line {number} holds a NUL character. Export the file again.")
        if len(text) == LONGEST_LINE:
            raise LimitError(
                f"{path} line {number} is past the limit of {LONGEST_LINE:,} characters. "
                "Check that this is the right file."
            )
        if len(text) > MAX_COLUMNS and max(map(text.count, SEPARATORS)) >= MAX_COLUMNS:
            raise LimitError(
                f"{path} line {number} is past the limit of {MAX_COLUMNS:,} cells. If it holds "
                "a sample's values, save the table with genes in rows."
            )
        if _HAS_CONTENT(text):
            yield Line(number, text.removesuffix("\n"))
    raise LimitError(f"{path} is past the limit of {MAX_LINES:,} lines. Use fewer rows.")


def _tabbed(raw: Iterator[Line], separator: str) -> Iterator[Line]:
    waiting: list[Line] = []
    while line := (waiting.pop(0) if waiting else next(raw, None)):
        if '"' not in line.text and separator == "\t":
            yield line
            continue
        text = line.text
        if text.count('"') % 2:
            waiting += islice(raw, _MAX_LINES_IN_A_CELL - len(waiting))
            text = _whole_record(text, waiting, separator)
        yield Line(line.number, with_tabs(text, separator))


def _whole_record(text: str, following: list[Line], separator: str) -> str:
    """`text`, with those `following` lines (taken off the list) that a quoted cell runs into."""
    record = text
    for count, line in enumerate(following, 1):
        record += "\n" + line.text
        if line.text.count('"') % 2:
            cells = quoted_cells(record, separator)
            # Two stray quotes would pass for one cell, but it would hold a whole row's separators.
            if cells and all(c.count(separator) < len(cells) - 1 for c in cells if "\n" in c):
                del following[:count]
                return record
            break
    return text
