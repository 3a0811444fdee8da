from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["format_cells", "parse_cells"]

def format_cells(values: NDArray[np.float64], *, brief: bool) -> str: ...
def parse_cells(text: str, missing: Sequence[str]) -> NDArray[np.float64] | None: ...
