from typing import final

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["Fit", "best_of_starts", "from_centres"]

@final
class Fit:
    @property
    def labels(self) -> NDArray[np.uint32]: ...
    @property
    def centres(self) -> NDArray[np.float64]: ...
    @property
    def squared_distances(self) -> NDArray[np.float64]: ...
    @property
    def distortions(self) -> NDArray[np.float64]: ...
    @property
    def converged(self) -> bool: ...

def from_centres(
    values: NDArray[np.float64],
    centres: NDArray[np.float64],
    iterations: int,
    tolerance: float,
    runner: Runner,
) -> Fit: ...
def best_of_starts(
    values: NDArray[np.float64],
    k: int,
    starts: int,
    key: bytes,
    iterations: int,
    tolerance: float,
    runner: Runner,
) -> Fit: ...
