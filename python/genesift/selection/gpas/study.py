"""Everything that decides the outcome of a draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift._core import gpas as core
from genesift._options import DRAW_SIZE, GPAS_PERMUTATIONS, StateScheme
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._stats import moments
from genesift._stats.permutations import Permutations
from genesift.errors import DataError
from genesift.matrix import Design, Indices, Matrix
from genesift.preprocess.states import States, fit_states

MAX_PERMUTATIONS = 100_000


class Plan(NamedTuple):
    """Draws `start..stop` of a shard, which is (i, n) with i from 0."""

    key: bytes
    draw_size: int
    start: int
    stop: int
    shard: tuple[int, int] = (0, 1)


class Cost(NamedTuple):
    """How many runs share a pass over the draws, and the rough seconds of a draw in each run."""

    runs_at_once: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Study:
    """Run 0 has the real labels, and runs 1 to `permutations` shuffled ones.

    Every run makes the same draws, so they differ in their labels alone.
    """

    states: States
    """Of the genes that vary, which are the only ones drawn."""
    varying: Indices
    """Where those genes lie among all the genes."""
    scheme: StateScheme
    """How the values became states."""
    design: Design
    draw_size: int
    permutations: int
    seed: int
    is_version_1: bool = False
    """Whether it began in a version-1 checkpoint, whose labellings are always random, and whose
    missing cells take the median."""

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        design: Design,
        compute: Compute,
        *,
        permutations: int = GPAS_PERMUTATIONS,
        draw_size: int = DRAW_SIZE,
        states: StateScheme = "auto",
        is_version_1: bool = False,
    ) -> Study:
        """The study of a table, whose values become states."""
        missing: Final = "median" if is_version_1 else "drawn"
        cuts, every = fit_states(matrix, states, compute, design, missing=missing)
        return cls.of_states(
            every, cuts.scheme, design, compute.seed, permutations, draw_size, is_version_1
        )

    @classmethod
    def of_states(
        cls,
        every: States,
        scheme: StateScheme,
        design: Design,
        seed: int,
        permutations: int = 0,
        draw_size: int = DRAW_SIZE,
        is_version_1: bool = False,
    ) -> Study:
        """The study of these genes, less those with one state only."""
        draw_size = whole_number("draw_size", draw_size, 1, core.MAX_GENES)
        permutations = whole_number("permutations", permutations, 0, MAX_PERMUTATIONS)
        if not is_version_1:
            permutations = design.permutation_count(permutations + 1) - 1
        varying = np.flatnonzero(moments.varying(every.T))
        if not len(varying):
            raise DataError("Every gene is constant, so none can tell the classes apart.")
        require_memory(
            (permutations + 1) * (24 * len(varying) + 40_000),
            f"Keeping {permutations:,} permutations of {len(varying):,} genes",
            "Use fewer permutations, or filter the genes.",
        )
        drawn = every if len(varying) == len(every) else every[varying]
        draw_size = min(draw_size, len(varying))
        return cls(drawn, varying, scheme, design, draw_size, permutations, seed, is_version_1)

    @property
    def runs(self) -> range:
        """The real run and the permuted ones."""
        return range(self.permutations + 1)

    @property
    def codes(self) -> NDArray[np.uint8]:
        """The real class of each sample."""
        return self.design.classes.codes

    @property
    def is_enumerated(self) -> bool:
        """Whether the runs list every labelling that the design allows."""
        return not self.is_version_1 and self.design.shuffles.labellings <= len(self.runs)

    @property
    def labellings(self) -> Permutations:
        """The labels of the runs."""
        total = len(self.runs) if self.is_enumerated else None
        return Permutations(self.design, self.seed, "gpas labels", observed_first=True, total=total)

    def cost(self, runs: int) -> Cost:
        """The cost on one thread, when this many runs are made together."""
        ordered = self.design.is_ordered
        return Cost(*core.cost(self.states, self.codes[None], ordered, runs, self.draw_size))
