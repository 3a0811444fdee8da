"""Sample sheets: finding the header and the column of names, and joining them to samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from genesift import notes
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import MAX_HELD_CELLS, Lines, held, trimmed
from genesift.io.numbers import is_number
from genesift.matrix.sample_names import count_matches, match


@dataclass(frozen=True)
class Sheet:
    """Rows of text about samples."""

    name: str
    rows: list[list[str]]
    """All of one width. The first may be the header."""
    places: list[str]
    """Where each row is, for messages."""
    header: list[str] | None = None
    """Set when the header is known, and is not among the rows."""


def sheet_in(lines: Lines) -> Sheet:
    """The rows of a file, without the titles and comments above them."""
    unfenced = [line for line in held(lines, lines.name) if not line.text.startswith("```")]
    rows = [line.cells() for line in unfenced]
    places = [lines.place(line.number) for line in unfenced]
    if not rows:
        raise DataError(f"{lines.name} is empty. Export it again.")
    lengths = [len(trimmed(row)) for row in rows]
    later = Counter(lengths[len(rows) // 2 :])
    usual = max(later, key=lambda length: (later[length], length))
    start = _first_row(rows, lengths, usual)
    width = max(lengths[start:])
    rows[start][0] = rows[start][0].removeprefix("#").strip()
    below = [row for row in rows[start + 1 :] if len(row) > len(rows[start])]
    is_one_short = lengths[start] == width - 1 and len(below) == len(rows) - start - 1
    # Under "sample class", the row "s1 B cell" has a space in its class and no row name.
    is_split = lines.separator == " " and vocabulary.names_samples(rows[start][0])
    if len({row[1] for row in below}) == len(below) > 3:
        is_split = False  # the second cells are ids, as the words of classes would recur
    if is_one_short and not (is_split and not below[0][0].isdigit() and below[0][0] != below[0][1]):
        rows[start] = ["", *rows[start]]  # R's `write.table` gives the row names no heading
    _refuse_long_rows(rows[start:], places[start:], usual, lines.separator)
    kept = [at for at in range(start, len(rows)) if len(rows[at]) > 1 or rows[at][0][:1] != "#"]
    if not kept:
        raise DataError(f"{lines.name} holds only comments. Export it again.")
    padded = [(rows[at] + [""] * width)[:width] for at in kept]
    return Sheet(lines.name, padded, [places[at] for at in kept])


def _refuse_long_rows(
    rows: list[list[str]], places: list[str], usual: int, separator: str | None
) -> None:
    """Refuse a row whose cells a stray separator may have moved into the wrong columns."""
    first = rows[0]
    is_headed = len(first) > 1 and _has_headings(first)
    most = len(trimmed(first)) if is_headed else max(usual, len(trimmed(first)))
    # With no header, "B cell" beside "normal" may be one label, split at a space or comma.
    is_r_header = min(map(len, rows[1:]), default=0) > len(first) > 1
    is_checked = is_headed or is_r_header or usual > (2 if separator == " " else 1)
    for row, place in zip(rows, places, strict=True):
        is_long = len(row) > len(first) and len(trimmed(row)) > most
        if is_long and (is_checked or len(row) * len(rows) > MAX_HELD_CELLS):
            raise DataError(
                f"{place}: the row has {len(trimmed(row))} cells, but the first has "
                f"{len(trimmed(first))}. Put quotes around any text that holds the separator."
            )


def _first_row(rows: list[list[str]], lengths: list[int], usual: int) -> int:
    """Where the header is, or the first sample if there is no header."""
    wide = [at for at, length in enumerate(lengths[:50]) if length >= usual - 1]
    counts = Counter(cell for row in rows[:200] for cell in set(row))  # "patient" may be a class
    headed = [
        at
        for at in wide
        if lengths[at] >= min(usual, 2)
        and _has_headings(rows[at])
        # "treatment" and "disease" are also classes, so they do not pass over earlier rows.
        and (
            at == wide[0]
            or any(_heads_names(c) and counts[c] == 1 for c in rows[at])
            or not rows[at][0]
        )
    ]
    if plain := [at for at in headed if not rows[at][0].startswith("#")]:
        return plain[0]
    for at in wide:
        if rows[at][0].startswith("#"):
            continue
        is_r_header = (
            at == (wide[0] if usual > 2 else 0)
            and lengths[at] == usual - 1
            and len(rows[at]) < max(map(len, rows[at:]))
            and " " not in rows[at][0]
        )
        if lengths[at] >= usual or is_r_header:
            return headed[-1] if headed and headed[-1] < at else at
    return 0


def _heads_names(cell: str) -> bool:
    return vocabulary.names_samples(cell) or cell.lower() in ("id", "name")


def _is_heading(cell: str) -> bool:
    return _heads_names(cell) or vocabulary.names_a_class(cell)


def _has_headings(row: list[str]) -> bool:
    """Whether a row has the usual headings. "Samples, 12" has one, but is a title."""
    return any(map(_is_heading, row)) and not any(map(is_number, row)) and row[0][-1:] != ":"


@dataclass(frozen=True)
class Joined:
    """A sheet whose header and column of names are known, and the row of each wanted sample."""

    names: list[str]
    """The name in each row."""
    heading: str
    columns: dict[str, list[str]]
    """The other columns, with a cell for each row."""
    places: list[str]
    rows: list[int]


def join(
    sheet: Sheet, samples: Sequence[str] | None, name_column: str | None, table: str
) -> Joined:
    """Find the first row of each of these samples of `table`, or of each sample in the sheet."""
    sheet = _upright(sheet, samples)
    at = _name_column(sheet, samples, name_column)
    header, rows, places = _headed(sheet, at, samples)
    columns: dict[str, list[str]] = {}
    for column, name in enumerate(header):
        if column != at:
            columns[f"{name}.{column + 1}" if name in columns else name] = [r[column] for r in rows]
    names = [row[at] for row in rows]
    firsts = sorted({name: row for row, name in reversed(list(enumerate(names))) if name}.values())
    if samples is not None:
        offered = [names[row] for row in firsts]
        found = match(samples, offered, table, sheet.name, lambda n: places[firsts[n]])
        firsts = [firsts[n] for n in found]
    return Joined(names, header[at], columns, places, firsts)


def _upright(sheet: Sheet, samples: Sequence[str] | None) -> Sheet:
    """The sheet with a row for each sample, if it came with a column for each."""
    if sheet.header is not None:
        return sheet
    columns = [list(column) for column in zip(*sheet.rows, strict=True)]
    if samples is None:
        turned = len(sheet.rows) < len(columns) and any(map(_is_heading, columns[0][1:]))
    else:
        across = count_matches(samples, sheet.rows[0])
        turned = across > 1 and all(count_matches(samples, c) < across for c in columns[:50])
    return Sheet(sheet.name, columns, [sheet.places[0]] * len(columns)) if turned else sheet


def _name_column(sheet: Sheet, samples: Sequence[str] | None, asked: str | None) -> int:
    headings = sheet.header or sheet.rows[0]
    if asked is not None:
        if (found := vocabulary.position_of(asked, headings)) is None:
            raise OptionError(
                f'{sheet.name} has no column "{asked}". It has {listed(headings, 30)}.'
            )
        return found
    columns = list(zip(*sheet.rows, strict=True)) or [()]

    def merit(at: int) -> tuple[int, bool, bool, bool, bool]:
        cells, heading = list(filter(None, columns[at])), headings[at]
        is_distinct = len(cells) > len(sheet.rows) / 2 and len(set(cells)) > 0.9 * len(cells)
        return (
            count_matches(samples, set(cells)) if samples else 0,
            is_distinct,
            vocabulary.names_samples(heading) and "sample" in heading.lower(),
            vocabulary.names_samples(heading),
            not vocabulary.names_a_class(heading)
            and (bool(heading) or not "".join(cells).isdigit()),
        )

    merits = list(map(merit, range(len(columns))))
    best = merits.index(max(merits))
    # R's and pandas's row numbers have no heading, and are no rival.
    for at in (at for at, heading in enumerate(headings) if heading and at != best):
        if samples and len(samples) > 1 and merits[at][:2] == (len(samples), True):
            with notes.sent_to():
                rows = [match(samples, columns[c], "the table", sheet.name) for c in (best, at)]
            if rows[0] != rows[1]:
                raise OptionError(
                    f'The columns "{headings[best]}" and "{headings[at]}" of {sheet.name} both '
                    f"match the samples' names, but in different rows. Choose one with "
                    f"{option_name('name_column')}."
                )
    return best


def _headed(
    sheet: Sheet, at: int, samples: Sequence[str] | None
) -> tuple[list[str], list[list[str]], list[str]]:
    """The header, made up if there is none, and the rows below it with their places."""
    if sheet.header is not None:
        return sheet.header, sheet.rows, sheet.places
    first, *rest = sheet.rows
    made_up = [f"column {number}" for number in range(1, len(first) + 1)]
    is_sample = samples is not None and count_matches([first[at]], samples) > 0
    recurs = any(cell and row[c] == cell for row in rest for c, cell in enumerate(first))
    if is_sample or (
        first[at] and not _heads_names(first[at]) and (recurs or _alike(first, rest, at))
    ):
        return made_up, sheet.rows, sheet.places
    return (
        [name or other for name, other in zip(first, made_up, strict=True)],
        rest,
        sheet.places[1:],
    )


def _alike(first: list[str], rest: list[list[str]], at: int) -> bool:
    """Whether the first name is numbered like the next: s1 above s2."""
    return bool(rest) and all(any(map(str.isdigit, row[at])) for row in (first, rest[0]))
