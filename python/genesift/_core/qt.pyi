from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["Profiles"]

_Floats: TypeAlias = NDArray[np.float64]
_Counts: TypeAlias = NDArray[np.intp]
_Matches: TypeAlias = tuple[_Counts, _Floats, _Counts]

@final
class Profiles:
    def __new__(
        cls,
        values: _Floats,
        rows: _Counts,
        columns: _Counts,
        similarity: str,
        absolute: bool,
        min_overlap: int,
        runner: Runner,
    ) -> Self: ...
    def faults(self) -> NDArray[np.uint8]: ...
    def clusters(
        self, diameter: bool, threshold: float, min_size: int, memory: int, runner: Runner
    ) -> tuple[_Matches, _Counts, _Floats]: ...
    def against(self, target: Profiles, runner: Runner) -> tuple[_Matches, _Floats]: ...
    def best_of_rows(self, shuffles: int, key: bytes, runner: Runner) -> _Floats: ...
    def best_with_target(
        self, target: Profiles, skip: int | None, shuffles: int, key: bytes, runner: Runner
    ) -> _Floats: ...
