"""The layout of a table with no marker, from what its columns hold and what they are called.

PCL, CDT, featureCounts, HTSeq and cBioPortal files are such tables with telling column names.
"""

import re
from itertools import islice

from genesift import notes
from genesift.errors import OptionError, counted, listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import Lines
from genesift.io.table.header import Top, are_whole, counts_up, find_top, holds_numbers
from genesift.io.table.model import Layout, TableOptions
from genesift.matrix.sample_names import among

_FORMATS = {
    "CDT": {"gid"},
    "PCL": {"gweight"},
    "featureCounts": {"geneid", "chr", "start", "end", "strand", "length"},
    "cBioPortal": {"hugosymbol"},
}
_CALLS = {"A", "P", "M", ""}


def plain_layout(lines: Lines, options: TableOptions) -> Layout:
    """Work out where a table's parts lie, and move the cursor to its body."""
    top = find_top(lines, options.missing_words)
    list(islice(lines, top.body))
    names, columns = top.names, top.columns
    filled = [at for at, cells in enumerate(columns) if any(cells)]
    asked = _id_column(lines, names, options.id_column)
    numeric = {
        at
        for at, cells in enumerate(columns)
        if holds_numbers(cells) and (names[at] or any(cells) or (not top.line and at < filled[-1]))
    } - set(asked)
    labelled = {at for at, named in enumerate(among(names, options.labelled_names)) if named}
    picked = options.picked(names, lines.name) if options.sample_columns is not None else {}
    first = filled[0] if filled and not names[0] else 0
    if top.line and not asked and first in numeric - labelled - picked.keys():
        numeric -= {first} if _holds_ids(lines, top, first, numeric) else set()
    in_rows = options.samples_in_rows
    if in_rows is None and (in_rows := _labels_show_rows(top, numeric, labelled, options)):
        notes.note(f"Read {lines.name} with samples in rows, as its labels show.")
    if picked:
        numbers = picked.keys() - {*asked, first} | picked.keys() & numeric
    elif in_rows:
        described = options.described_by()
        numbers = {at for at in numeric if not _describes_samples(names[at], described)}
    else:
        numbers = (
            numeric - _gene_annotation(top, numeric)
            | labelled - {*asked, first}
            | (labelled & numeric)
        )
    lead = min(numbers, default=0)
    unread = {
        at
        for at in filled
        if at > lead and at not in numbers and not in_rows
        if set(columns[at]) <= _CALLS or (names[at] and at in numeric and picked)
    }
    texts = [at for at in filled if at not in numbers and at not in unread]
    signs = {vocabulary.bare(name) for name in names[:8]}
    layout = Layout(
        format=next((name for name in _FORMATS if _FORMATS[name] <= signs), lines.format),
        header=[picked.get(at, name) if at in numbers else name for at, name in enumerate(names)],
        header_line=top.line,
        numbers=sorted(numbers),
        ids=asked or (_sample_ids(top, texts, options) if in_rows else _gene_ids(top, texts, lead)),
        unread=unread,
        samples_in_rows=bool(in_rows),
        is_plain=True,
    )
    _take_in_top(lines, top, layout)
    return layout


def _id_column(lines: Lines, names: list[str], asked: str | None) -> list[int]:
    if asked is None:
        return []
    if (at := vocabulary.position_of(asked, names)) is None:
        raise OptionError(
            f'{lines.name} has no column "{asked}" for {option_name("id_column")}. '
            f"It has {listed(names, 12)}."
        )
    return [at]


def _take_in_top(lines: Lines, top: Top, layout: Layout) -> None:
    """Name the columns of a headerless table, and account for the lines above a header."""
    if not top.line:
        for number, column in enumerate(layout.numbers, 1):
            layout.header[column] = str(number)
        kind = "genes" if layout.samples_in_rows else "samples"
        notes.note(f"{lines.name} has no header, so its {kind} are numbered from 1.")
    for count, row in enumerate(top.above, 1):
        name = row[layout.ids[0]] if layout.ids else ""
        layout.column_facts[name or f"header row {count}"] = [row[c] for c in layout.numbers]
    if titles := top.body - bool(top.line) - len(top.above):
        layout.set_aside.append(f"{counted(titles, 'line')} above the table")


def _holds_ids(lines: Lines, top: Top, first: int, numeric: set[int]) -> bool:
    """Whether a first column of numbers holds ids, such as Entrez's, and is not a sample."""
    name, cells = top.names[first], top.columns[first]
    if not name or vocabulary.names_ids(name) or vocabulary.names_samples(name):
        return True
    others = sorted(numeric - {first})[:50]
    stems = {re.sub(r"\d+", "", top.names[at]) for at in others}
    is_distinct = bool(cells) and are_whole(cells) and len(set(cells)) >= 0.9 * len(cells)
    if not is_distinct or not others or re.sub(r"\d+", "", name) in stems:
        return False
    if counts_up(cells) or not all(are_whole(list(filter(None, top.columns[at]))) for at in others):
        return True
    if any(map(vocabulary.names_genes, top.names)):
        return False
    raise lines.fault(
        top.line,
        f'the first column, "{name}", could hold ids or values. If it holds ids, give '
        f"{option_name('id_column', name)}; if not, {option_name('sample_columns', '.')}.",
    )


def _labels_show_rows(
    top: Top, numeric: set[int], labelled: set[int], options: TableOptions
) -> bool:
    """Whether the sample sheet names the rows, or a column holds the samples' classes."""
    texts = [at for at, cells in enumerate(top.columns) if at not in numeric and any(cells)]
    if options.labelled_names:
        return len(labelled) <= len(numeric) / 2 and any(
            sum(among(cells, options.labelled_names)) > len(cells) / 2
            and (vocabulary.names_samples(top.names[at]) or not are_whole(cells))
            and len(set(cells)) == len(cells)
            for at in texts
            if (cells := top.columns[at])
        )
    if (options.label_column or "\0").lower() in map(str.lower, top.names):
        return True
    classes = [
        at
        for at, (name, cells) in enumerate(zip(top.names, top.columns, strict=True))
        if vocabulary.names_the_class(name)
        or (vocabulary.names_a_class(name) and len(set(cells)) < max(len(cells), 3))
        if at in texts or vocabulary.names_the_class(name) or (not texts and len(set(cells)) < 6)
    ]
    ids = [top.names[at] for at in texts if at not in classes]
    if not classes or any(vocabulary.names_genes(name) and name.lower() != "id" for name in ids):
        return False
    is_sought = options.wants_labels and any(
        vocabulary.names_the_class(top.names[c]) for c in classes
    )
    return len(ids) <= is_sought or any(map(vocabulary.names_samples, ids))


def _describes_samples(name: str, asked: set[str]) -> bool:
    tests = (vocabulary.names_a_class, vocabulary.names_samples, vocabulary.annotates_samples)
    return name.lower() in asked or any(test(name) for test in tests)


def _gene_annotation(top: Top, numeric: set[int]) -> set[int]:
    """The columns that hold numbers, but whose names or places say that they are not samples."""
    names = top.names
    found = {at for at in numeric if vocabulary.annotates_genes(names[at])}
    if any(map(vocabulary.places_genes, names[:12] + names[-12:])):
        found |= {at for at in numeric if vocabulary.may_annotate_genes(names[at])}
    # Annotation runs up to the last text before the numbered samples, or to a PCL file's weights.
    rest = sorted(numeric - found)
    numbered = [at for at in rest if re.search(r"\d", names[at])]
    before = range(numbered[0] if len(numbered) > len(rest) / 2 else 0)
    ends = [at for at in before if at not in numeric and set(top.columns[at]) - _CALLS]
    ends += [at for at, name in enumerate(names[:12]) if name.upper() in ("GWEIGHT", "GORDER")]
    return found | set(range(max(ends, default=0)))


def _gene_ids(top: Top, texts: list[int], lead: int) -> list[int]:
    """The columns of text before the samples, or else after them, that could name the genes."""
    fit = [
        at
        for at in texts
        if vocabulary.names_ids(top.names[at]) or not vocabulary.annotates_genes(top.names[at])
    ]
    fit = fit[:1] + [at for at in fit[1:] if not holds_numbers(top.columns[at])]
    named = [at for at in texts if vocabulary.names_ids(top.names[at])]
    return [at for at in fit if at < lead] or named or fit or [at for at in texts if at == 0]


def _sample_ids(top: Top, texts: list[int], options: TableOptions) -> list[int]:
    """The column that names the samples: by the sample sheet, by its name, or by its place."""

    def merit(at: int) -> tuple[int, bool, bool]:
        cells, is_named = top.columns[at], vocabulary.names_samples(top.names[at])
        return sum(among(cells, options.labelled_names)), len(set(cells)) == len(cells), is_named

    described = options.described_by()
    fit = [at for at in texts if merit(at)[2] or not _describes_samples(top.names[at], described)]
    best = max(fit, key=merit, default=None)
    return [best] if best is not None and (best == 0 or any(merit(best))) else []
