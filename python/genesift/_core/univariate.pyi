import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["scores"]

def scores(
    by_gene: NDArray[np.float64],
    labellings: NDArray[np.uint8],
    statistic: str,
    s0: float,
    runner: Runner,
) -> NDArray[np.float64]: ...
