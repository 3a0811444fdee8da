"""Cells of text as numbers: missing values, decimal commas and thousands separators."""

import re

import numpy as np
from numpy.typing import NDArray

from genesift._core.numbers import parse_cells

_MISSING_WORDS = ("", "?", ".", "na", "n/a", "<na>", "nan", "-nan", "null", "none")
_EXCEL_ERRORS = ("#N/A", "#VALUE!", "#DIV/0!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV")
_OF_PANDAS = ("NaN", "-NaN", "#NA", "#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN")
_MISSING = frozenset(
    {*_OF_PANDAS, *_EXCEL_ERRORS}
    | {spelt for word in _MISSING_WORDS for spelt in (word, word.upper(), word.title())}
)
_BY_LENGTH = sorted(_MISSING, key=len)
_LOCAL_EXCEL_ERROR = re.compile(r"#[¡¿]?[^\W\d]+(/0)?[!?]|#N/\w!?")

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

    def parse(self, text: str) -> NDArray[np.float64]:
        """The numbers of tab-separated cells, each as the nearest float."""
        self.decimal = self.decimal or self._decimal_mark(text)
        values = None
        if self.decimal != "," or "." not in text:
            values = parse_cells(
                text.replace(",", ".") if self.decimal == "," else text, _BY_LENGTH
            )
        if values is None:
            values = np.array([float(cell or "nan") for cell in map(self._plain, *_numbered(text))])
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
            return plain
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
