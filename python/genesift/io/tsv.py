"""Tab-separated output that a spreadsheet opens without running any of it."""

import re
from typing import TextIO

import pandas as pd

# Apostrophes that are already there count too, which makes the escape reversible.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?")


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def original_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def write_tsv(table: pd.DataFrame, file: TextIO) -> None:
    """Write a table without its index; a missing value is an empty cell."""
    safe = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [
                as_text(cell) if isinstance(cell, str) else cell
                for cell in table.iloc[:, position].tolist()
            ]
            safe.isetitem(position, pd.array(cells, dtype=object))
    header = [as_text(str(name)) for name in table.columns]
    safe.to_csv(file, sep="\t", index=False, header=header, lineterminator="\n")
