"""Reading the rows of any layout into one block of numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from genesift._runtime.memory import require_memory, require_table
from genesift.errors import DataError, counted, listed
from genesift.io import vocabulary
from genesift.io.lines import Line, Lines, clean
from genesift.io.numbers import BadCellError, NumberParser, is_number
from genesift.io.table.header import kind_of
from genesift.io.table.model import Layout
from genesift.matrix import Floats

_BLOCK_CHARACTERS = 1 << 22
_BLOCKS_BEFORE_FORECAST = 4
_BYTES_PER_TEXT = 80
_OTHER_ROWS = (
    vocabulary.CLASS_ROWS
    | vocabulary.SUMMARY_ROWS
    | {r.lower() for r in vocabulary.ARRAY_WEIGHT_ROWS}
)


@dataclass
class Body:
    """The rows of a table."""

    values: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Rows × columns of numbers, in C order."""
    line_numbers: list[int] = field(default_factory=list)
    texts: dict[int, list[str]] = field(default_factory=dict)
    """The cells of the columns that hold no numbers, as in the file."""
    other_rows: list[str] = field(default_factory=list)
    """The names of the rows that were not data."""


def read_body(lines: Lines, layout: Layout, label_row: str | None) -> Body:
    """Read the rows. Those that annotate the samples go to `layout.column_facts`."""
    if not layout.numbers:
        raise lines.fault(
            layout.header_line or 1, "no column holds a sample's values. Check the header."
        )
    return _Reader(lines, layout, label_row).read()


class _Reader:
    def __init__(self, lines: Lines, layout: Layout, label_row: str | None) -> None:
        self.lines, self.layout = lines, layout
        self.label_row = (label_row or "").casefold()
        self.other_rows = _OTHER_ROWS | ({self.label_row} if label_row else set())
        skipped = {*layout.numbers, *layout.unread}
        self.text_columns = [c for c in range(len(layout.header)) if c not in skipped]
        self.body = Body()
        self.texts: list[str] = []
        """The text cells of every row, one row after another."""

    def read(self) -> Body:
        layout, body = self.layout, self.body
        parser = NumberParser(self.lines.separator)
        store = bytearray()  # grows in place, where joining blocks would hold the table twice
        text_size, step = 0, len(self.text_columns)
        for count, (block, is_last) in enumerate(self._blocks(), 1):
            first = len(body.line_numbers) - len(block)
            try:
                values = parser.parse("\t".join(block))
            except BadCellError as bad:
                raise self._bad_cell(bad, first) from None
            store += np.ascontiguousarray(values).data
            texts = self.texts[first * step :]
            text_size += sum(map(len, texts)) + _BYTES_PER_TEXT * len(texts)
            self._check_size(text_size, forecast=count >= _BLOCKS_BEFORE_FORECAST and not is_last)
        self._check_count()
        body.values = np.frombuffer(store).reshape(-1, len(layout.numbers))
        body.texts = {column: self.texts[at::step] for at, column in enumerate(self.text_columns)}
        return body

    def _blocks(self) -> Iterator[tuple[list[str], bool]]:
        """The rows' numbers as text, a few megabytes at a time, and whether they are the last."""
        layout, cut = self.layout, self._cutter()
        line_numbers = self.body.line_numbers
        sorts_rows = layout.has_other_rows and not layout.samples_in_rows
        at = None if layout.id is None else self.text_columns.index(layout.id)
        weights = self._weights_line() if at is not None else 0
        block: list[str] = []
        size = 0
        for line in layout.body:
            texts, numbers = cut(line)
            if sorts_rows:
                name = "" if at is None else texts[at].strip() or "".join(texts).strip()
                # TreeView takes the rows above EWEIGHT for annotation. A gene would have a weight.
                if line.number < weights and name != "AID" and not is_number(texts[-1]):
                    layout.column_facts[clean(name)] = list(map(clean, numbers.split("\t")))
                    continue
                suspect = not line_numbers or name.lower() in self.other_rows or name[:2] == "__"
                if suspect and self._took_other_row(line, clean(name), numbers):
                    continue
            if size > _BLOCK_CHARACTERS:
                yield block, False
                block, size = [], 0
            line_numbers.append(line.number)
            self.texts += texts
            block.append(numbers)
            size += len(line.text)
        if block:
            yield block, True

    def _weights_line(self) -> int:
        """The number of a PCL or CDT file's EWEIGHT line, or 0."""
        top = self.lines.head if "GWEIGHT" in self.layout.header else []
        return next((line.number for line in top if line.text.startswith("EWEIGHT\t")), 0)

    def _cutter(self) -> Callable[[Line], tuple[list[str], str]]:
        """A function that parts a line into its text cells and the text of its numbers."""
        layout = self.layout
        width, lead = len(layout.header), layout.numbers[0]
        tail = width - 1 - layout.numbers[-1]
        in_one_run = lead + len(layout.numbers) + tail == width and not layout.unread
        pick = itemgetter(*layout.numbers, layout.numbers[0])

        def cut(line: Line) -> tuple[list[str], str]:
            text = line.text if line.text.count("\t") == width - 1 else self._fitted(line)
            if not in_one_run:
                cells = text.split("\t")
                return [cells[c] for c in self.text_columns], "\t".join(pick(cells)[:-1])
            texts = text.split("\t", lead)
            numbers = texts.pop()
            if tail:
                numbers, *after = numbers.rsplit("\t", tail)
                texts += after
            return texts, numbers

        return cut

    def _fitted(self, line: Line) -> str:
        """A line whose only fault is in its empty cells at the end, with the header's width."""
        layout = self.layout
        width, cells = len(layout.header), line.text.split("\t")
        named = max((column for column, name in enumerate(layout.header) if name), default=0)
        shortest = layout.shortest_row or max(named, layout.numbers[-1]) + 1
        if not layout.shortest_row and len(cells) == shortest and not cells[-1].strip():
            shortest = width  # it ends in a separator as the others do, and so has lost a cell
        if len(cells) >= shortest and not "".join(cells[width:]).strip():
            return "\t".join((cells + [""] * width)[:width])
        if len(cells) < shortest:
            remedy = "If the file is cut short, get it again; if not, give NA for missing values."
        else:
            remedy = "Put quotes around any text that holds the separator."
        raise self.lines.fault(
            line.number,
            f'the row "{clean(cells[0])[:40]}" has {counted(len(cells), "cell")}, where the '
            f"table has {counted(shortest, 'column')}. {remedy}",
        )

    def _took_other_row(self, line: Line, name: str, numbers: str) -> bool:
        """Set a row aside if it is a summary, or holds the samples' classes or other facts."""
        cells = [clean(cell) for cell in numbers.split("\t")]
        key = name.casefold()
        # Under a header of several rows, pandas gives the ids' heading a row of its own.
        is_heading = not any(cells) and vocabulary.names_genes(name)
        if is_heading or key.startswith("__") or key in vocabulary.SUMMARY_ROWS:
            self.body.other_rows.append(name[:40])
            return True
        kinds = set(map(kind_of, cells))
        is_text = "text" in kinds and "number" not in kinds
        is_weights = name.upper() in vocabulary.ARRAY_WEIGHT_ROWS
        if is_weights or (name == "AID" and is_text):
            self.body.other_rows.append(name)
            return True
        nameless = not name and self.layout.id is not None
        if is_text:
            is_title = vocabulary.describes_genes(name) or vocabulary.names_samples(name)
            words = [cell for cell in cells if kind_of(cell) == "text"]
            is_facts = nameless or is_title or len(set(words)) < len(words)
        else:
            codes = set(cells) - {""}
            is_facts = (
                nameless and 1 < len(codes) <= len(cells) / 2 and all(map(str.isdigit, codes))
            )
        if is_facts or key in self.other_rows or (is_text and vocabulary.names_a_class(name)):
            self.layout.column_facts[name or f"row {line.number}"] = cells
            return True
        return False

    def _bad_cell(self, bad: BadCellError, first_row: int) -> DataError:
        row, place = divmod(bad.position, len(self.layout.numbers))
        column = self.layout.numbers[place]
        where = self.lines.place(self.body.line_numbers[first_row + row])
        name = self.layout.header[column]
        return DataError(f'{where}, column {column + 1} ("{name}"): {bad.problem}')

    def _check_size(self, text_size: int, *, forecast: bool) -> None:
        rows = len(self.body.line_numbers)
        growth = 1 / max(self.lines.share_read(), 1e-6) if forecast else 1
        shape = (int(rows * growth), len(self.layout.numbers))
        genes, samples = shape[::-1] if self.layout.samples_in_rows else shape
        require_table(genes, samples, self.lines.name)
        remedy = "Remove the columns of text that you do not need."
        require_memory(2 * text_size * growth, f"The text in {self.lines.name}", remedy)

    def _check_count(self) -> None:
        rows = len(self.body.line_numbers)
        if self.layout.declared_rows and self.layout.declared_rows[1] != rows:
            number, declared = self.layout.declared_rows
            raise self.lines.fault(
                number,
                f"the file declares {counted(declared, 'row')}, but holds {rows:,}. If it is cut "
                "short, download it again; if you edited it, correct this line.",
            )
        if not rows:
            raise DataError(
                f"{self.lines.name} has a header but no rows of genes: the table is empty. "
                f"{self.layout.if_empty}"
            )


def columns_set_aside(lines: Lines, layout: Layout, body: Body) -> list[str]:
    """Words for the columns of annotation. A nameless column of numbers is an error."""
    names = []
    for column, cells in body.texts.items():
        if column in (layout.id, layout.description):
            continue
        if layout.header[column]:
            names.append(layout.header[column])
        elif filled := [at for at, cell in enumerate(cells) if cell.strip()]:
            if column > layout.numbers[0] and kind_of(cells[filled[0]].strip()) != "text":
                raise lines.fault(
                    body.line_numbers[filled[0]],
                    f"column {column + 1} holds a number but has no name. Name it or delete it.",
                )
            names.append(f"column {column + 1}")
    return [f"the column{'s' * (len(names) > 1)} {listed(names, 12)}"] if names else []
