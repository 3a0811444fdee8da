import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["overlap_p_values"]

def overlap_p_values(
    overlaps: NDArray[np.uintp], population: int, runner: Runner
) -> NDArray[np.float64]: ...
