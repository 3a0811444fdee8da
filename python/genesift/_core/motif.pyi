from collections.abc import Sequence
from typing import Self, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["MAX_FAMILIES", "MAX_WIDTH", "Collection", "Finder", "simple_consensus"]
MAX_FAMILIES: int
MAX_WIDTH: int

@type_check_only
class Found(TypedDict):
    width: int
    score: float
    enrichment: float | None
    other_share: float
    sites: NDArray[np.int64]
    site_scores: NDArray[np.float32]

@type_check_only
class Findings(TypedDict):
    motifs: list[Found]
    next_score: float | None
    shares: list[float]
    order: int
    tandem_letters: int
    copied_letters: int
    families: int

@final
class Finder:
    def __new__(
        cls,
        controls: Sequence[bytes],
        *,
        widths: tuple[int, int],
        both_strands: bool,
        any_number: bool,
        mask_repeats: bool,
        key: bytes,
        runner: Runner,
    ) -> Self: ...
    def find(
        self,
        sequences: Sequence[bytes],
        excluded: Sequence[int],
        *,
        count: int,
        threshold: float,
        stop_at_weak: bool,
        runner: Runner,
    ) -> Findings: ...
    def shuffled_scores(
        self, sequences: Sequence[bytes], excluded: Sequence[int], count: int, runner: Runner
    ) -> list[float]: ...

@final
class Collection:
    def __new__(
        cls, columns: NDArray[np.float32], widths: Sequence[int], null_columns: NDArray[np.float32]
    ) -> Self: ...
    def compare(
        self,
        columns: NDArray[np.float32],
        widths: Sequence[int],
        *,
        both_strands: bool,
        keep: int,
        runner: Runner,
    ) -> list[list[tuple[int, float, int, bool]]]: ...

def simple_consensus(
    sequences: Sequence[bytes],
    *,
    width: int,
    beam: int,
    keep: int,
    shares: Sequence[float],
    both_strands: bool,
    runner: Runner,
) -> list[tuple[float, NDArray[np.int64]]]: ...
