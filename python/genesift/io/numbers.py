"""Cells of text as numbers: missing values, decimal commas and thousands separators."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MISSING_WORDS = ("", "?", ".", "na", "n/a", "<na>", "nan", "-nan", "null", "none")
_EXCEL_ERRORS = ("#N/A", "#VALUE!", "#DIV/0!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV")
_MISSING = frozenset(
    {"NaN", *_EXCEL_ERRORS}
    | {spelt for word in _MISSING_WORDS for spelt in (word, word.upper(), word.title())}
)
_LOCAL_EXCEL_ERROR = re.compile(r"#[¡¿]?[^\W\d]+(/0)?[!?]|#N/\w")

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NUMBER = re.compile(
    r"\s*[+\-−]?([0-9]+|[0-9]{1,3}([.,'’ \xa0\u202f][0-9]{3})+|(?=[.,][0-9]))"
    r"([.,][0-9]*)?([eE][+\-−]?[0-9]+)?\s*"
)
_GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{group}'’ \xa0\u202f]\d{{3}})+(\{decimal}\d*)?")
    for decimal, group in (".,", ",.")
}
# A mark is surely decimal unless one to three digits precede it and exactly three follow.
_SURELY_DECIMAL = {
    mark: re.compile(
        rf"\{mark}(?:\d{{1,2}}\b|\d{{4}}|\d+[eE])|(?:\b0|\d{{4}})\{mark}\d"
        rf"|\{other}\d{{3}}\{mark}|\{other}\d{{3}}\{other}"
    )
    for mark, other in (".,", ",.")
}
_PIECE = 1 << 16
_WHOLE_CELL = re.compile(r"(?:^|\t)-?[1-9]\d{1,2}(?:\t|$)")


def is_missing(cell: str) -> bool:
    """Whether a stripped cell stands for a missing value."""
    return cell in _MISSING or (cell[0] == "#" and bool(_LOCAL_EXCEL_ERROR.fullmatch(cell)))


def is_number(cell: str) -> bool:
    """Whether a cell is a number in some country's spelling."""
    return _NUMBER.fullmatch(cell) is not None


def as_code(cell: str) -> str:
    """A label, with 1.0 as 1."""
    return whole[1] if (whole := re.fullmatch(r"(-?[0-9]+)[.,]0+", cell)) else cell


class BadCellError(Exception):
    """The cell at `position` is no finite number."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem


class NumberParser:
    """Parses one file's numbers, and holds the whole file to the first decimal mark it meets."""

    def __init__(self, separator: str | None) -> None:
        self.separator = separator
        self.decimal: str | None = None

    def parse(self, text: str, *, exactly: bool) -> NDArray[np.float64]:
        """The numbers of tab-separated cells.

        `exactly` gives the nearest float to each, at twice the time. Without it they come out
        as from `pandas.read_csv`, which can miss the last digits of a number of over 15.
        """
        self.decimal = self.decimal or self._decimal_mark(text)
        values = None if self.decimal else _whole_numbers(text)
        if values is None and (self.decimal != "," or "." not in text):
            with suppress(ValueError):
                values = _floats(text.replace(",", ".") if self.decimal == "," else text, exactly)
        if values is None:
            values = _floats("\t".join(map(self._plain, *_numbered(text))), exactly)
        if np.isinf(values).any():
            position = int(np.isinf(values).argmax())
            raise _infinite(position, text.split("\t")[position])
        return values

    def _decimal_mark(self, text: str) -> str | None:
        present = [mark for mark in ".," if mark in text]
        if not present or (present == ["."] and self.separator != ";"):
            return "." if present else None
        proofs = {m: found.start() for m in ".," if (found := _SURELY_DECIMAL[m].search(text))}
        if proofs:
            return min(proofs, key=proofs.__getitem__)
        # Every mark has three digits after it. Only thousands mix so with smaller whole numbers.
        if len(present) == 1 and not _WHOLE_CELL.search(text):
            return present[0]
        for position, cell in zip(*_numbered(text), strict=True):
            if present[-1] in cell and is_number(cell):
                raise BadCellError(
                    position,
                    f'"{cell}" could have a decimal mark or a thousands separator. Save the '
                    "table with tabs and decimal points, and without thousands separators.",
                )
        return None

    def _plain(self, position: int, cell: str) -> str:
        """The cell as the parser takes it."""
        plain = cell.strip().replace("−", "-")
        if is_missing(plain):
            return ""
        decimal = self.decimal or "."
        if _GROUPED[decimal].fullmatch(plain):
            plain = re.sub(rf"[^\d+\-{decimal}]", "", plain)
        if decimal == ",":
            plain = plain.translate({ord(","): ".", ord("."): ","})
        if _PLAIN.fullmatch(plain):
            return plain if np.isfinite(float(plain)) else "inf"
        if plain.lower().lstrip("+-") in ("inf", "infinity", "∞"):
            raise _infinite(position, cell)
        if is_number(cell):
            mark = "comma" if decimal == "," else "point"
            problem = f"does not fit the decimal {mark} of the other numbers. Use one throughout."
        else:
            problem = "is not a number. Correct it, or leave the cell empty if it is missing."
        raise BadCellError(position, f'"{cell.strip()[:40]}" {problem}')


def _numbered(text: str) -> tuple[range, list[str]]:
    cells = text.split("\t")
    return range(len(cells)), cells


def _infinite(position: int, cell: str) -> BadCellError:
    return BadCellError(
        position,
        f'"{cell.strip()[:40]}" is infinite, as the log of 0 is. Give the values before the log, '
        "or leave the cell empty.",
    )


def _whole_numbers(text: str) -> NDArray[np.float64] | None:
    """Counts, which NumPy parses fastest; None if any cell is something else."""
    # An older NumPy only warns that it has cut a float short.
    with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
        return np.loadtxt([text], np.int64, comments=None, delimiter="\t", ndmin=1).astype(float)
    return None


class _Pieces:
    """The cells as a file for pandas, without the copies that `io.StringIO` would make."""

    def __init__(self, text: str) -> None:
        pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
        # pandas takes a column's width and kind from its first cell, so that is a plain number.
        self._pieces = chain(["0\t"], pieces, ["\t"])

    def __iter__(self) -> Iterator[str]:
        return self._pieces

    def read(self, _size: int) -> str:
        return next(self._pieces, "")


def _floats(text: str, exactly: bool) -> NDArray[np.float64]:
    if exactly:
        cells = "\t".join(["nan" if cell in _MISSING else cell for cell in text.split("\t")])
        return np.loadtxt([cells], np.float64, comments=None, delimiter="\t", ndmin=1)
    # As one long column, because pandas pays for each column and a table may have thousands.
    column = pd.read_csv(
        _Pieces(text),  # type: ignore[call-overload]
        sep="\0",
        lineterminator="\t",
        header=None,
        quoting=3,
        dtype=np.float64,
        na_values=sorted(_MISSING),
        keep_default_na=False,
        skip_blank_lines=False,
    )
    values: NDArray[np.float64] = column.to_numpy()[1:, 0]
    return values
