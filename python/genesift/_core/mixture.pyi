from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["Fit", "Problem", "predict"]

_Floats: TypeAlias = NDArray[np.float64]
_Cells: TypeAlias = tuple[_Floats, NDArray[np.uintp], NDArray[np.uintp]]
_Parameters: TypeAlias = tuple[_Floats, _Floats, _Floats]

@final
class Problem:
    def __new__(
        cls,
        test: _Cells,
        training: tuple[_Cells, Sequence[int], int] | None,
        prior: bool,
        max_iterations: int,
        tolerance: float,
        runner: Runner,
    ) -> Self: ...
    def fit_from(self, start: _Parameters, runner: Runner) -> Fit: ...
    def fit_from_training(self, runner: Runner) -> Fit: ...
    def fit_from_random_starts(
        self, components: int, init: str, starts: int, key: bytes, runner: Runner
    ) -> Fit | None: ...

@final
class Fit:
    @property
    def start(self) -> _Parameters: ...
    @property
    def parameters(self) -> _Parameters: ...
    @property
    def log_likelihood(self) -> float: ...
    @property
    def objective(self) -> float: ...
    @property
    def iterations(self) -> int: ...
    @property
    def converged(self) -> bool: ...
    @property
    def emptied(self) -> bool: ...

def predict(cells: _Cells, model: _Parameters, runner: Runner) -> _Floats: ...
