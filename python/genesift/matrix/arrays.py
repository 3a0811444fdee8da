"""Rearranging and scanning dense values in pieces that fit the cache."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

_BLOCK_CELLS = 1 << 15
_PAGE_CELLS = 512


def is_all(positions: Indices, count: int) -> bool:
    return len(positions) == count and np.array_equal(positions, np.arange(count))


def in_c_order(values: Floats) -> Floats:
    return values if values.flags.c_contiguous else gather(values, *map(np.arange, values.shape))


def gather(values: Floats, rows: Indices, columns: Indices) -> Floats:
    """`values[np.ix_(rows, columns)]` in C order, several times as fast and with no second copy."""
    result = np.empty((len(rows), len(columns)))
    if abs(values.strides[1]) <= abs(values.strides[0]):
        _fill(result, values, rows, columns)
        return result
    # The first band would touch every fresh page in one long call, which Ctrl-C cannot enter.
    for part in in_memory_order(result):
        part.flat[::_PAGE_CELLS] = 0
    # Columns lie together here, so take a band of them and turn it.
    step = max(_BLOCK_CELLS // max(len(rows), 1), 16)
    space = np.empty((min(step, len(columns)), len(rows)))
    for start in range(0, len(columns), step):
        chosen = columns[start : start + step]
        _fill(space[: len(chosen)], values.T, chosen, rows)
        result[:, start : start + step] = space[: len(chosen)].T
    return result


def _fill(result: Floats, values: Floats, rows: Indices, columns: Indices) -> None:
    """`gather` into `result`, from values whose rows lie together."""
    height, width = values.shape
    all_rows, all_columns = is_all(rows, height), is_all(columns, width)
    step = max(_BLOCK_CELLS // max(width, 1), 1)
    for start in range(0, len(rows), step):
        span = slice(start, start + step)
        block = values[span] if all_rows else values[rows[span]]
        if all_columns:
            result[span] = block
        else:  # In its default mode, `take` would write to a buffer first.
            block.take(columns, axis=1, out=result[span], mode="wrap")


def in_memory_order(values: Floats) -> Iterator[Floats]:
    """Every value once, in views that fit the cache."""
    values = values.T if values.flags.f_contiguous else values
    step = max(2 * _BLOCK_CELLS // max(values.shape[1], 1), 1)
    return (values[start : start + step] for start in range(0, len(values), step))


def extremes(values: Floats) -> tuple[float, float]:
    """The least and greatest value; zeros if every cell is missing."""
    least = greatest = np.nan
    for part in in_memory_order(values):
        least = np.fmin.reduce(part, axis=None, initial=least)
        greatest = np.fmax.reduce(part, axis=None, initial=greatest)
    return (0.0, 0.0) if np.isnan(least) else (float(least) + 0.0, float(greatest) + 0.0)
