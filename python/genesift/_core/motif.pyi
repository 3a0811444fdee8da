from collections.abc import Sequence
from typing import Self, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["MAX_WIDTH", "Finder", "simple_consensus"]
MAX_WIDTH: int

@type_check_only
class Found(TypedDict):
    width: int
    score: float
    enrichment: float | None
    sites: NDArray[np.int64]
    site_scores: NDArray[np.float32]

@type_check_only
class Findings(TypedDict):
    motifs: list[Found]
    shares: list[float]
    order: int
    tandem_letters: int
    copied_letters: int
    families: int

@final
class Finder:
    def __new__(
        cls,
        sequences: Sequence[bytes],
        *,
        widths: tuple[int, int],
        both_strands: bool,
        any_number: bool,
        mask_repeats: bool,
        key: bytes,
    ) -> Self: ...
    def find(self, controls: Sequence[bytes], count: int, runner: Runner) -> Findings: ...
    def shuffled_scores(self, count: int, runner: Runner) -> list[float]: ...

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
