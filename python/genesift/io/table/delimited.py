"""From the lines of a text table, a worksheet or a Parquet file to its `Parts`."""

from itertools import compress
from typing import cast

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import Lines
from genesift.io.table import likeness, long
from genesift.io.table.body import Body, read_body
from genesift.io.table.header import counts_up, holds_numbers, tally
from genesift.io.table.ids import refuse_repeats, with_picked
from genesift.io.table.long import as_texts
from genesift.io.table.marked import marked_layout
from genesift.io.table.model import Layout, Parts, TableOptions
from genesift.io.table.plain import plain_layout
from genesift.matrix import Floats, extremes, in_memory_order

_MIN_WIDE = 20
_GREATEST_CODE = 30


class SamplesInRowsError(Exception):
    """The table has turned out to have a row for each sample, and must be read again."""


def read_delimited(lines: Lines, options: TableOptions) -> Parts:
    """Read a table with any layout."""
    layout = marked_layout(lines)
    if layout and options.samples_in_rows:
        raise OptionError(
            f"{lines.name} is a {layout.format} file, which always has genes in rows. "
            f"Leave out {option_name('samples_in_rows')}."
        )
    layout = layout or plain_layout(lines, options)
    _check_names(lines, layout)
    body = read_body(lines, layout, options)
    if not layout.is_plain:
        parts = _by_column(lines, layout, body)
        return parts if options.sample_columns is None else with_picked(parts, options, lines.name)
    if not layout.samples_in_rows:
        _set_rows_aside(lines, layout, body, options)
    parts = long.pivoted(lines, layout, body, options) or _wide(lines, layout, body, options)
    if not body.has_missing_words and "blank" not in options.missing_words:
        _fill_blank_counts(cast("Floats", parts.data), lines.name)
    return parts


def _wide(lines: Lines, layout: Layout, body: Body, options: TableOptions) -> Parts:
    if not layout.samples_in_rows:
        _check_orientation(lines, layout, body, options)
    _set_columns_aside(lines, layout, body, options)
    return (_by_row if layout.samples_in_rows else _by_column)(lines, layout, body)


def _check_names(lines: Lines, layout: Layout) -> None:
    names = [layout.header[column] for column in layout.numbers]
    if "" in names:
        raise _nameless(lines, layout.header_line, layout.numbers[names.index("")])
    if not layout.samples_in_rows:
        where = lines.place(layout.header_line)
        refuse_repeats(names, where, "columns", lambda at: layout.numbers[at] + 1)


def _nameless(lines: Lines, line: int, column: int) -> DataError:
    return lines.fault(
        line, f"column {column + 1} holds numbers but has no name. Name it or delete it."
    )


def _check_orientation(lines: Lines, layout: Layout, body: Body, options: TableOptions) -> None:
    """A wide table whose rows are headed as samples has them in rows."""
    heading = layout.header[layout.ids[0]] if layout.ids else ""
    rows, columns = body.values.shape
    is_open = options.samples_in_rows is None and not options.labelled_names
    if not (is_open and vocabulary.names_samples(heading) and columns > max(rows, _MIN_WIDE)):
        return
    if vocabulary.bare(heading) not in ("sample", "samples"):
        notes.note(f'Read {lines.name} with samples in rows, as the heading "{heading}" shows.')
        raise SamplesInRowsError
    raise lines.fault(
        layout.header_line,
        f'"{heading}" could head the {rows:,} rows below it or the {columns:,} names beside it. '
        f"Give {option_name('samples_in_rows', True)} or {option_name('samples_in_rows', False)}.",
    )


def _set_rows_aside(lines: Lines, layout: Layout, body: Body, options: TableOptions) -> None:
    """Take out the rows of numbers that are not genes: totals, weights and coded classes."""
    if not layout.ids:
        return
    names, first = body.texts[layout.ids[0]], next(iter(body.texts.values()))
    described = vocabulary.CLASS_ROWS | options.described_by()
    weights = first.index("EWEIGHT") if "EWEIGHT" in first[:20] else 0
    rows = set(range(weights + 1)) if weights and "GWEIGHT" in layout.header else set()
    for column in {id(each): each for each in (names, first)}.values():
        rows |= vocabulary.rows_called(column, described | vocabulary.SUMMARY_ROWS)
    top = body.values[0]
    # Under a header of several rows, pandas gives the ids' heading a row of its own.
    is_heading = np.isnan(top).all() and vocabulary.names_genes(names[0])
    is_coded = not any(cells[0] for cells in body.texts.values()) and (top % 1 == 0).all()
    if is_heading or (is_coded and 1 < len(set(top)) <= len(top) / 2):
        rows.add(0)
    if not rows:
        return
    others = []
    for row in sorted(rows):
        name = names[row] or first[row] or f"row {body.line_numbers[row]}"
        if name.lower() in described or row < weights or (row == 0 and is_coded):
            layout.column_facts[name] = as_texts(body.values[row])
        else:
            others.append(name[:40])
    if others:
        layout.set_aside.append(f"the row{'s' * (len(others) > 1)} {listed(others, 12)}")
    if any(name.startswith("__") for name in others):
        layout.format = "HTSeq counts"
    is_kept = [row not in rows for row in range(len(names))]
    if not any(is_kept):
        raise DataError(f"{lines.name} has no rows of genes: the table is empty. {layout.if_empty}")
    body.values = body.values[is_kept]
    body.texts = {at: list(compress(cells, is_kept)) for at, cells in body.texts.items()}
    body.line_numbers = list(compress(body.line_numbers, is_kept))


def _set_columns_aside(lines: Lines, layout: Layout, body: Body, options: TableOptions) -> None:
    if options.sample_columns is not None or not layout.header_line:
        return
    names = [layout.header[column] for column in layout.numbers]
    where = lines.place(layout.header_line)
    if layout.samples_in_rows:
        aside = likeness.annotation_among_genes(body.values, names, where)
    else:
        aside = likeness.annotation_among_samples(body.values, names, options.labelled_names, where)
    if aside:
        is_kept = [at not in aside for at in range(len(names))]
        layout.unread = {*layout.unread, *(layout.numbers[at] for at in aside)}
        layout.numbers = list(compress(layout.numbers, is_kept))
        facts = layout.column_facts
        layout.column_facts = {name: list(compress(facts[name], is_kept)) for name in facts}
        body.values = body.values.compress(is_kept, axis=1)


def _by_column(lines: Lines, layout: Layout, body: Body) -> Parts:
    """The parts of a table with a column for each sample."""
    header, texts = layout.header, body.texts
    at = (
        layout.ids[0]
        if len(layout.ids) == 1
        else max(layout.ids, key=lambda c: _distinct(texts[c]), default=None)
    )
    genes = _row_names(lines, body, at, "genes")
    others = [column for column in texts if column != at]
    if "" in genes:  # cBioPortal, for one, leaves the symbol empty and gives the Entrez id alone
        spare = [texts[column] for column in others if vocabulary.names_genes(header[column])]
        genes = [next(filter(None, cells), "") for cells in zip(genes, *spare, strict=True)]
    best = vocabulary.symbol_column([header[column] for column in others])
    symbols = [] if best is None else [others[best]]
    descriptions = [column for column in others if vocabulary.describes_genes(header[column])]
    descriptions += symbols + [c for c in others if vocabulary.bare(header[c]) == "name"]
    descriptions += [
        column
        for column in others
        if not holds_numbers(texts[column][:200])
        and (vocabulary.names_ids(header[column]) or not vocabulary.annotates_genes(header[column]))
    ]
    if len(layout.ids) > 1 and at is not None:
        notes.note(
            f'The gene ids of {lines.name} are those of "{header[at] or f"column {at + 1}"}".'
        )
    if layout.is_plain and layout.column_facts:
        layout.set_aside.append(f"the sample annotation in {listed(layout.column_facts, 12)}")
    samples = pd.Index([header[column] for column in layout.numbers])
    return Parts(
        format=layout.format,
        data=body.values.T,
        genes=genes,
        annotations=pd.DataFrame(layout.column_facts, index=samples),
        descriptions=texts[descriptions[0]] if descriptions else (),
        symbols=texts[symbols[0]] if symbols else (),
        set_aside=_set_aside(lines, layout, body, {at, *descriptions[:1]}),
    )


def _distinct(ids: list[str]) -> float:
    """Row numbers yield to any column that tells most of the rows apart."""
    return len(ids) / 2 if counts_up(ids) else len(set(ids))


def _by_row(lines: Lines, layout: Layout, body: Body) -> Parts:
    """The parts of a table with a row for each sample."""
    at = next(iter(layout.ids), None)
    samples = _row_names(lines, body, at, "samples")
    if "" in samples:
        raise lines.fault(body.line_numbers[samples.index("")], "the sample has no name. Add one.")
    refuse_repeats(samples, lines.name, "lines", body.line_numbers.__getitem__)
    facts = {layout.header[c] or f"column {c + 1}": body.texts[c] for c in body.texts if c != at}
    return Parts(
        format=layout.format,
        data=body.values,
        genes=[layout.header[column] for column in layout.numbers],
        annotations=pd.DataFrame(facts, index=pd.Index(samples)),
        set_aside=_set_aside(lines, layout, body, {at}),
        samples_in_rows=True,
    )


def _row_names(lines: Lines, body: Body, column: int | None, kind: str) -> list[str]:
    if column is not None:
        return body.texts[column]
    notes.note(f"{lines.name} has no column of ids, so its {kind} are numbered from 1.")
    return [str(number) for number in range(1, len(body.values) + 1)]


def _set_aside(lines: Lines, layout: Layout, body: Body, used: set[int | None]) -> list[str]:
    """Words for all that is not data. A nameless column of numbers is an error."""
    names = [layout.header[column] for column in sorted(layout.unread) if layout.header[column]]
    for column, cells in body.texts.items():
        if column in used or not (layout.header[column] or any(cells)):
            continue
        if not layout.header[column] and column > layout.numbers[0]:
            row = next(at for at, cell in enumerate(cells) if cell)
            if not tally(cells[row : row + 1])[1]:
                raise _nameless(lines, body.line_numbers[row], column)
        names.append(layout.header[column] or f"column {column + 1}")
    names = list(dict.fromkeys(names))
    return layout.set_aside + [f"the column{'s' * (len(names) > 1)} {listed(names, 12)}"] * bool(
        names
    )


def _fill_blank_counts(values: Floats, source: str) -> None:
    """Some programs leave a count of zero empty. Then a table has ones, but no zero."""
    if any((part > np.floor(part)).any() or (part <= 0).any() for part in in_memory_order(values)):
        return
    (least, greatest), is_blank = extremes(values), np.isnan(values)
    if least == 1 and greatest > _GREATEST_CODE and is_blank.any():
        values[is_blank] = 0
        notes.note(
            f"{source} holds counts with no zero, so its "
            f"{counted(int(is_blank.sum()), 'empty cell')} are zeros. "
            f"{option_name('missing_code', 'blank')} keeps them missing."
        )
