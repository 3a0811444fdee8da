"""Numbers that stand for a missing value."""

import re
from dataclasses import replace

import numpy as np

from genesift.matrix import Floats, Matrix, in_memory_order
from genesift.preprocess.scale import LARGEST_LOG


def missing_code(values: Floats, least: float, greatest: float) -> float | None:
    """An extreme made of nines that no measurement explains, if the table has one.

    That is the only negative value of a table, or the only one far from a table of logs.
    """
    for code in (least, greatest):
        if not re.fullmatch(r"-?99+\.(0|9+)", repr(code)):
            continue
        negative = large = fractional = False
        for part in in_memory_order(values):
            rest = part[part != code]
            negative |= bool((rest < 0).any())
            large |= bool((np.abs(rest) > LARGEST_LOG).any())
            fractional |= bool((rest > np.floor(rest)).any())
        if (code < 0 < greatest and not negative) or (fractional and not large):
            return code
    return None


def without_code(matrix: Matrix, code: float | None) -> Matrix:
    """The table with NaN in place of `code`."""
    if code is None:
        return matrix
    return replace(matrix, data=np.where(matrix.values == code, np.nan, matrix.values))
