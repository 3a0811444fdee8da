from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Runner

__all__ = [
    "arrange",
    "arrange_sparse",
    "levels",
    "median_ratios",
    "summarise",
    "summarise_sparse",
    "thin",
    "thin_sparse",
    "transform",
    "transform_sparse",
]

_Floats: TypeAlias = NDArray[np.float64]
_Places: TypeAlias = NDArray[np.uintp]
_Sparse: TypeAlias = tuple[_Floats, NDArray[np.int32], NDArray[np.int64]]

def summarise(values: _Floats, scales: _Floats, level: float, runner: Runner) -> _Floats: ...
def summarise_sparse(
    table: _Sparse, width: int, scales: _Floats, level: float, runner: Runner
) -> _Floats: ...
def levels(
    values: _Floats, chosen: _Places, floor: float, sizes: _Floats, runner: Runner
) -> _Floats: ...
def median_ratios(
    values: _Floats, chosen: _Places, levels: _Floats, floor: float, runner: Runner
) -> _Floats: ...
def transform(values: _Floats, unit: float, scales: _Floats, runner: Runner) -> None: ...
def transform_sparse(
    values: _Floats, starts: NDArray[np.int64], unit: float, scales: _Floats, runner: Runner
) -> None: ...
def thin(values: _Floats, unit: float, shares: _Floats, key: bytes, runner: Runner) -> None: ...
def thin_sparse(
    table: _Sparse, width: int, unit: float, shares: _Floats, key: bytes, runner: Runner
) -> None: ...
def arrange(values: _Floats, rows: _Places, columns: _Places, runner: Runner) -> None: ...
def arrange_sparse(
    table: _Sparse, places: NDArray[np.int32], runner: Runner
) -> NDArray[np.int64]: ...
