"""Finding the header of a table that has no marker, and the columns that hold numbers."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from genesift.errors import DataError, counted, option_name
from genesift.io import vocabulary
from genesift.io.lines import Lines, trimmed
from genesift.io.numbers import is_missing, is_number

# "12%", "<0.1", "(3)" or "-Inf": a column of these is a sample to complain of, not annotation.
_SPOILT_NUMBER = re.compile(r"[<>≤≥~≈(]? ?[+\-−–]?(\d[\d.,]*|[Ii]nf(inity)?) ?[%)*\-]?")
_UNUSUAL_CELL = re.compile(r"\0(?!-?[0-9]++(?:[.,][0-9]++)?\0)([^\0]*)(?=\0)")
_MAX_CELLS_STUDIED, _MIN_ROWS_STUDIED = 2_500, 12


def tally(cells: Sequence[str]) -> tuple[int, list[str]]:
    """How many of the cells are numbers, and those that are text. The rest are missing."""
    unusual = _UNUSUAL_CELL.findall("\0".join(["", *cells, ""]))
    present = [cell for cell in unusual if not is_missing(cell)]
    words = [cell for cell in present if not (is_number(cell) or _SPOILT_NUMBER.fullmatch(cell))]
    return len(cells) - len(unusual) + len(present) - len(words), words


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether a column is one of numbers, though it may have a word for the missing ones."""
    return _outweigh(*tally(cells))


def _outweigh(numbers: int, words: list[str]) -> bool:
    return 3 * numbers >= len(words) or (numbers > 0 and len(set(words)) == 1)


def are_whole(cells: Sequence[str]) -> bool:
    return all(cell.removeprefix("-").isdecimal() for cell in cells)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells count from 0 or 1, as R's and pandas's row and column numbers do."""
    start = int(cells[0] == "1") if cells else 0
    return len(cells) > 1 and all(cell == str(n) for n, cell in enumerate(cells, start))


@dataclass
class Top:
    """The top of a table, taken apart."""

    names: list[str]
    """A name for each column, all empty if the file has no header."""
    line: int
    """The header's line, or 0."""
    above: list[list[str]]
    """Full rows above the header, such as the samples' groups."""
    body: int
    """How many of the file's lines come before the body."""
    columns: list[tuple[str, ...]]
    """The cells of some rows of data, by column."""


def find_top(lines: Lines, missing_words: Collection[str] = ()) -> Top:
    """Tell titles, the header and the first rows apart."""
    study = _Study(lines, missing_words)
    rows, width = study.rows, study.width
    start = next((at for at in range(len(rows)) if study.is_data(at)), len(rows))
    headers = [at for at in range(start) if study.could_head(at)]
    if start < len(rows) and study.is_header_of_numbers(start, headers):
        headers.append(start)
    if not headers:
        start = study.start_without_header(start)
        return Top([""] * width, 0, [], start, study.columns(start))
    header = max(headers, key=study.merit_as_header)
    names, line = study.names_in(header), lines.head[header].number
    columns = study.columns(header + 1)
    # R's header lacks the ids' name. One that has it has lost a sample's.
    is_shifted = study.is_one_short(header) and 1 in study.numbers and not counts_up(columns[0])
    if is_shifted and vocabulary.names_genes(names[1]) and "entrez" not in names[1].lower():
        raise lines.fault(line, "the header lacks a name for one of the columns. Add it.")
    above = [rows[at] for at in headers if at < header and all(study.merit_as_header(at)[:2])]
    return Top(names, line, above, header + 1, columns)


class _Study:
    """The first rows of a table. Its width and its columns of numbers come from the later ones."""

    def __init__(self, lines: Lines, missing_words: Collection[str]) -> None:
        self.lines = lines
        widths = [line.text.count("\t") + 1 for line in lines.head if not line.is_comment()] or [1]
        later, overall = Counter(widths[len(widths) // 2 :]), Counter(widths)
        self.width = width = max(later, key=lambda each: (later[each], overall[each], each))
        self.rows: list[list[str]] = []
        """Padded to the table's width."""
        self.lengths: list[int] = []
        self.comments: set[int] = set()
        self.full: list[int] = []
        codes = {word.lower() for word in missing_words if word}
        for at, line in enumerate(lines.head):
            cells = line.cells()
            cells = ["NA" if cell.lower() in codes else cell for cell in cells] if codes else cells
            self.rows.append(cells + [""] * (width - len(cells)))
            self.lengths.append(len(cells))
            if line.is_comment() and not is_missing(cells[0]):
                self.comments.add(at)
            elif len(cells) >= width:
                self.full.append(at)
            if len(self.full) >= max(_MIN_ROWS_STUDIED, _MAX_CELLS_STUDIED // width):
                break
        self.numbers = self._numeric(self.full[len(self.full) // 2 :]) or self._numeric(self.full)
        if not self.numbers:
            raise _no_numbers(lines, len(self.full))

    def _by_column(self, rows: list[int]) -> list[tuple[str, ...]]:
        return list(zip(*(self.rows[at][: self.width] for at in rows), strict=True))

    def _numeric(self, rows: list[int]) -> list[int]:
        tallies = enumerate(map(tally, self._by_column(rows)))
        return [at for at, (numbers, words) in tallies if numbers and _outweigh(numbers, words)]

    def _tally(self, at: int) -> tuple[int, int]:
        numbers, words = tally([self.rows[at][column] for column in self.numbers])
        return numbers, len(words)

    def _is_class_row(self, at: int) -> bool:
        return self.rows[at][0].lower() in vocabulary.CLASS_ROWS

    def columns(self, start: int) -> list[tuple[str, ...]]:
        """The cells of the whole rows from `start` on, but for leading rows of text."""
        rows = [at for at in self.full if at >= start and not self._is_class_row(at)]
        while rows and (counts := self._tally(rows[0]))[1] and not counts[0]:
            del rows[0]
        return self._by_column(rows) or [()] * self.width

    def is_data(self, at: int) -> bool:
        """Whether a row is mostly numbers. A title such as "Samples, 12" is not."""
        if at in self.comments or self._is_class_row(at) or self.lengths[at] < self.width - 1:
            return False
        numbers, words = self._tally(at)
        return numbers > max(words, min(len(self.numbers) / 2, 3))

    def is_one_short(self, at: int) -> bool:
        """Whether a row lacks the cell above the ids, as the header of R's `write.table` does."""
        if self.lengths[at] != self.width - 1 or at in self.comments:
            return False
        # Rows that merely end in a separator are one longer too, but with nothing in that cell.
        last = self.width - 1
        return any(row[last] for row in self.rows[at + 1 :]) or not self.rows[at][last - 1]

    def names_in(self, at: int) -> list[str]:
        """A name for each column, if this row is the header."""
        row = ["", *self.rows[at]] if self.is_one_short(at) else self.rows[at]
        row = row[1:] if row[0] == "#" and self.lengths[at] > self.width else row
        return [row[0].removeprefix("#").strip(), *row[1 : self.width]]

    def could_head(self, at: int) -> bool:
        """Whether a row has names for most of the columns of numbers, and for no more columns."""
        if len(trimmed(self.rows[at])) > self.width + (self.rows[at][0] == "#"):
            return False
        if self.lengths[at] + self.is_one_short(at) <= self.numbers[-1]:
            return False
        names = self.names_in(at)
        named = [names[column] for column in self.numbers if names[column]]
        is_text = (
            bool(tally(named)[1]) or self._is_class_row(at) or self._lacks_corner_above_ids(at)
        )
        return len(named) >= len(self.numbers) / 2 and is_text

    def _lacks_corner_above_ids(self, at: int) -> bool:
        """Whether a short row starts with a number where the others have their ids."""
        return self.is_one_short(at) and self.numbers[0] > 0 and is_number(self.rows[at][0])

    def is_header_of_numbers(self, at: int, others: list[int]) -> bool:
        """Whether a row of numbers names the samples, as time points and patient numbers do."""
        corner, below = self.rows[at][0], self.rows[at + 1 :]
        if any(_names_ids(self.rows[other][0]) for other in set(others) - self.comments):
            return False
        if _names_ids(corner) or vocabulary.describes_genes(corner):
            return True
        if others or self.is_one_short(at):
            return not others and self._lacks_corner_above_ids(at)
        has_ids = self.numbers[0] > 0
        if not has_ids and tally([corner])[1]:
            return True
        cells = [self.rows[at][column] for column in self.numbers if column]
        if not below or len(set(cells)) < len(cells):
            return False
        if not corner and all(row[0] for row in below):
            return has_ids or are_whole([row[0] for row in below] + cells)
        is_word = len(corner) > 3 and corner.isalpha() and not corner.isupper()
        if has_ids and len(cells) > (2 if is_word else 5) and counts_up(cells):
            return True
        # Distinct whole numbers above fractions; with no ids beside them, only pandas's 0, 1, 2...
        whole = [row[column].isdecimal() for row in below for column in self.numbers]
        is_numbering = are_whole(cells) if has_ids else counts_up([corner, *cells])
        return len(cells) > 3 and is_numbering and sum(whole) <= len(whole) / 4

    def merit_as_header(self, at: int) -> tuple[bool, ...]:
        """What makes one of several rows of text the header. The first wins a tie."""
        cells = self.names_in(at)
        names = [cells[column] for column in self.numbers]
        return (
            at not in self.comments,
            len(trimmed(self.rows[at])) > 1,  # or it may be a title
            not self._is_class_row(at),
            len(set(names)) == len(names),
            all(names[1:]),
            _names_ids(cells[0]),
        )

    def start_without_header(self, first_data: int) -> int:
        """Where the data starts. Only comments and titles of one cell may precede it."""
        for at, row in enumerate(self.rows[:first_data]):
            length, (numbers, words) = len(trimmed(row)), self._tally(at)
            if at in self.comments or (length == 1 and tally(row[:1])[1]):
                continue
            if not words and (numbers or self.lengths[at] >= self.width):
                return at
            raise self.lines.fault(
                self.lines.head[at].number,
                f"the header has {counted(length, 'name')}, but the rows below have "
                f"{counted(self.width, 'cell')}. Give every column one name, and put quotes "
                "around any that holds the separator.",
            )
        return first_data


def _names_ids(cell: str) -> bool:
    return vocabulary.names_genes(cell) or vocabulary.names_samples(cell)


def _no_numbers(lines: Lines, rows: int) -> DataError:
    advice = ", separated by tabs, commas or semicolons"
    if lines.format == "Excel":
        advice = f"; if it is on another sheet, choose that with {option_name('sheet')}"
    elif rows <= 1:
        return DataError(f"{lines.name} has no rows of numbers: it is empty. Export it again.")
    last = lines.head[-1]
    return lines.fault(
        last.number,
        f'no column holds numbers (the line starts "{last.text[:40].expandtabs(1)}"). A table '
        f"has genes in rows and samples in columns{advice}.",
    )
