from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["Tally", "scores"]

@final
class Tally:
    def __new__(cls, levels: NDArray[np.float64]) -> Self: ...
    def add(
        self, nulls: NDArray[np.float64], ranks: int, runner: Runner
    ) -> NDArray[np.float64]: ...
    def reached(self) -> NDArray[np.uint64]: ...

def scores(
    by_gene: NDArray[np.float64],
    labellings: NDArray[np.uint8] | NDArray[np.float64],
    statistic: str,
    s0: float,
    runner: Runner,
) -> NDArray[np.float64]: ...
