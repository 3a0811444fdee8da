"""Reading the rows of any layout into one block of numbers.

The kernel parses the regular rows. The few others come back as text: comments, rows about the
samples, rows with unusual numbers, and faults.
"""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from genesift._core.delimited import Rows, parse_rows
from genesift._runtime.memory import TABLE_COPIES, memory_limit, require_memory, require_table
from genesift._runtime.threads import make_runner
from genesift.errors import DataError, counted
from genesift.io import vocabulary
from genesift.io.lines import Line, Lines, cleaned, trimmed
from genesift.io.numbers import MISSING_WORDS, BadCellError, NumberParser
from genesift.io.table.header import tally
from genesift.io.table.model import Layout, TableOptions
from genesift.matrix import Floats

_FIRST_CELLS, _MIN_FIRST_ROWS = 2000, 8
_BYTES_BEFORE_FORECAST = 16_000_000
_BYTES_PER_TEXT = 80
_MAX_BLOCKS = 16
_TITLES = (vocabulary.describes_genes, vocabulary.names_samples, vocabulary.names_a_class)


@dataclass
class Body:
    """The rows of a table."""

    values: Floats
    """Rows × columns of numbers, in C order."""
    texts: dict[int, list[str]]
    """The cells of the columns of text."""
    line_numbers: list[int] = field(default_factory=list)
    has_missing_words: bool = False
    """Whether any value is missing by a word, and not by an empty cell."""


def read_body(lines: Lines, layout: Layout, options: TableOptions) -> Body:
    """Read from the cursor on. Rows of text about the samples go to `layout.column_facts`."""
    if not layout.numbers:
        raise lines.fault(
            layout.header_line or 1, "no column holds a sample's values. Check the header."
        )
    reader = _Reader(lines, layout, options)
    body = reader.read()
    rows = len(body.values)
    if layout.declared_rows and layout.declared_rows[1] != rows:
        number, declared = layout.declared_rows
        raise lines.fault(
            number,
            f"the file declares {counted(declared, 'row')}, but holds {rows:,}. If it is cut "
            "short, download it again; if you edited it, correct this line.",
        )
    if not rows:
        raise DataError(
            f"{lines.name} has a header but no rows of genes: the table is empty. {layout.if_empty}"
        )
    return body


def lacks_marker(lines: Lines, marker: str) -> DataError:
    """The error for a file that ends before a line that its format demands."""
    return DataError(
        f"{lines.name} is cut short: the table has no {marker.rpartition('_')[2]} marker "
        f"({marker}). Download it again."
    )


class _Reader:
    def __init__(self, lines: Lines, layout: Layout, options: TableOptions) -> None:
        self.lines, self.layout, self.runner = lines, layout, make_runner(options.threads)
        self.parser = NumberParser(lines.separator, options.missing_words)
        self.described = vocabulary.CLASS_ROWS | options.described_by()
        kinds = dict.fromkeys(layout.unread, "-") | dict.fromkeys(layout.numbers, "n")
        self.kinds = "".join(kinds.get(at, "t") for at in range(len(layout.header)))
        width = len(layout.numbers)
        room = np.empty((max(_FIRST_CELLS // width, _MIN_FIRST_ROWS), width))
        self.body = Body(room, {at: [] for at, kind in enumerate(self.kinds) if kind == "t"})
        self.has_ended = False

    def read(self) -> Body:
        lines, body, text_size = self.lines, self.body, 0
        while not self.has_ended:
            count = len(body.line_numbers)
            rows = self._parsed(body.values[count:])
            is_full, lines.at = count + len(rows.lines) == len(body.values), rows.end
            text_size += self._keep(rows, body.values[count:])
            if lines.is_last and not is_full:
                break
            self._make_room(text_size, is_full=is_full)
            if not is_full:
                lines.read_more(min(self.runner.threads, _MAX_BLOCKS))
        if self.layout.end_marker and not self.has_ended:
            raise lacks_marker(lines, self.layout.end_marker)
        body.values = body.values[: len(body.line_numbers)]
        self._require_table(len(body.values))
        return body

    def _parsed(self, values: Floats) -> Rows:
        """The next rows. They are parsed again if they are the first to show the decimal mark."""
        lines, parser = self.lines, self.parser
        mark, missing = parser.decimal, [*parser.missing, *MISSING_WORDS]
        text = (lines.block, lines.at, ord(lines.separator), lines.is_last)
        code = ord(mark) if mark else None
        rows = parse_rows(*text, self.kinds, code, missing, values, self.runner)
        if mark is None:
            studied = rows.irregular[: max(_FIRST_CELLS // len(self.kinds), _MIN_FIRST_ROWS)]
            cells = (
                zip(self.kinds, text.split("\t", len(self.kinds)), strict=False)
                for _, text in studied
            )
            numbers = [cell for row in cells for kind, cell in row if kind == "n"]
            if numbers:
                parser.learn([*numbers, self._greatest(rows, values)])
        return rows if mark == parser.decimal else self._parsed(values)

    def _greatest(self, rows: Rows, values: Floats) -> str:
        """The greatest number of the regular rows so far, which have no decimal mark."""
        regular = np.delete(values[: len(rows.lines)], [row for row, _ in rows.irregular], axis=0)
        earlier = self.body.values[: len(self.body.line_numbers)]
        return f"{max(np.nanmax(each, initial=0) for each in (regular, earlier)):.0f}"

    def _keep(self, rows: Rows, values: Floats) -> int:
        """Add the rows to the body, and return the memory that their text takes."""
        body, texts, step = self.body, cleaned(rows.texts), len(self.body.texts)
        body.has_missing_words |= rows.missing_words > 0
        is_kept, has_data = np.ones(len(rows.lines), dtype=bool), bool(body.line_numbers)
        for count, (row, text) in enumerate(rows.irregular):
            line = self.lines.line(rows.lines[row], text)
            has_data = has_data or row > count
            cells = self._data_in(line, is_first=not has_data, is_last=row == len(rows.lines) - 1)
            if self.has_ended:
                is_kept[row:] = False
                break
            if is_data := cells is not None:
                values[row] = self._numbers(line, cells)
                texts[row * step : (row + 1) * step] = [cells[at] for at in body.texts]
            is_kept[row], has_data = is_data, has_data or is_data
        numbers, columns = rows.lines, [texts[at::step] for at in range(step)]
        if not is_kept.all():
            values[: is_kept.sum()] = values[: len(is_kept)][is_kept]
            numbers = list(compress(numbers, is_kept))
            columns = [list(compress(cells, is_kept)) for cells in columns]
        body.line_numbers += numbers
        for column, cells_found in zip(body.texts.values(), columns, strict=True):
            column += cells_found
        return len("".join(texts)) + _BYTES_PER_TEXT * len(texts)

    def _data_in(self, line: Line, *, is_first: bool, is_last: bool) -> list[str] | None:
        """An irregular row's cells, as many as the header's, or None if it holds no data."""
        layout, cells = self.layout, line.cells()
        if layout.end_marker:
            self.has_ended = cells[0].lower() == layout.end_marker
            if self.has_ended or (
                is_last and self.lines.is_last and self.lines.at[0] == len(self.lines.block)
            ):
                return None
        # A gene can be called "#N/A", but then its line is as long as the others.
        if line.is_comment() and len(trimmed(cells)) < max(len(layout.header) // 2, 2):
            return None
        cells = self._fitted(line, cells)
        if not layout.is_plain or layout.samples_in_rows:
            return cells
        name = next(filter(None, (cells[at] for at in (*layout.ids, *self.body.texts))), "")
        facts = [cells[at] for at in layout.numbers]
        numbers, words = tally([cell for cell in facts if cell.lower() not in self.parser.missing])
        is_title = not name or name == "AID" or any(test(name) for test in _TITLES)
        is_leading = (
            is_first and words and not numbers and (is_title or len(set(words)) < len(words))
        )
        if is_leading or name.lower() in self.described:
            layout.column_facts[name or f"row {line.number}"] = facts
            return None
        return cells

    def _fitted(self, line: Line, cells: list[str]) -> list[str]:
        """A row whose only fault is in its empty cells at the end, with the header's width."""
        layout, width = self.layout, len(self.layout.header)
        shortest = layout.shortest_row or max(len(trimmed(layout.header)), layout.numbers[-1] + 1)
        if not layout.shortest_row and len(cells) == shortest and not cells[-1]:
            shortest = width  # it ends in a separator as the others do, and so has lost a cell
        if len(cells) >= shortest and not any(cells[width:]):
            return (cells + [""] * width)[:width]
        if len(cells) < shortest:
            remedy = "If the file is cut short, get it again; if not, give NA for missing values."
        else:
            remedy = "Put quotes around any text that holds the separator."
        raise self.lines.fault(
            line.number,
            f'the row "{cells[0][:40]}" has {counted(len(cells), "cell")}, where the '
            f"table has {counted(shortest, 'column')}. {remedy}",
        )

    def _numbers(self, line: Line, cells: list[str]) -> list[float]:
        cells = [cells[at] for at in self.layout.numbers]
        try:
            numbers = self.parser.parse(cells)
        except BadCellError as bad:
            column = self.layout.numbers[bad.position]
            raise DataError(
                f"{self.lines.place(line.number)}, column {column + 1} "
                f'("{self.layout.header[column]}"): {bad.problem}'
            ) from None
        self.body.has_missing_words |= int(np.isnan(numbers).sum()) > cells.count("")
        return numbers

    def _make_room(self, text_size: int, *, is_full: bool) -> None:
        """Refuse a table that will not fit, and make room for all the rows that are expected."""
        lines, body = self.lines, self.body
        count, growth = len(body.line_numbers), 1 / lines.share_done()
        is_sure = lines.is_last or lines.bytes_read >= _BYTES_BEFORE_FORECAST
        sure_growth = growth if is_sure else 1
        self._require_table(int(count * sure_growth))
        remedy = "Remove the columns of text that you do not need."
        require_memory(2 * text_size * sure_growth, f"The text in {lines.name}", remedy)
        if is_full:
            # Pages that are never written take no memory, so a generous forecast costs nothing.
            most = memory_limit() // (8 * TABLE_COPIES * body.values.shape[1])
            rows = max(min(int(1.3 * count * growth), most), 5 * len(body.values) // 4)
            values = np.empty((rows, body.values.shape[1]))
            values[:count] = body.values[:count]
            body.values = values

    def _require_table(self, rows: int) -> None:
        shape = (rows, len(self.layout.numbers))
        require_table(*(shape[::-1] if self.layout.samples_in_rows else shape), self.lines.name)
