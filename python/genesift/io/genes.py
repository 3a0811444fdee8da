"""A list of genes, or the `clusters.tsv` of a clustering."""

import re

import pandas as pd

from genesift import notes
from genesift.errors import DataError
from genesift.io.lines import held, open_lines
from genesift.io.text import FilePath

_ID_HEADINGS = ("id", "gene", "genes", "gene_id", "gene id", "symbol", "name")
_Row = tuple[int, list[str]]


def read_genes(path: FilePath) -> "list[str] | pd.Series[int]":
    """Read the `genes` argument of `find_motifs`.

    Args:
        path: Ids, one to a line or all on one; or a table with a column `id` or `gene`.

    Returns:
        The ids or, if the table has a `cluster` column, the cluster numbers by id.
    """
    rows = _rows(path)
    for position, (_, cells) in enumerate(rows[:10]):
        headings = [cell.casefold() for cell in cells]
        if heading := next((each for each in _ID_HEADINGS if each in headings), None):
            body, column = rows[position + 1 :], headings.index(heading)
            if "cluster" in headings:
                return _clusters(path, body, column, headings.index("cluster"))
            return [cells[column] for _, cells in body if any(cells[column : column + 1])]
    if len(rows) > 1 and all(len(cells) == 2 and cells[1].isdecimal() for _, cells in rows[1:]):
        raise DataError(
            f"{path} line {rows[0][0]}: each gene has a number, but no heading says what it is. "
            'For clusters, head the columns "id" and "cluster"; for a list, keep only the ids.'
        )
    cells = [cell for _, cells in rows for cell in cells]
    if len(rows) == 1:
        return " ".join(cells).split()
    # Rows of ids that differ in length are one wrapped list. Any others are a table.
    sizes = {len(cells) for _, cells in rows}
    if max(sizes) > 1 and (len(sizes) == 1 or any(" " in cell for cell in cells)):
        notes.note(f"{path} has no heading that names its ids, so they are its first column.")
        cells = [next(filter(None, cells), "") for _, cells in rows]
    return [cell for cell in cells if cell]


def _rows(path: FilePath) -> list[_Row]:
    """The cells of each line that has any, with its number."""
    # A bar is part of many ids, as in TP53|7157.
    with open_lines(path, separators="\t;, ") as lines:
        filled = [line for line in held(lines, path) if re.match(r"(?!#)\W*\w", line.text)]
    if not filled:
        raise DataError(f"{path} is empty. Put one gene id on each line.")
    if filled[0].text.startswith(">"):
        raise DataError(f"{path} line {filled[0].number}: this is FASTA. Give a list of gene ids.")
    return [(line.number, line.cells()) for line in filled]


def _clusters(path: FilePath, rows: list[_Row], ids: int, clusters: int) -> "pd.Series[int]":
    for number, cells in rows:
        if len(cells) <= max(ids, clusters) or not re.fullmatch(
            r"\d{1,9}([.,]0+)?", cells[clusters]
        ):
            raise DataError(
                f"{path} line {number}: give a gene and its cluster's number, not {cells}."
            )
    numbers = [int(re.split("[.,]", cells[clusters])[0]) for _, cells in rows]
    return pd.Series(numbers, index=[cells[ids] for _, cells in rows], name="cluster", dtype=int)
