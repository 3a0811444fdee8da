"""From a file to a `TableFile`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from genesift import notes
from genesift._options import MergeRule
from genesift._runtime.checks import one_of
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import Lines, clean, open_lines
from genesift.io.table import ids
from genesift.io.table.body import Body, columns_set_aside, read_body
from genesift.io.table.h5ad import is_h5ad, read_h5ad
from genesift.io.table.ids import Genes
from genesift.io.table.marked import marked_layout
from genesift.io.table.model import Hints, Layout, TableFile
from genesift.io.table.plain import plain_layout
from genesift.io.text import FilePath
from genesift.matrix import Descriptions, Matrix, duplicate_ids

_NO_DESCRIPTION = ("", "na", "NA", "-666", "---")


def read_table(
    path: FilePath, hints: Hints, sheet: str | int | None = None, merge_repeats: str | None = None
) -> TableFile:
    """Read a table of any format, and say what was set aside."""
    if merge_repeats is not None:
        one_of("merge_repeats", merge_repeats, MergeRule)
    if is_h5ad(path):
        genes, annotations = read_h5ad(path)
        _refuse_repeats(annotations.index.tolist(), str(path), "rows", lambda at: at + 1)
        return _finished(genes, annotations, "h5ad", [], str(path), merge_repeats)
    with open_lines(path, sheet) as lines:
        if sheet is not None and lines.separator:
            notes.note(f"{path} is not a workbook, so {option_name('sheet')} does not apply to it.")
        layout = marked_layout(lines)
        if layout and hints.samples_in_rows:
            raise OptionError(
                f"{path} is a {layout.format} file, which always has genes in rows. "
                f"Leave out {option_name('samples_in_rows')}."
            )
        layout = layout or plain_layout(lines, hints)
        _check_header(lines, layout)
        body = read_body(lines, layout, hints.label_column)
    parts = _by_row if layout.samples_in_rows else _by_column
    genes, annotations = parts(lines, layout, body)
    aside = [*layout.set_aside, *columns_set_aside(lines, layout, body)]
    if layout.has_other_rows and layout.column_facts:
        aside.append(f"the sample annotation in {listed(layout.column_facts, 12)}")
    if rows := body.other_rows:
        aside.append(f"the row{'s' * (len(rows) > 1)} {listed(rows, 12)}")
    is_htseq = any(name.startswith("__") for name in body.other_rows)
    kind = "HTSeq counts" if is_htseq else layout.format
    table = _finished(genes, annotations, kind, aside, str(path), merge_repeats)
    return replace(table, samples_in_rows=layout.samples_in_rows)


def _check_header(lines: Lines, layout: Layout) -> None:
    names = [layout.header[column] for column in layout.numbers]
    if "" in names:
        column = layout.numbers[names.index("")] + 1
        raise lines.fault(
            layout.header_line,
            f"column {column} holds numbers but has no name. Name it or delete it.",
        )
    if layout.samples_in_rows:
        return
    _refuse_repeats(
        names, lines.place(layout.header_line), "columns", lambda at: layout.numbers[at] + 1
    )


def _refuse_repeats(names: list[str], where: str, unit: str, place: Callable[[int], int]) -> None:
    first: dict[str, int] = {}
    for at, name in enumerate(names):
        if first.setdefault(name, at) != at:
            raise DataError(
                f'{where}: the sample name "{name}" is repeated, in {unit} {place(first[name])} '
                f"and {place(at)}. Give each sample its own name."
            )


def _by_column(lines: Lines, layout: Layout, body: Body) -> tuple[Genes, pd.DataFrame]:
    """The parts of a table with a column for each sample."""
    names = _row_names(lines, layout, body, "genes")
    descriptions = [""] * len(names)
    if layout.description is not None:
        descriptions = list(map(clean, body.texts[layout.description]))
    if "" in names:
        # cBioPortal, for one, leaves the symbol empty and gives the Entrez id alone.
        spare = [
            c for c in body.texts if c != layout.id and vocabulary.names_genes(layout.header[c])
        ]
        for row in (row for row, name in enumerate(names) if not name):
            names[row] = next(filter(None, (clean(body.texts[c][row]) for c in spare)), "")
    samples = pd.Index([layout.header[column] for column in layout.numbers])
    return Genes(body.values, names, descriptions), pd.DataFrame(layout.column_facts, index=samples)


def _by_row(lines: Lines, layout: Layout, body: Body) -> tuple[Genes, pd.DataFrame]:
    """The parts of a table with a row for each sample."""
    samples = _row_names(lines, layout, body, "samples")
    if "" in samples:
        raise lines.fault(body.line_numbers[samples.index("")], "the sample has no name. Add one.")
    _refuse_repeats(samples, lines.name, "lines", body.line_numbers.__getitem__)
    facts = {
        layout.header[column] or f"column {column + 1}": list(map(clean, cells))
        for column, cells in body.texts.items()
        if column != layout.id
    }
    names = [layout.header[column] for column in layout.numbers]
    genes = Genes(body.values.T, names, [""] * len(names))
    return genes, pd.DataFrame(facts, index=pd.Index(samples))


def _row_names(lines: Lines, layout: Layout, body: Body, kind: str) -> list[str]:
    if layout.id is not None:
        return list(map(clean, body.texts[layout.id]))
    notes.note(f"{lines.name} has no column of ids, so its {kind} are numbered from 1.")
    return [str(number) for number in range(1, len(body.values) + 1)]


def _finished(
    genes: Genes,
    annotations: pd.DataFrame,
    kind: str,
    aside: Sequence[str],
    source: str,
    merge: str | None,
) -> TableFile:
    samples = annotations.index
    if aside:
        notes.note(f"Set aside from {source}: {'; '.join(aside)}.")
    if nameless := genes.ids.count(""):
        notes.warn(
            f'{source} has {counted(nameless, "gene")} with no id, now "{duplicate_ids.UNNAMED}".'
        )
        genes = genes._replace(ids=[name or duplicate_ids.UNNAMED for name in genes.ids])
    if damaged := duplicate_ids.date_like(genes.ids):
        ids.warn_of_dates(damaged, source)
    never_merged = duplicate_ids.never_merged(damaged)
    genes, repeated = ids.with_unique_ids(genes, samples, merge, never_merged, source)
    described = zip(genes.ids, genes.descriptions, strict=True)
    descriptions = Descriptions((g, text) for g, text in described if text not in _NO_DESCRIPTION)
    matrix = Matrix(
        genes.values.T,
        samples.rename("sample"),
        pd.Index(genes.ids, name="gene"),
        descriptions,
        source,
        merge_rule=merge if set(repeated) - never_merged else None,
    )
    return TableFile(
        matrix=matrix,
        format=kind,
        annotations=annotations,
        set_aside=tuple(aside),
        repeated_ids=tuple(repeated),
        date_like_ids=tuple(damaged),
    )
