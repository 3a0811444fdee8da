import numpy as np
from numpy.typing import NDArray

__all__ = ["float_cells"]

def float_cells(values: NDArray[np.float64]) -> list[str]: ...
