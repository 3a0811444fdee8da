"""Numbers that stand for a missing value."""

from dataclasses import replace

import numpy as np

from genesift.matrix import Floats, Matrix, extremes, in_memory_order
from genesift.preprocess.scale import BACKGROUND, LARGEST_BOUNDED, Distribution

_MIN_VALUES = 20


def missing_code(distribution: Distribution) -> float | None:
    """The table's least or greatest value, if no measurement explains it.

    Such a value lies far from all the others, where a floor or ceiling adjoins them.
    """
    table = distribution.table
    if table.sparse is not None or table.genotypes is not None:
        return None
    for code in (distribution.least, distribution.greatest):
        # The log of a small pseudocount lies far out too, but nobody typed it.
        if not (code.is_integer() or (abs(code) >= 99 and code == round(code, 2))):
            continue
        rest = distribution.values[distribution.values != code]
        if len(rest) < _MIN_VALUES or not _is_far(code, rest[0], rest[-1]):
            continue
        count, low, high = _without(table.values, code)
        # One value alone is more likely a measurement, unless it dwarfs the rest.
        is_repeated = count > 1 or code <= -99 or code - high > 10 * (high - low)
        if (
            is_repeated
            and _is_far(code, low, high)
            and not _are_true_zeros(code, count, table.values)
        ):
            return code
    return None


def _is_far(code: float, low: float, high: float) -> bool:
    """Whether `code` lies far outside values from `low` to `high`."""
    if code > high:  # Upper tails are long.
        return code - high > max(2 * (high - low), 2) and high > low
    if high > LARGEST_BOUNDED:
        return (code < 0 <= low) or (code == 0 and low >= BACKGROUND) or low - code > high - low
    return low - code > max((high - low) / 3, 2) and high > low


def _without(values: Floats, code: float) -> tuple[int, float, float]:
    """How often `code` occurs, and the extremes of the other values."""
    count, ends = 0, []
    for part in in_memory_order(values):
        is_code = part == code
        count += int(np.count_nonzero(is_code))
        rest = np.where(is_code, np.nan, part)
        ends.append([np.fmin.reduce(rest, axis=None), np.fmax.reduce(rest, axis=None)])
    return count, *extremes(np.array(ends))


def _are_true_zeros(code: float, count: int, values: Floats) -> bool:
    """Whether zeros are as in single cells: half of the cells, or among counts per million."""
    if code != 0:
        return False
    totals = np.nansum(values, axis=1)
    return bool(
        2 * count >= values.size or (len(totals) > 1 and totals.std() < totals.mean() / 100)
    )


def without_code(matrix: Matrix, code: float | None) -> Matrix:
    """The table with NaN in place of `code`."""
    if code is None:
        return matrix
    return replace(matrix, data=np.where(matrix.values == code, np.nan, matrix.values))
