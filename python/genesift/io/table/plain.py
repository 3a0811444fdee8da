"""The layout of a table with no marker, from what its columns hold and what they are called.

PCL, CDT, featureCounts, HTSeq and cBioPortal files are such tables with telling column names.
"""

import re
from collections.abc import Iterator
from itertools import islice

from genesift import notes
from genesift.errors import counted, option_name
from genesift.io import vocabulary
from genesift.io.lines import Line, Lines
from genesift.io.numbers import is_missing
from genesift.io.separator import SEPARATORS
from genesift.io.table.header import Top, counts_up, find_top, holds_numbers, is_whole, kind_of
from genesift.io.table.marked import description_among
from genesift.io.table.model import Hints, Layout
from genesift.io.table.strays import stray_columns
from genesift.matrix.sample_names import count_matches

_FORMATS = {
    "CDT": {"gid"},
    "PCL": {"gweight"},
    "featureCounts": {"geneid", "chr", "start", "end", "strand", "length"},
    "cBioPortal": {"hugosymbol"},
}
_CALLS = {"A", "P", "M", ""}


def plain_layout(lines: Lines, hints: Hints) -> Layout:
    """Work out where a table's parts lie."""
    top = find_top(lines)
    width = len(top.columns)
    names = (top.names or [""] * width)[:width]
    empty = [not any(cells) for cells in top.columns]
    texts = {column for column in range(width) if not holds_numbers(top.columns[column])}
    if top.names is None:
        while width > 1 and empty[width - 1]:
            width -= 1
        texts |= set(range(width, len(names)))
    else:
        texts |= {column for column in range(width) if empty[column] and not names[column]}
        first = empty.index(False) if not all(empty) and not names[0] else 0
        if first not in texts and _numbers_are_ids(lines, top, names, first, texts):
            texts.add(first)
    if top.lacks_corner:
        _refuse_lost_name(lines, top, names, texts)
    in_rows = hints.samples_in_rows
    if in_rows is None and (in_rows := _labels_show_rows(top, names, texts, hints)):
        notes.note(f"Read {lines.name} with samples in rows, as its labels show.")
    texts |= _sample_annotation(names, hints) if in_rows else _gene_annotation(top, names)
    if top.names and not in_rows:
        texts |= stray_columns(lines, top, names, texts, hints.labelled_names)
    numbers = [column for column in range(len(names)) if column not in texts]
    calls = [] if in_rows else [column for column in sorted(texts) if _are_calls(top, column)]
    filled = [c for c in sorted(texts) if not empty[c] and c not in calls]
    ids = _sample_ids(top, names, filled, hints) if in_rows else _gene_ids(top, names, filled)
    layout = Layout(
        format=_format(lines, names),
        header=names,
        header_line=top.line,
        body=_without_comments(lines, top.body, len(names)),
        numbers=numbers,
        id=ids,
        unread=calls,
        samples_in_rows=bool(in_rows),
        set_aside=["the call columns"] if calls else [],
    )
    if not in_rows:
        others = [column for column in sorted(texts) if column != ids and column not in calls]
        layout.description = _description(top, names, others)
        _refuse_long_form(lines, layout, others)
    _take_in_top(lines, top, layout)
    return layout


def _take_in_top(lines: Lines, top: Top, layout: Layout) -> None:
    """Name the columns of a headerless table, and account for the lines above a header."""
    if top.names is None:
        for number, column in enumerate(layout.numbers, 1):
            layout.header[column] = str(number)
        kind = "genes" if layout.samples_in_rows else "samples"
        notes.note(f"{lines.name} has no header, so its {kind} are numbered from 1.")
    for count, row in enumerate(top.above, 1):
        name = row[layout.id or 0] if layout.id is not None else ""
        layout.column_facts[name or f"header row {count}"] = [row[c] for c in layout.numbers]
    if top.titles:
        layout.set_aside.append(f"{counted(top.titles, 'line')} above the table")


def _without_comments(lines: Lines, start: int, width: int) -> Iterator[Line]:
    for line in islice(lines, start, None):
        # A gene can be called "#N/A", but then its line is as long as the others.
        if line.text[0] not in "#!`" or line.text.rstrip().count("\t") + 1 >= max(width // 2, 2):
            yield line


def _format(lines: Lines, names: list[str]) -> str:
    first = {vocabulary.bare(name) for name in names[:8]}
    known = next((name for name, signs in _FORMATS.items() if signs <= first), None)
    if lines.separator is None:
        return "Excel"
    return known or f"{SEPARATORS[lines.separator]}-separated text"


def _numbers_are_ids(lines: Lines, top: Top, names: list[str], first: int, texts: set[int]) -> bool:
    """Whether a first column of numbers holds ids, such as Entrez's, and is not a sample."""
    name, cells = names[first], top.columns[first]
    if not name or vocabulary.names_genes(name) or vocabulary.names_samples(name):
        return True
    if re.search(r"(?i)(\b|_)id\b|gene|probe", name) and not re.search(r"\d", name):
        return True
    if not cells or not all(map(is_whole, cells)) or len(set(cells)) < 0.9 * len(cells):
        return False
    others = [column for column in range(first + 1, len(names)) if column not in texts][:50]
    stems = {re.sub(r"\d+", "", names[column]) for column in others}
    if not others or re.sub(r"\d+", "", name) in stems:
        return False
    if any(vocabulary.names_genes(names[column]) for column in texts):
        return False
    values = [cell for column in others for cell in top.columns[column] if not is_missing(cell)]
    if sum(map(is_whole, values)) < len(values) / 2 or counts_up(cells):
        return True
    raise lines.fault(
        top.line,
        f'the first column, "{name}", could hold ids or values. If it holds ids, call it "id"; '
        "if not, add a column of ids before it.",
    )


def _refuse_lost_name(lines: Lines, top: Top, names: list[str], texts: set[int]) -> None:
    """A short header that starts with "gene" has lost a sample's name, and is not R's."""
    is_shifted = vocabulary.names_genes(names[1]) and "entrez" not in names[1].lower()
    if is_shifted and 1 not in texts and not counts_up(top.columns[0]):
        raise lines.fault(top.line, "the header lacks a name for one of the columns. Add it.")


def _labels_show_rows(top: Top, names: list[str], texts: set[int], hints: Hints) -> bool:
    """Whether the sample sheet names the rows, or a column holds the samples' classes."""
    if hints.labelled_names:
        headings = [name for column, name in enumerate(names) if column not in texts]
        named = any(
            count_matches(cells, hints.labelled_names) > len(cells) / 2
            and (vocabulary.names_samples(names[column]) or not all(map(is_whole, cells)))
            and len(set(cells)) == len(cells)
            for column in texts
            if (cells := top.columns[column])
        )
        return named and count_matches(headings, hints.labelled_names) <= len(headings) / 2
    if hints.label_column and hints.label_column.casefold() in map(str.casefold, names):
        return True
    classes = [
        column
        for column, name in enumerate(names)
        if vocabulary.names_a_class(name)
        and (column in texts or vocabulary.names_the_class(name))
        and len(set(top.columns[column])) < max(len(top.columns[column]), 3)
    ]
    ids = [names[c] for c in texts if c not in classes and any(top.columns[c])]
    if any(vocabulary.names_genes(name) and vocabulary.bare(name) != "id" for name in ids):
        return False
    if hints.wants_labels and any(vocabulary.names_the_class(names[c]) for c in classes):
        return True
    return bool(classes) and (not ids or any(map(vocabulary.names_samples, ids)))


def _sample_annotation(names: list[str], hints: Hints) -> set[int]:
    tests = (vocabulary.names_a_class, vocabulary.names_samples, vocabulary.annotates_samples)
    asked = (hints.label_column or "").casefold()
    return {
        column
        for column, name in enumerate(names)
        if name and (name.casefold() == asked or any(test(name) for test in tests))
    }


def _gene_annotation(top: Top, names: list[str]) -> set[int]:
    """The columns whose names say that they are not samples, though they may hold numbers."""
    tests = (
        vocabulary.names_genes,
        vocabulary.describes_genes,
        vocabulary.places_genes,
        vocabulary.annotates_genes,
        vocabulary.names_the_class,
    )
    found = {column for column, name in enumerate(names) if any(test(name) for test in tests)}
    is_placed = any(map(vocabulary.places_genes, names[:12] + names[-12:]))
    for column, name in enumerate(names):
        if vocabulary.measures_genes(name):
            may_be_a_time = vocabulary.bare(name) in ("start", "end", "stop", "pos")
            if is_placed or not may_be_a_time:
                found.add(column)
        elif name.upper() in ("GWEIGHT", "GORDER") and column < 12:
            found.update(range(column))
    return found


def _are_calls(top: Top, column: int) -> bool:
    cells = top.columns[column]
    follows_numbers = column > 1 and "number" in map(kind_of, top.columns[column - 1])
    return follows_numbers and any(cells) and set(cells) <= _CALLS


def _gene_ids(top: Top, names: list[str], filled: list[int]) -> int | None:
    """The first column of ids, passing over descriptions, places and row numbers."""
    unfit = (
        vocabulary.describes_genes,
        vocabulary.places_genes,
        vocabulary.measures_genes,
        vocabulary.annotates_genes,
        vocabulary.names_a_class,
    )
    fit = [column for column in filled if not any(test(names[column]) for test in unfit)]
    if len(fit) > 1 and counts_up(top.columns[fit[0]]):
        numbered = vocabulary.bare(names[fit[0]]) in ("", "x", "index", "unnamed0", "row", "no")
        if numbered and top.names:
            return fit[1]
    if fit and fit[0] != 0:
        return next((column for column in fit if vocabulary.names_genes(names[column])), fit[0])
    return next(iter(fit or [column for column in filled if column == 0]), None)


def _sample_ids(top: Top, names: list[str], filled: list[int], hints: Hints) -> int | None:
    """The column that names the samples: by the sample sheet, by its name, or by its place."""
    fit = [
        column
        for column in filled
        if not vocabulary.names_a_class(names[column])
        and not vocabulary.annotates_samples(names[column])
        and names[column].casefold() != (hints.label_column or "\0").casefold()
    ]

    def merit(column: int) -> tuple[int, bool, bool]:
        cells = top.columns[column]
        matches = count_matches(cells, hints.labelled_names)
        return matches, len(set(cells)) == len(cells), vocabulary.names_samples(names[column])

    best = max(fit, key=merit, default=None)
    return best if best is not None and (best == 0 or any(merit(best))) else None


def _description(top: Top, names: list[str], others: list[int]) -> int | None:
    if (named := description_among(names, others)) is not None:
        return named
    unfit = (vocabulary.places_genes, vocabulary.measures_genes, vocabulary.annotates_genes)
    return next(
        (
            column
            for column in others
            if not holds_numbers(top.columns[column]) and not any(t(names[column]) for t in unfit)
        ),
        None,
    )


def _refuse_long_form(lines: Lines, layout: Layout, others: list[int]) -> None:
    if len(layout.numbers) > 2 or layout.id is None:
        return
    headings = [layout.header[column] for column in (layout.id, *others)]
    if any(map(vocabulary.names_samples, headings)) and any(map(vocabulary.names_genes, headings)):
        raise lines.fault(
            layout.header_line,
            "this is a long table, with a row for each gene in each sample. Pivot it so that "
            "each sample has one column (or one row, with "
            f"{option_name('samples_in_rows', True)}).",
        )
