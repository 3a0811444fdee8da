"""A delimited text file or a worksheet, as numbered lines of tab-separated cells.

Separators, quotes and empty rows end here, so every table and label format sees one dialect.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, TextIO

from genesift.errors import DataError, LimitError
from genesift.io.numbers import is_number
from genesift.io.text import FilePath, as_utf8, not_text, open_bytes, open_measured
from genesift.io.tsv import original_text

MOST_LINES = 5_000_000
LONGEST_LINE = 50_000_000
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
QUOTED_TAB = "\x1f"
"""Stands for a tab inside a cell."""

_WORKBOOK_SIGNS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_CHARACTERS = 200, 30, 300_000
_MOST_LINES_IN_A_CELL = 20
_QUOTED = re.compile(r'"[^"]*"')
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
    path: FilePath, sheet: str | int | None = None, *, of_numbers: bool, sheet_option: str = "sheet"
) -> Iterator[Lines]:
    """Open text or a workbook. `of_numbers` says that the separator should lay numbers bare."""
    with open_bytes(path) as file:
        is_workbook = file.read(4) in _WORKBOOK_SIGNS
    if is_workbook:
        from genesift.io.workbook import sheet_rows

        rows = sheet_rows(path, sheet, sheet_option)
        filled = (Line(number, text) for number, text in rows if _HAS_CONTENT(text))
        yield Lines(str(path), _head(filled, path), filled, None)
        return
    with open_measured(path) as (file, share_read):
        raw = _raw_lines(as_utf8(file), path)
        first = _head(raw, path)
        separator = _separator([line.text for line in first], of_numbers)
        lines = _tabbed(chain(first, raw), separator)
        yield Lines(str(path), _head(lines, path), lines, separator, share_read)


def _head(lines: Iterator[Line], path: FilePath) -> list[Line]:
    head, size = [], 0
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        size += len(line.text)
        if size > (_HEAD_CHARACTERS if len(head) >= _FEWEST_HEAD_LINES else LONGEST_LINE):
            break
    if not head:
        raise DataError(f"{path} is empty. Export or download it again.")
    return head


def _raw_lines(file: TextIO, path: FilePath) -> Iterator[Line]:
    for number in range(1, MOST_LINES + 2):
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
        if _HAS_CONTENT(text):
            yield Line(number, text.removesuffix("\n"))
    raise LimitError(f"{path} is past the limit of {MOST_LINES:,} lines. Use fewer rows.")


def _separator(texts: list[str], of_numbers: bool) -> str:
    """The separator, judged on the last lines given, which are past any title."""
    if texts[0].startswith(("^", "!")):  # GEO's metadata can fill all of these lines
        return "\t"
    texts = ([text for text in texts if not text.startswith("#")] or texts)[-20:]
    if of_numbers:
        bared = {separator: _digits_bared(texts, separator) for separator in SEPARATORS}
        # Bare numbers that were typed or aligned may have any mix of tabs and spaces between them.
        if bared["\t"] and bared[" "] > bared["\t"] and all(map(is_number, texts[-1].split())):
            return " "
        if bared["\t"]:
            return "\t"
        if any(bared.values()):
            return max(bared, key=bared.__getitem__)
    unquoted = [_QUOTED.sub("x", text) for text in texts]
    agreeing = {}
    for separator in SEPARATORS:
        counts = Counter(text.count(separator) for text in unquoted if separator in text)
        if counts.total() >= len(texts) / 2 and not (separator == " " and agreeing):
            agreeing[separator] = max(counts.values())
    return "\t" if "\t" in agreeing or not agreeing else max(agreeing, key=agreeing.__getitem__)


def _digits_bared(texts: list[str], separator: str) -> int:
    """How many characters this separator leaves in cells that are numbers, on lines of a width."""
    if sum(separator in text for text in texts) < len(texts) / 2:
        return 0
    by_width: Counter[int] = Counter()
    for text in texts:
        cells = _with_tabs(text, separator).split("\t")
        stride = len(cells) // 100 + 1
        by_width[len(cells)] += stride * sum(len(c) for c in cells[::stride] if is_number(c))
    return max((digits for width, digits in by_width.items() if width > 1), default=0)


def _tabbed(raw: Iterator[Line], separator: str) -> Iterator[Line]:
    waiting: list[Line] = []
    while line := (waiting.pop(0) if waiting else next(raw, None)):
        if '"' not in line.text and separator == "\t":
            yield line
            continue
        text = line.text
        if text.count('"') % 2:
            waiting += islice(raw, _MOST_LINES_IN_A_CELL - len(waiting))
            text = _whole_record(text, waiting, separator)
        yield Line(line.number, _with_tabs(text, separator))


def _whole_record(text: str, following: list[Line], separator: str) -> str:
    """`text`, with those `following` lines (taken off the list) that a quoted cell runs into."""
    record = text
    for count, line in enumerate(following, 1):
        record += "\n" + line.text
        if line.text.count('"') % 2:
            cells = _quoted_cells(record, separator)
            # Two stray quotes would pass for one cell, but it would hold a whole row's separators.
            if cells and all(c.count(separator) < len(cells) - 1 for c in cells if "\n" in c):
                del following[:count]
                return record
            break
    return text


def _with_tabs(text: str, separator: str) -> str:
    if separator == " ":
        text = text.replace("\t", " ").strip()
    # Quotes mostly end with the ids, and the numbers after them need no parsing.
    end = text.find(separator, text.rindex('"')) if '"' in text else 0
    quoted, plain = (text, "") if end < 0 else (text[:end], text[end:])
    if quoted:
        cells = _quoted_cells(quoted, separator) or map(_unquoted, quoted.split(separator))
        quoted = joined(cells)
    if separator == " " and "  " in plain:
        plain = re.sub(" {2,}", " ", plain)
    elif separator != "\t":
        plain = plain.replace("\t", QUOTED_TAB)
    return quoted + plain.replace(separator, "\t")


def joined(cells: Iterable[str]) -> str:
    """The text of a `Line` with these cells."""
    return "\t".join([cell.replace("\t", QUOTED_TAB) for cell in cells])


def _quoted_cells(text: str, separator: str) -> list[str] | None:
    """The cells by the rules of CSV, or None if the quotes break them."""
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell
