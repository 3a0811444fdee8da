"""A long table, which has a row for each gene in each sample."""

from itertools import combinations

import numpy as np
import pandas as pd

from genesift import notes
from genesift._runtime.memory import require_table
from genesift.errors import listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import Lines
from genesift.io.table.body import Body
from genesift.io.table.model import Layout, Parts, TableOptions
from genesift.matrix import Floats, Indices
from genesift.matrix.sample_names import among

_MAX_COLUMNS = 20


def as_texts(numbers: Floats) -> list[str]:
    """Numbers that turn out to be names or codes."""
    return ["" if x != x else repr(x).removesuffix(".0") for x in numbers.tolist()]


def pivoted(lines: Lines, layout: Layout, body: Body, options: TableOptions) -> Parts | None:
    """The table with a row for each sample, or None if it is not a long one."""
    header, texts, numbers = layout.header, dict(body.texts), list(layout.numbers)
    if len(header) > _MAX_COLUMNS and len(numbers) > 1:
        return None
    for at, column in enumerate(layout.numbers):
        if len(numbers) > 1 and vocabulary.names_samples(header[column]):
            texts[column] = as_texts(body.values[:, at])
            numbers.remove(column)
    if len(texts) < 2 or (
        len(numbers) > 1 and not any(vocabulary.names_samples(header[c]) for c in texts)
    ):
        return None
    coded = {c: pd.factorize(np.array(texts[c], dtype=object)) for c in list(texts)[:_MAX_COLUMNS]}
    if not (axes := _axes(header, coded, options)):
        return None
    if len(numbers) > 1:
        if not vocabulary.names_genes(header[axes[1]]):
            return None
        raise lines.fault(
            layout.header_line,
            "this is a long table with several columns of values: "
            f"{listed((header[c] for c in numbers), 12)}. Choose one, as with "
            f"{option_name('sample_columns', f'^{header[numbers[0]]}$')}.",
        )
    (rows, samples), (columns, genes) = (coded[column] for column in axes)
    if (is_repeat := pd.Index(rows * len(genes) + columns).duplicated()).any() or "" in samples:
        at = int((is_repeat | (samples == "")[rows]).argmax())
        raise lines.fault(
            body.line_numbers[at],
            f'gene "{genes[columns[at]]}" has a second value in sample "{samples[rows[at]]}", or '
            "the sample has no name. A long table needs one row for each gene in each sample.",
        )
    require_table(len(genes), len(samples), lines.name)
    values = np.full((len(genes), len(samples)), np.nan)
    values[columns, rows] = body.values[:, layout.numbers.index(numbers[0])]
    notes.note(
        f'Read {lines.name} as a long table, with the samples in "{header[axes[0]]}", the genes '
        f'in "{header[axes[1]]}" and the values in "{header[numbers[0]]}".'
    )
    facts, symbols = (
        {
            header[c]: found
            for c in coded
            if c not in axes and (found := _by_level(codes, *coded[c]))
        }
        for codes in (rows, columns)
    )
    best = vocabulary.symbol_column(list(symbols))
    named = () if best is None else list(symbols.values())[best]
    return Parts(
        format="long table",
        data=values.T,
        genes=genes.tolist(),
        annotations=pd.DataFrame(facts, index=pd.Index(samples)),
        descriptions=named,
        symbols=named,
        set_aside=layout.set_aside,
    )


def _axes(
    header: list[str], coded: dict[int, tuple[Indices, np.ndarray]], options: TableOptions
) -> tuple[int, int] | None:
    """The columns of samples and of genes: two whose values recur, and whose pairs hardly do."""
    rows = len(next(iter(coded.values()))[0])
    sizes = {column: len(levels) for column, (_, levels) in coded.items()}
    pairs = [
        pair
        for a, b in combinations([column for column in coded if sizes[column] < 0.75 * rows], 2)
        if len(pd.unique(coded[a][0] * sizes[b] + coded[b][0])) > 0.75 * rows
        for pair in ((a, b), (b, a))
    ]

    def merit(pair: tuple[int, int]) -> tuple[int, ...]:
        sample, gene = pair
        return (
            header[gene] == options.id_column,
            any(among(coded[sample][1][:50].tolist(), options.labelled_names)),
            vocabulary.names_samples(header[sample]) + vocabulary.names_genes(header[gene]),
            sizes[gene] - sizes[sample],
        )

    return (
        max(pairs, key=merit, default=None)
        if max(sizes.values()) < 0.75 * rows or any(map(vocabulary.names_samples, header))
        else None
    )


def _by_level(groups: Indices, codes: Indices, levels: np.ndarray) -> list[str]:
    """A column's value in each group, or nothing unless it has one value in each."""
    first = codes[np.unique(groups, return_index=True)[1]]
    return levels[first].tolist() if np.array_equal(first[groups], codes) else []
