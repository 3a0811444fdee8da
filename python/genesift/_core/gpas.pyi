from typing import Protocol, Self, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from . import Runner

__all__ = [
    "MAX_GENES",
    "Tally",
    "cost",
    "count_co_returns",
    "count_returns",
    "eliminate",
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
    ordered: bool,
    first_is_real: bool,
    plan: _Plan,
    runner: Runner,
) -> list[Tally]: ...
def count_co_returns(
    states: NDArray[np.uint8],
    labellings: NDArray[np.uint8],
    ordered: bool,
    genes: NDArray[np.uint32],
    plan: _Plan,
    runner: Runner,
) -> list[tuple[_Counts, _Counts]]: ...
def eliminate(
    states: NDArray[np.uint8],
    labellings: NDArray[np.uint8],
    ordered: bool,
    draws: NDArray[np.uint32],
    kernel: tuple[str, int],
    runner: Runner,
) -> _Sets: ...
def cost(
    states: NDArray[np.uint8],
    labellings: NDArray[np.uint8],
    ordered: bool,
    runs: int,
    draw_size: int,
) -> tuple[int, float]: ...
