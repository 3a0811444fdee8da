"""A delimited text file, worksheet or Parquet file, as numbered lines of tab-separated cells.

Separators, quotes and empty rows end here, so every table and label format sees one dialect.
"""

import codecs
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, NamedTuple, TextIO

from genesift._core.delimited import split_lines
from genesift._runtime.memory import require_memory
from genesift.errors import DataError, LimitError
from genesift.io.numbers import is_number
from genesift.io.parquet import parquet_text
from genesift.io.text import FilePath, first_bytes, open_measured
from genesift.io.tsv import original_text
from genesift.io.workbook import sheet_text

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
MAX_LINES, LONGEST_LINE, MAX_COLUMNS = 5_000_000, 50_000_000, 1_000_000
MAX_HELD_LINES, MAX_HELD_CELLS = 1_000_000, 10_000_000
"""Of text that is kept whole: labels, lists and the metadata above a table."""

_BLOCK_BYTES, _HEAD_BYTES = 1 << 21, 1 << 17
_HEAD_LINES, _LINES_JUDGED = 200, 30
_BYTES_PER_CHARACTER, _BYTES_PER_CELL = 4, 160
_QUOTED_TAB = "\x1f"
_QUOTED, _PADDING = re.compile(r'"[^"]*"'), re.compile(r" ([,;|]) ?|([,;|]) ")


class Line(NamedTuple):
    """A line that is not empty, and its number in the file."""

    number: int
    text: str

    def cells(self) -> list[str]:
        """The cells, each as its author meant it."""
        return cleaned(self.text.split("\t"))

    def is_comment(self) -> bool:
        return self.text.startswith(("#", "!", "```"))


def clean(cell: str) -> str:
    """A cell without stray spaces or a formula escape, and with its accents composed."""
    cell = unicodedata.normalize("NFC", cell.strip())
    return original_text(cell.replace("\xa0", " ").replace(_QUOTED_TAB, "\t"))


def cleaned(cells: list[str]) -> list[str]:
    """`clean` of cells that are already trimmed, at little cost if none needs it."""
    text = "".join(cells)
    is_plain = text.isascii() and "'" not in text and _QUOTED_TAB not in text
    return cells if is_plain else list(map(clean, cells))


def trimmed(cells: list[str]) -> list[str]:
    """The cells without the empty ones at their end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


class Lines:
    """A cursor over a file's lines. Iterating moves it; `head` holds the first lines for study.

    `block` is the text in hand, and `at` the offset in it and the line number of the cursor.
    """

    def __init__(
        self,
        name: str,
        file: BinaryIO,
        separators: Collection[str],
        *,
        format: str | None = None,
        share_read: Callable[[], float] | None = None,
    ) -> None:
        self.name, self._file, self._share_read = name, file, share_read
        self.block, self.at, self.is_last, self.bytes_read = b"", (0, 1), False, 0
        texts: list[bytes] = []
        while len(texts) <= _LINES_JUDGED and not self.is_last and self.bytes_read < LONGEST_LINE:
            self.read_more()
            texts = _first_lines(self.block)
        whole = texts if self.is_last else texts[:-1] or texts
        self.separator = "\t" if format else _separator(whole, separators)
        self.format = format or f"{SEPARATORS[self.separator]}-separated text"
        count = max(_HEAD_BYTES * len(texts) // max(sum(map(len, texts)), 1), _LINES_JUDGED)
        self.head = [line for line, _ in self._split(min(count, _HEAD_LINES))[0]]
        if not self.head:
            self.read_more()  # refuses a line that has no end
            raise DataError(f"{name} is empty. Export or download it again.")

    def __iter__(self) -> Iterator[Line]:
        most = 2  # A table wants only its header from here.
        while True:
            lines, end = self._split(most)
            most = min(2 * most, _HEAD_LINES)
            for line, self.at in lines:
                yield line
            self.at = end
            if self.is_last and not lines:
                return
            if not lines:
                self.read_more()

    def _split(self, most: int) -> tuple[list[tuple[Line, tuple[int, int]]], tuple[int, int]]:
        found, end = split_lines(self.block, self.at, ord(self.separator), self.is_last, most)
        return [(self.line(number, text), after) for number, text, after in found], end

    def line(self, number: int, text: str) -> Line:
        """A line, unless it has too many cells to take apart."""
        if len(text) > MAX_COLUMNS and text.count("\t") >= MAX_COLUMNS:
            raise _past_limit(self.place(number), f"{MAX_COLUMNS:,} cells")
        return Line(number, text)

    def read_more(self, blocks: int = 1) -> None:
        """Drop the text before the cursor, and add more."""
        rest, number = self.block[self.at[0] :], self.at[1]
        if len(rest) >= LONGEST_LINE:
            raise _past_limit(self.place(number), f"{LONGEST_LINE:,} characters")
        if number > MAX_LINES:
            raise _past_limit(self.name, f"{MAX_LINES:,} lines")
        more = self._file.read(size := max(blocks * _BLOCK_BYTES, len(rest)))
        self.block = rest + more if self.bytes_read else more.removeprefix(codecs.BOM_UTF8)
        self.at, self.is_last = (0, number), len(more) < size
        self.bytes_read += len(more)
        if (nul := self.block.find(0)) >= 0:
            number += self.block.count(b"\n", 0, nul)
            if number <= 2:
                raise UnicodeError
            self.block[:nul].decode()
            raise DataError(f"{self.place(number)} holds a NUL character. Export the file again.")

    def share_done(self) -> float:
        """How much of the file lies before the cursor, as far as can be told."""
        share = self._share_read() if self._share_read else 1.0
        return max(share * (1 - (len(self.block) - self.at[0]) / self.bytes_read), 1e-9)

    def place(self, number: int) -> str:
        """`expr.tsv line 9`."""
        return f"{self.name} {'line' if self._share_read else 'row'} {number}"

    def fault(self, number: int, problem: str) -> DataError:
        """The error for a problem on this line."""
        return DataError(f"{self.place(number)}: {problem}")


def _past_limit(where: str, limit: str) -> LimitError:
    return LimitError(f"{where} is past the limit of {limit}. Check that this is the right file.")


def _first_lines(block: bytes) -> list[bytes]:
    """The filled lines in a little of the block, or in more of it if they are few."""
    for part in (block[:_HEAD_BYTES], block):
        lines = part.split(b"\n" if b"\n" in part else b"\r")
        if len(lines := list(islice(filter(bytes.strip, lines), _HEAD_LINES))) > _LINES_JUDGED:
            break
    return lines


def _separator(lines: list[bytes], among: Collection[str]) -> str:
    """The separator on whose number most lines agree. The earlier of `among` wins a tie."""
    lines = [line for line in lines if not line.startswith(b"#")] or lines or [b""]
    if lines[0].startswith((b"^", b"!")) and not lines[0].strip(b"\r").endswith((b",", b";")):
        return "\t"  # GEO's metadata can fill all of these lines
    judged = lines[:_LINES_JUDGED] + lines[_LINES_JUDGED:][-_LINES_JUDGED:]
    texts = [line.decode(errors="replace") for line in judged]
    if sum("\t" in text for text in texts[len(texts) // 2 :]) > len(texts) / 4:
        # Text holds no tabs, but typed numbers may have any mix of tabs and spaces between them.
        words = texts[-1].split()
        is_mixed = all(map(is_number, words)) and not all(
            is_number(cell) for cell in texts[-1].split("\t") if cell.strip()
        )
        return " " if is_mixed else "\t"
    texts = [_QUOTED.sub("x", text).strip() for text in texts]
    texts = [
        _PADDING.sub(r"\1\2", " ".join(text.split())) if " " in text else text for text in texts
    ]

    def agreement(separator: str) -> int:
        """A point for each line that has it, and another if that has the usual number."""
        widths = Counter(filter(None, (text.count(separator) for text in texts)))
        return widths.total() + max(widths.values(), default=0)

    # Text is full of spaces, so they yield to any separator that every line has.
    if any(all(each in text for text in texts) for each in among if each != " "):
        among = [each for each in among if each != " "]
    return max(among, key=agreement)


@contextmanager
def open_lines(
    path: FilePath,
    sheet: str | int | None = None,
    *,
    sheet_option: str = "sheet",
    separators: Collection[str] = SEPARATORS,
) -> Iterator[Lines]:
    """Open a workbook, a Parquet file, or text whose cells are parted by one of `separators`."""
    start = first_bytes(path, 4)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield Lines(
            str(path), io.BytesIO(sheet_text(path, sheet, sheet_option)), "", format="Excel"
        )
    elif start == b"PAR1":
        yield Lines(str(path), io.BytesIO(parquet_text(path)), "", format="Parquet")
    else:
        with open_measured(path) as (file, share_read):
            yield Lines(str(path), file, separators, share_read=share_read)


def raw_lines(file: TextIO, path: FilePath) -> Iterator[Line]:
    """The lines as they are in the file, for a format with no cells or quotes."""
    for number, text in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
        if len(text) == LONGEST_LINE or number > MAX_LINES:
            raise _past_limit(str(path), f"{MAX_LINES:,} lines of {LONGEST_LINE:,} characters")
        if "\0" in text:
            raise UnicodeError
        yield Line(number, text.removesuffix("\n"))


def held(lines: Iterable[Line], path: FilePath) -> list[Line]:
    """All of these lines, unless they are too many to take apart into cells."""
    kept: list[Line] = []
    cells = size = checked = 0
    for line in lines:
        kept.append(line)
        cells += max(line.text.count("\t"), line.text.count(" ") // 4) + 1
        size += len(line.text)
        if len(kept) > MAX_HELD_LINES or cells > MAX_HELD_CELLS:
            limit = f"{MAX_HELD_LINES:,} lines or {MAX_HELD_CELLS:,} cells"
            raise _past_limit(str(path), f"{limit} for labels, lists and headers")
        needed = _BYTES_PER_CHARACTER * size + _BYTES_PER_CELL * cells
        if needed > checked + 10**7:
            require_memory(checked := needed, f"Reading {path}", "Check that it is the right file.")
    return kept
