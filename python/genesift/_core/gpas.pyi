from typing import Protocol, Self, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from . import Runner

__all__ = [
    "MAX_GENES",
    "Tally",
    "count_co_returns",
    "count_returns",
    "eliminate",
    "seconds_per_draw",
]

MAX_GENES: int
_Counts: TypeAlias = NDArray[np.uint64]
_Sets: TypeAlias = tuple[NDArray[np.float64], NDArray[np.int32]]

@type_check_only
class _Plan(Protocol):
    @property
    def key(self) -> bytes: ...
    @property
    def draw_size(self) -> int: ...
    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...
    @property
    def shard(self) -> tuple[int, int]: ...
    @property
    def kernel(self) -> str: ...

@final
class Tally:
    def __new__(
        cls,
        draws: int,
        returns: _Counts,
        held: _Counts,
        scores: NDArray[np.float64],
        sets: NDArray[np.int32],
    ) -> Self: ...
    def __getnewargs__(
        self,
    ) -> tuple[int, _Counts, _Counts, NDArray[np.float64], NDArray[np.int32]]: ...
    def plus(self, other: Tally) -> Tally: ...
    @property
    def draws(self) -> int: ...
    @property
    def returns(self) -> _Counts: ...
    @property
    def held(self) -> _Counts: ...
    def leaders(self) -> _Sets: ...
    def best_of_each_gene(self) -> _Sets: ...

def count_returns(
    states: NDArray[np.uint8],
    labellings: NDArray[np.uint8],
    first_is_real: bool,
    plan: _Plan,
    runner: Runner,
) -> list[Tally]: ...
def count_co_returns(
    states: NDArray[np.uint8],
    labellings: NDArray[np.uint8],
    genes: NDArray[np.uint32],
    plan: _Plan,
    runner: Runner,
) -> list[tuple[_Counts, _Counts]]: ...
def eliminate(
    states: NDArray[np.uint8],
    labels: NDArray[np.uint8],
    draws: NDArray[np.uint32],
    kernel: str,
    runner: Runner,
) -> _Sets: ...
def seconds_per_draw(
    states: NDArray[np.uint8], labels: NDArray[np.uint8], draw_size: int
) -> float: ...
