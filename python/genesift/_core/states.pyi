import numpy as np
from numpy.typing import NDArray

from . import Runner

__all__ = ["apply", "learn"]

def learn(
    values: NDArray[np.float64], scheme: str, given: tuple[float, float], runner: Runner
) -> NDArray[np.float64]: ...
def apply(
    values: NDArray[np.float64], cuts: NDArray[np.float64], runner: Runner
) -> NDArray[np.uint8]: ...
