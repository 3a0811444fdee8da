import numpy as np
from numpy.typing import NDArray

from . import Runner

__all__ = ["apply", "fit"]

def fit(
    values: NDArray[np.float64],
    scheme: str,
    given: tuple[float, float],
    draws: tuple[bytes, int] | None,
    runner: Runner,
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]: ...
def apply(
    values: NDArray[np.float64], cuts: NDArray[np.float64], runner: Runner
) -> NDArray[np.uint8]: ...
