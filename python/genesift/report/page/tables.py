"""Tables as a page shows them: the first rows, with numbers rounded for reading."""

from __future__ import annotations

from typing import Any, NamedTuple

import pandas as pd

MAX_ROWS = 1000
_MAX_LETTERS = 250_000
_MAX_CELL_LENGTH = 500


class Shown(NamedTuple):
    """A table as text. `numeric` says which columns sort as numbers."""

    name: str
    title: str
    columns: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    total: int


def shown(name: str, title: str, table: pd.DataFrame, most: int = MAX_ROWS) -> Shown:
    """Up to `most` rows, and fewer if they are very wide."""
    columns = [column for _, column in table.head(most).items()]
    rows, letters = [], 0
    for row in zip(*map(as_text, columns), strict=True):
        rows.append(row)
        letters += sum(map(len, row)) + 4 * len(row)
        if letters > _MAX_LETTERS * max(most / MAX_ROWS, 1):
            break
    numeric = [column.dtype.kind in "iuf" for column in columns]
    return Shown(name, title, [str(column) for column in table.columns], numeric, rows, len(table))


def as_text(column: pd.Series[Any]) -> list[str]:
    """A column's cells. Numbers share their decimals, so that they line up."""
    typical = column.abs().median() if column.dtype.kind == "f" and column.notna().any() else 0
    decimals = 3 if typical < 10 else 2 if typical < 100 else 1
    return [_text(cell, decimals) for cell in column.tolist()]


def _text(cell: Any, decimals: int) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, float):
        return (
            f"{cell:.{decimals}f}"
            if 10 ** (1 - decimals) <= abs(cell) < 1e9 or not cell
            else f"{cell:.2g}"
        )
    text = str(cell)
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:_MAX_CELL_LENGTH]}…"
