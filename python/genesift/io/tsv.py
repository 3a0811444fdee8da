"""Tab-separated output that R reads whole, and a spreadsheet opens without running any of it."""

import re
from collections.abc import Callable, Iterable
from typing import TextIO

import numpy as np
import pandas as pd

from genesift._core.tsv import float_cells

# Apostrophes that are already there count too, which makes the escape reversible.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[-+/]+")
"""Numbers, and genotypes such as +/-."""
_NEEDS_QUOTES = re.compile("[\t\n\r\"'#]")
"""To R's `read.table`, a bare apostrophe opens a quotation and a bare # ends the line."""
_SIGNS = "\t\n\r\"'#=+-@"
"""Text with none of these is written as it is."""
_BLOCK_CELLS = 200_000


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def original_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quoted(cell: str) -> str:
    """A cell in double quotes, with its own doubled."""
    return '"' + cell.replace('"', '""') + '"'


def tsv_cell(text: str) -> str:
    """Text as a cell of a tab-separated file."""
    cell = as_text(text)
    return quoted(cell) if _NEEDS_QUOTES.search(cell) else cell


def text_cells(values: Iterable[object], cell: Callable[[str], str] = tsv_cell) -> list[str]:
    """Each value through `cell`, which most columns can skip."""
    texts = list(map(str, values))
    joined = "".join(texts)
    return list(map(cell, texts)) if any(sign in joined for sign in _SIGNS) else texts


def write_tsv(table: pd.DataFrame, file: TextIO) -> None:
    """Write a table without its index; a missing value is an empty cell."""
    file.write("\t".join(text_cells(table.columns)) + "\n")
    step = max(_BLOCK_CELLS // max(table.shape[1], 1), 1000)
    for start in range(0, len(table), step):
        columns = [_cells(column) for _, column in table.iloc[start : start + step].items()]
        file.write("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n")


def _cells(column: pd.Series) -> list[str]:
    if column.dtype == np.float64:
        return float_cells(column.to_numpy())
    cells = text_cells(column.tolist())
    for position in np.flatnonzero(column.isna()):
        cells[position] = ""
    return cells
