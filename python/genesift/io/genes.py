"""A list of genes, or the `clusters.tsv` of a clustering."""

import csv
import re

import pandas as pd

from genesift import notes
from genesift.errors import DataError
from genesift.io.text import FilePath, open_text
from genesift.io.tsv import original_text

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
    with open_text(path) as file:
        lines = [
            (number, line)
            for number, line in enumerate(file, 1)
            if re.match(r"\W*\w", line) and line[0] != "#"
        ]
    if not lines:
        raise DataError(f"{path} is empty. Put one gene id on each line.")
    if lines[0][1].startswith(">"):
        raise DataError(f"{path} line {lines[0][0]}: this is FASTA. Give a list of gene ids.")
    typical = [line.strip("\n ") for _, line in lines[:20]]
    in_most = (each for each in "\t;," if 2 * sum(each in line for line in typical) >= len(typical))
    separator = next(in_most, " " if all(" " in line for line in typical) else "\t")
    rows = []
    for number, line in lines:
        try:
            cells = next(
                csv.reader([line.strip("\n ")], delimiter=separator, skipinitialspace=True)
            )
        except csv.Error as error:
            raise DataError(
                f"{path} line {number}: {error}. Put one gene id on each line."
            ) from None
        rows.append((number, [original_text(cell.strip()) for cell in cells]))
    return rows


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
