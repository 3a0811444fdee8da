from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["parse_cells"]

def parse_cells(text: str, missing: Sequence[str]) -> NDArray[np.float64] | None: ...
