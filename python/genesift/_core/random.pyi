import numpy as np
from numpy.typing import NDArray

__all__ = ["permutations"]

def permutations(key: bytes, size: int, start: int, stop: int) -> NDArray[np.uint32]: ...
