"""A list of genes, or the `clusters.tsv` of a clustering."""

import re
from pathlib import Path

import pandas as pd

from genesift import notes
from genesift.errors import DataError
from genesift.io.lines import held, open_lines
from genesift.io.text import FilePath

_ID_HEADINGS = ("id", "gene", "genes", "gene_id", "gene id", "symbol", "name")
_Row = tuple[int, list[str]]


def read_genes(path: FilePath) -> list[str]:
    """The ids of a gene list; see `read_gene_table`."""
    return read_gene_table(path)["id"].tolist()


def read_gene_table(path: FilePath) -> pd.DataFrame:
    """Read the `genes` argument of `find_motifs`.

    Args:
        path: Ids, one to a line or all on one; or a table with a column `id` or `gene`.

    Returns:
        Each gene's `id`, and its `symbol` and `cluster` if the table has those columns.
    """
    rows = _rows(path)
    for position, (_, cells) in enumerate(rows[:10]):
        headings = [cell.casefold() for cell in cells]
        if heading := next((each for each in _ID_HEADINGS if each in headings), None):
            table = _table(path, rows[position + 1 :], headings, heading)
            # Nothing stands under a word such as "genes" that is part of a title.
            if len(table) or position == len(rows) - 1:
                return table
    return pd.DataFrame({"id": _list(path, rows)}, dtype=object)


def read_enriched_sets(path: Path) -> pd.DataFrame | None:
    """The `gene_sets.tsv` of a clustering, if that is what the file is."""
    try:
        types = {"cluster": int, "set": str, "p_value": float, "q_value": float}
        return pd.read_csv(path, sep="\t", usecols=list(types), dtype=types, keep_default_na=False)
    except (OSError, ValueError):
        return None


def _list(path: FilePath, rows: list[_Row]) -> list[str]:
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


def _table(path: FilePath, rows: list[_Row], headings: list[str], ids: str) -> pd.DataFrame:
    def column(heading: str) -> list[str]:
        at = headings.index(heading)
        return [cells[at] if at < len(cells) else "" for _, cells in rows]

    table = pd.DataFrame({"id": column(ids)}, dtype=object)
    if "symbol" in headings:
        table["symbol"] = column("symbol")
    if "cluster" in headings:
        numbers = [re.fullmatch(r"(\d{1,9})([.,]0+)?", cell) for cell in column("cluster")]
        for (line, cells), number in zip(rows, numbers, strict=True):
            if not number:
                raise DataError(
                    f"{path} line {line}: give a gene and its cluster's number, not {cells}."
                )
        table["cluster"] = [int(number[1]) for number in numbers if number]
    return table[table["id"] != ""]
