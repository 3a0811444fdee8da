"""Gene symbols from a table of ids and symbols, or from a GTF or GFF3 file."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, counted, listed
from genesift.io import vocabulary
from genesift.io.lines import Line, Lines, open_lines
from genesift.io.text import FilePath
from genesift.matrix import Descriptions, Matrix, Table, as_matrix, match_ids

GeneNames: TypeAlias = FilePath | Mapping[Any, str] | pd.Series
"""A file of gene symbols, or the symbols by id."""

_ATTRIBUTE = re.compile(
    r'(?:^|; ?)(gene_id|transcript_id|ID|gene(?:_name|_symbol)?|Name)[ =]"?(?:gene[:-])?([^";]*)'
)


def with_gene_names(X: Table, gene_names: GeneNames | None) -> Matrix:
    """The table with these symbols, in place of any that it has for the same genes."""
    matrix, var = as_matrix(X), getattr(X, "var", None)
    if (
        isinstance(var, pd.DataFrame)
        and (at := vocabulary.symbol_column(list(var.columns))) is not None
    ):
        own = zip(matrix.genes, map(vocabulary.as_symbol, map(str, var.iloc[:, at])), strict=True)
        matrix = replace(matrix, symbols=Descriptions(pair for pair in own if pair[1]))
    if gene_names is None:
        return matrix
    found = symbols_of(matrix.genes.tolist(), gene_names, matrix.source)
    return replace(matrix, symbols=Descriptions(chain(matrix.symbols.items(), found.items())))


def symbols_of(genes: Sequence[Any], gene_names: GeneNames, origin: str) -> dict[Any, str]:
    """The symbols of those of the genes, which come from `origin`, that have one."""
    if isinstance(gene_names, str | os.PathLike):
        source, (id_columns, symbols) = str(gene_names), _read(gene_names)
    else:
        source, id_columns = "the gene names", [[str(name) for name in gene_names.keys()]]  # noqa: SIM118
        symbols = [str(symbol) for _, symbol in gene_names.items()]
    # An id may stand on many rows, and only some of them may give its symbol.
    symbols = list(map(vocabulary.as_symbol, symbols))
    named = [at for at, symbol in enumerate(symbols) if symbol]
    ids = [str(gene).partition("~")[0] for gene in genes]
    matches = (match_ids(ids, [column[at] for at in named]) for column in id_columns)
    rows = max(matches, key=lambda rows: int((rows >= 0).sum()))
    known = np.flatnonzero(rows >= 0)
    if not len(known):
        raise DataError(
            f"No gene of {origin} ({listed(ids[:3])}) has a symbol in {source}, whose ids "
            f"are like {listed(id_columns[0][:3])}. Give a file for this platform or species."
        )
    say = notes.warn if len(known) < len(ids) / 4 else notes.note
    say(f"Found symbols in {source} for {len(known):,} of {counted(len(ids), 'gene')}.")
    return {genes[at]: symbols[named[rows[at]]] for at in known.tolist()}


def _read(path: FilePath) -> tuple[list[Sequence[str]], Sequence[str]]:
    """Every column that may hold the ids, and the column of symbols."""
    with open_lines(path) as lines:
        body = (line for line in lines if not line.is_comment() and line.text[0] != "^")
        first = next((line for line in body if "\t" in line.text.strip()), None)
        if first is None:
            raise DataError(f"{path} must have a column of ids and a column of gene symbols.")
        if _is_feature(first):
            *ids, symbols = list(zip(*_features(chain([first], body)), strict=True)) or [(), ()]
            return list(ids), symbols
        rows = [line.cells() for line in chain([first], body)]
        if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:
            rows[0].insert(0, "")  # R writes no heading above its row names.
        columns = [column for column in zip_longest(*rows, fillvalue="") if any(column[1:])]
        at = _symbol_column([column[0] for column in columns], first, lines)
    return [*columns[:at], *columns[at + 1 :]], columns[at]


def _symbol_column(headings: list[str], first: Line, lines: Lines) -> int:
    """The column that is headed as symbols; of just two columns, otherwise the second."""
    at = vocabulary.symbol_column(headings)
    if len(headings) == 2:  # a first column called "gene" holds the ids
        return (
            0
            if at == 0 and vocabulary.bare(headings[0]) not in ("gene", "genes", "identifier")
            else 1
        )
    if at is not None or (at := vocabulary.position_of("name", headings)) is not None:
        return at
    if headings[2:3] == ["Gene Expression"]:  # 10x's features.tsv, which has no header
        return 1
    raise lines.fault(
        first.number, f'none of the columns {listed(headings, 12)} is called "symbol". Rename one.'
    )


def _is_feature(line: Line) -> bool:
    cells = line.text.split("\t")
    return len(cells) >= 9 and cells[3].isdecimal() and cells[6] in ("+", "-", ".")


def _features(lines: Iterable[Line]) -> Iterator[tuple[str, str, str]]:
    """The gene id, the transcript id and the symbol of a GTF or GFF3 file's features."""
    previous = ""
    for line in lines:
        cells = line.text.split("\t")
        # A transcript's exons, which are most of the file, only repeat its names.
        if len(cells) < 9 or (start := cells[8][:100]) == previous:
            continue
        previous, given = start, dict(_ATTRIBUTE.findall(cells[8]))
        own_name = given.get("Name") if cells[2].endswith("gene") else None
        if symbol := given.get("gene_name", given.get("gene_symbol", given.get("gene", own_name))):
            yield (
                given.get("gene_id") or given.get("ID", ""),
                given.get("transcript_id", ""),
                symbol,
            )
