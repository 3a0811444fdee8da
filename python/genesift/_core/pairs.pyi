from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["best_partners", "best_scores", "gains", "leading_pairs"]

_Bytes: TypeAlias = NDArray[np.uint8]
_Floats: TypeAlias = NDArray[np.float64]
_Genes: TypeAlias = tuple[_Bytes, _Bytes, float]

def leading_pairs(
    genes: _Genes, codes: _Bytes, top: int, runner: Runner
) -> tuple[NDArray[np.uint32], _Floats]: ...
def best_scores(genes: _Genes, labellings: _Bytes, runner: Runner) -> _Floats: ...
def best_partners(
    genes: _Genes, labellings: _Bytes, runner: Runner
) -> tuple[_Floats, NDArray[np.uint32]]: ...
def gains(states: _Bytes, codes: _Bytes, positions: NDArray[np.uintp]) -> _Floats: ...
