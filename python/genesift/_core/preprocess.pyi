from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Runner

__all__ = [
    "arrange",
    "levels",
    "median_ratios",
    "moments",
    "ranges",
    "sparse_copy",
    "sparse_drop",
    "sparse_moments",
    "sparse_ranges",
    "sparse_thin",
    "sparse_transform",
    "thin",
    "transform",
]

_Floats: TypeAlias = NDArray[np.float64]
_Places: TypeAlias = NDArray[np.uintp]
_Genes: TypeAlias = NDArray[np.int32]
_Starts: TypeAlias = NDArray[np.int64]
_Layout: TypeAlias = tuple[_Starts, _Genes, int]

def ranges(values: _Floats, level: float, runner: Runner) -> _Floats: ...
def moments(values: _Floats, scales: _Floats, runner: Runner) -> _Floats: ...
def levels(
    values: _Floats, chosen: _Places, floor: float, sizes: _Floats, runner: Runner
) -> _Floats: ...
def median_ratios(
    values: _Floats, chosen: _Places, levels: _Floats, floor: float, runner: Runner
) -> _Floats: ...
def transform(values: _Floats, unit: float, scales: _Floats, runner: Runner) -> None: ...
def thin(values: _Floats, unit: float, shares: _Floats, key: bytes, runner: Runner) -> None: ...
def arrange(values: _Floats, rows: _Places, columns: _Places, runner: Runner) -> None: ...
def sparse_ranges(layout: _Layout, values: _Floats, level: float, runner: Runner) -> _Floats: ...
def sparse_moments(
    layout: _Layout, values: _Floats, scales: _Floats, runner: Runner
) -> _Floats: ...
def sparse_transform(
    layout: _Layout, values: _Floats, unit: float, scales: _Floats, runner: Runner
) -> None: ...
def sparse_thin(
    layout: _Layout, values: _Floats, unit: float, shares: _Floats, key: bytes, runner: Runner
) -> None: ...
def sparse_copy(
    layout: _Layout,
    values: _Floats | NDArray[np.float32],
    samples: _Places,
    places: _Genes,
    copy: tuple[_Genes, _Floats],
    runner: Runner,
) -> _Starts: ...
def sparse_drop(
    starts: _Starts, cells: tuple[_Genes, _Floats], places: _Genes, runner: Runner
) -> None: ...
