"""Cells of text as numbers: missing values, decimal commas and thousands separators."""

import math
import re
from collections.abc import Iterable, Sequence

from genesift.errors import option_name

MISSING_WORDS = (
    *("na", "nan", "null", "n/a", "?", ".", "<na>", "-nan", "none", "undetermined", "filtered"),
    *("#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!", "#nv"),
    *("#na", "#n/a n/a", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"),
)
"""In any letter case: R's, pandas's, Excel's, and those of qPCR and proteomics software."""
_LOCAL_EXCEL_ERROR = re.compile(r"#[¡¿]?[^\W\d]+(/0)?[!?]|#N/\w!?")

_PLAIN = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)", re.I | re.A)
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
_FEW_POINTS = 5


def is_missing(cell: str) -> bool:
    """Whether a stripped cell stands for a missing value."""
    return not cell or cell.lower() in MISSING_WORDS or bool(_LOCAL_EXCEL_ERROR.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether a cell is a number in some country's spelling."""
    return _NUMBER.fullmatch(cell) is not None


def as_code(cell: str) -> str:
    """A label, with 1.0 as 1."""
    return whole[1] if (whole := re.fullmatch(r"(-?[0-9]+)[.,]0+", cell)) else cell


class BadCellError(Exception):
    """The cell at `position` is no finite number."""

    def __init__(self, position: int, cell: str, problem: str) -> None:
        super().__init__(position, cell, problem)
        self.position, self.problem = position, f'"{cell[:40]}" {problem}'


class NumberParser:
    """Parses one file's numbers, and holds the whole file to the first decimal mark it meets."""

    def __init__(self, separator: str | None = None, missing: Iterable[str] = ()) -> None:
        self.separator = separator
        self.missing = [word.lower() for word in missing]
        self.decimal: str | None = None
        self._has_met_a_mark = False

    def parse(self, cells: Sequence[str]) -> list[float]:
        """The nearest float to each cell."""
        self.learn(cells)
        return [self._number(position, cell) for position, cell in enumerate(cells)]

    def learn(self, cells: Sequence[str]) -> None:
        """Settle the decimal mark, if these cells are the first to have one."""
        numbers = [] if self._has_met_a_mark else list(filter(is_number, cells))
        text = "\t".join(numbers)
        present = [mark for mark in ".," if mark in text]
        self._has_met_a_mark |= bool(present)
        if proofs := {m: at.start() for m in ".," if (at := _SURELY_DECIMAL[m].search(text))}:
            self.decimal = min(proofs, key=proofs.__getitem__)
        elif len(present) == 1:
            # Every mark has three digits after it. Thousands would mix with smaller whole numbers,
            # and with no larger ones. A point needs a few such cells to be doubted.
            sizes = {len(cell) for cell in numbers if cell.isdecimal()}
            is_usual = present == ["."] and self.separator != ";" and text.count(".") < _FEW_POINTS
            if is_usual or max(sizes, default=0) not in (2, 3):
                self.decimal = present[0]

    def _number(self, position: int, cell: str) -> float:
        plain, decimal = cell.replace("−", "-"), self.decimal or "."
        if is_missing(plain) or cell.lower() in self.missing:
            return math.nan
        if _GROUPED[decimal].fullmatch(plain):
            plain = re.sub(rf"[^\d+\-{decimal}]", "", plain)
        if decimal == ",":
            plain = plain.translate({ord(","): ".", ord("."): ","})
        if not self.decimal and is_number(cell) and ("." in cell or "," in cell):
            problem = (
                "could have a decimal mark or a thousands separator. Save the table with tabs "
                "and decimal points, and without thousands separators."
            )
        elif _PLAIN.fullmatch(plain):
            if math.isfinite(value := float(plain)):
                return value
            problem = (
                "is infinite, as the log of 0 is. Give the values before the log, or take it as "
                f"missing with {option_name('missing_code', cell[:40])}."
            )
        elif is_number(cell):
            mark = "comma" if decimal == "," else "point"
            problem = f"does not fit the decimal {mark} of the other numbers. Use one throughout."
        else:
            problem = (
                f"is not a number. Correct it, or give {option_name('missing_code', cell[:40])} if "
                "it stands for a missing value."
            )
        raise BadCellError(position, cell, problem)
