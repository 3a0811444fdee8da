"""Everything that decides the outcome of a draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift._core import gpas as core
from genesift._runtime import seeds
from genesift._runtime.checks import seed_number, whole_number
from genesift._runtime.memory import require_memory
from genesift.errors import DataError
from genesift.matrix import Indices
from genesift.preprocess.states import States

DRAWS = 500_000
DRAW_SIZE = 10
PERMUTATIONS = 20
MAX_PERMUTATIONS = 100_000


class Plan(NamedTuple):
    """Draws `start..stop` of a shard, which is (i, n) with i from 0."""

    key: bytes
    draw_size: int
    start: int
    stop: int
    shard: tuple[int, int] = (0, 1)
    kernel: str = "auto"


@dataclass(frozen=True, eq=False)
class Study:
    """Run 0 has the real labels, and runs 1 to `permutations` shuffled ones.

    Every run makes the same draws, so they differ in their labels alone.
    """

    states: States
    """Of the genes that vary, which are the only ones drawn."""
    varying: Indices
    """Where those genes lie among all the genes."""
    codes: NDArray[np.uint8]
    draw_size: int
    permutations: int
    seed: int

    @classmethod
    def of(
        cls,
        states: States,
        codes: NDArray[np.uint8],
        *,
        draw_size: int = DRAW_SIZE,
        permutations: int,
        seed: int,
    ) -> Study:
        """The study of these genes, less those with one state only."""
        draw_size = whole_number("draw_size", draw_size, 1, core.MAX_GENES)
        permutations = whole_number("permutations", permutations, 0, MAX_PERMUTATIONS)
        varying = np.flatnonzero(states.min(axis=1) != states.max(axis=1))
        if not len(varying):
            raise DataError("Every gene is constant, so none can tell the classes apart.")
        require_memory(
            (permutations + 1) * (24 * len(varying) + 40_000),
            f"Keeping {permutations:,} permutations of {len(varying):,} genes",
            "Use fewer permutations, or filter the genes.",
        )
        drawn = states if len(varying) == len(states) else states[varying]
        seed = seed_number(seed)
        return cls(drawn, varying, codes, min(draw_size, len(varying)), permutations, seed)

    @property
    def runs(self) -> range:
        """The real run and the permuted ones."""
        return range(self.permutations + 1)

    def labellings(self, runs: range) -> NDArray[np.uint8]:
        """Runs × samples of class codes."""
        orders = seeds.permutations(self.seed, "gpas labels", len(self.codes), runs)
        if runs.start == 0:
            orders[0] = np.arange(len(self.codes))
        return self.codes[orders]

    def seconds_per_draw(self) -> float:
        """A rough time on one thread, for cutting the work into tasks."""
        return core.seconds_per_draw(self.states, self.codes, self.draw_size)
