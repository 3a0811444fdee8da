"""Sample sheets: finding the header, the column of names and the column of classes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import MAX_HELD_CELLS, Lines, held, trimmed
from genesift.io.numbers import as_code, is_missing, is_number
from genesift.matrix.sample_names import count_matches, match

_UNKNOWN = {"-666", "[Not Available]", "[Not Applicable]", "[Unknown]", "--"}


class NoLabelsError(OptionError):
    """A file has no column that could hold classes."""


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


def sheet_of(lines: Lines) -> Sheet:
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
            and len(rows[at]) == usual - 1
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


def labels_in(
    sheet: Sheet, samples: Sequence[str] | None, label_column: str | None, table: str
) -> "pd.Series[str]":
    """The classes of these samples, or of all in the sheet."""
    sheet = _upright(sheet, samples)
    at = _name_column(sheet, samples)
    header, rows, places = _headed(sheet, at, samples)
    first_row: dict[str, int] = {}
    for number, row in enumerate(rows):
        if row[at]:
            first_row.setdefault(row[at], number)
    names, firsts = list(first_row), list(first_row.values())
    found: Sequence[int] = range(len(names))
    if samples is not None:
        found = match(samples, names, table, sheet.name, lambda n: places[firsts[n]])
    others = [c for c in range(len(header)) if c != at]
    columns = {c: [rows[firsts[n]][c] for n in found] for c in others}
    choose = partial(
        class_column, header, asked=label_column, source=sheet.name, is_sheet=not sheet.header
    )
    try:
        chosen = choose(columns)
    except NoLabelsError:  # these samples may be too few to show a grouping
        chosen = choose({c: [row[c] for row in rows] for c in others})
    wanted = {names[n] for n in found}
    for row, place in zip(rows, places, strict=True):
        if row[at] in wanted and row[chosen] != (earlier := rows[first_row[row[at]]][chosen]):
            raise DataError(
                f'{place}: sample "{row[at]}" is "{row[chosen]}" here but "{earlier}" above. '
                "Keep one row for each sample."
            )
    index = pd.Index(names if samples is None else samples, name="sample")
    return pd.Series(as_labels(columns[chosen]), index=index, name=header[chosen], dtype=object)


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


def _name_column(sheet: Sheet, samples: Sequence[str] | None) -> int:
    headings = sheet.header or sheet.rows[0]

    def merit(at: int) -> tuple[int, bool, bool, bool, bool]:
        cells = [row[at] for row in sheet.rows if row[at]]
        heading = headings[at]
        return (
            count_matches(samples, cells) if samples else 0,
            len(cells) > len(sheet.rows) / 2 and len(set(cells)) > 0.9 * len(cells),
            vocabulary.names_samples(heading) and "sample" in heading.lower(),
            vocabulary.names_samples(heading),
            not vocabulary.names_a_class(heading)
            and (bool(heading) or not "".join(cells).isdigit()),
        )

    return max(range(len(headings)), key=merit)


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


def as_labels(cells: Sequence[str]) -> list[str | None]:
    """The cells, with None for those that say nothing. "None" is a class, as of a treatment."""
    return [
        None if cell in _UNKNOWN or (is_missing(cell) and cell.lower() != "none") else as_code(cell)
        for cell in cells
    ]


def class_column(
    header: list[str],
    columns: dict[int, list[str]],
    asked: str | None,
    source: str,
    *,
    is_sheet: bool,
) -> int:
    """The column asked for, or the only one that could hold the classes."""
    every = listed((header[at] for at in columns), 30)
    if asked is not None:
        for same in (str, vocabulary.bare):
            if found := [at for at in columns if same(header[at]) == same(str(asked))]:
                return found[0]
        known = f"It has {every}." if columns else f"Give them with {option_name('labels')}."
        raise OptionError(f'{source} has no labels called "{asked}". {known}')
    labels = {at: as_labels(cells) for at, cells in columns.items()}
    only = next(iter(labels.values()), [])
    if len(columns) == 1 and (is_sheet or 1 < len(set(only)) < len(only)):
        return next(iter(columns))
    named = [
        at
        for at, cells in labels.items()
        if vocabulary.names_the_class(header[at])
        and any(cells)
        and len(set(cells)) < max(len(cells), 3)
    ]
    possible = named or _possible_classes(header, labels)
    if not possible:
        if not columns:
            raise NoLabelsError(
                f"{source} holds no class labels. Give a sample sheet or a CLS file with "
                f"{option_name('labels')}."
            )
        raise NoLabelsError(
            f"No column of {source} looks like classes. Choose one of {every} with "
            f"{option_name('label_column')}, or give a sample sheet with {option_name('labels')}."
        )
    shown = "; ".join(f'"{header[at]}" ({_examples(labels[at])})' for at in possible[:20])
    if len(possible) == 1 and vocabulary.names_a_covariate(header[possible[0]]):
        raise NoLabelsError(
            f"Only {shown} puts the samples of {source} into groups, and that is seldom the "
            f"class. Choose one of {every} with {option_name('label_column')}."
        )
    if len(possible) > 1:
        raise OptionError(
            f"Several columns of {source} could be the class: {shown}. "
            f"Choose one with {option_name('label_column')}."
        )
    notes.note(f'The classes are those of "{header[possible[0]]}" in {source}.')
    return possible[0]


def _examples(labels: list[str | None]) -> str:
    return listed((label[:30] for label in dict.fromkeys(labels) if label), 3)


def _possible_classes(header: list[str], labels: dict[int, list[str | None]]) -> list[int]:
    """The columns that group the samples, and of those that group them alike, the best named."""
    groupings: dict[tuple[int, ...], int] = {}

    def demerit(at: int) -> int:
        return vocabulary.names_a_covariate(header[at]) - vocabulary.names_a_class(header[at])

    for at in sorted(labels, key=demerit):
        known = [label for label in labels[at] if label]
        distinct = set(known)
        is_measure = all(map(is_number, distinct)) and len(distinct) > max(len(known) / 4, 3)
        is_grouping = 1 < len(distinct) <= (len(known) + 1) / 2 and not is_measure
        if is_grouping or (
            1 < len(distinct) < max(len(known), 3) and vocabulary.names_a_class(header[at])
        ):
            codes: dict[str | None, int] = {}
            grouping = tuple(codes.setdefault(label, len(codes)) for label in labels[at])
            groupings.setdefault(grouping, at)
    return sorted(groupings.values())
