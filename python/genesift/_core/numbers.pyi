import numpy as np
from numpy.typing import NDArray

__all__ = ["format_cells"]

def format_cells(values: NDArray[np.float64], *, brief: bool) -> str: ...
