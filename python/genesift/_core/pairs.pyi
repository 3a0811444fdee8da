from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["best_pairs", "gains", "gene_scores", "leading_sets"]

_Bytes: TypeAlias = NDArray[np.uint8]
_Floats: TypeAlias = NDArray[np.float64]
_Sets: TypeAlias = NDArray[np.uint32]

def leading_sets(
    states: _Bytes,
    labellings: _Bytes,
    tried: tuple[int, int] | _Sets,
    top: int,
    floors: Sequence[float],
    runner: Runner,
) -> list[tuple[_Sets, _Floats]]: ...
def best_pairs(
    states: _Bytes, labellings: _Bytes, runner: Runner
) -> list[tuple[_Sets, _Floats]]: ...
def gene_scores(states: _Bytes, labellings: _Bytes, runner: Runner) -> _Floats: ...
def gains(states: _Bytes, codes: _Bytes, sets: _Sets) -> _Floats: ...
