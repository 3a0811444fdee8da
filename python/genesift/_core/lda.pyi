import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["fit", "forward_selection", "sample_levels", "weights"]

def weights(
    by_gene: NDArray[np.float64], codes: NDArray[np.uint8], power: float, runner: Runner
) -> NDArray[np.float64]: ...
def forward_selection(
    by_gene: NDArray[np.float64], codes: NDArray[np.uint8], count: int, runner: Runner
) -> list[int]: ...
def sample_levels(
    by_gene: NDArray[np.float64],
    means: NDArray[np.float64],
    variances: NDArray[np.float64],
    runner: Runner,
) -> NDArray[np.float64]: ...
def fit(
    by_gene: NDArray[np.float64],
    codes: NDArray[np.uint8],
    power: float,
    ridge: float,
    runner: Runner,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...
