"""A table made ready for the scan, and its best pairs under the true labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genesift._core import pairs as core
from genesift._options import StateScheme
from genesift._runtime.checks import real_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.threads import Runner
from genesift._stats.moments import varying
from genesift._stats.permutations import Labellings, Permutations
from genesift.errors import DataError, counted, option_name
from genesift.matrix import Design, Floats, Indices, Matrix
from genesift.pairs.offset import balancing_offset
from genesift.preprocess.states import Cuts, States, fit_states, values_to_cut

BYTES_PER_PAIR = 400
MAX_PERMUTATIONS = 1_000_000
PER_LOCAL_TASK = 102
PER_REMOTE_TASK = 6


class Genes(NamedTuple):
    """What the kernels scan: three states, the median split, and what a three-state gain loses."""

    states: States
    halves: States
    offset: float


@dataclass(frozen=True, eq=False)
class BestPairs:
    """Pairs of genes, the best first.

    Attributes:
        genes: Pairs × 2: columns of the matrix, the earlier one first.
        scores: The score of each pair.
        schemes: The states that gave each score: "median", or the three-state scheme's name.
        cuts: The cuts of that scheme, for the first and for the second gene of each pair.
    """

    genes: Indices
    scores: Floats
    schemes: NDArray[np.str_]
    cuts: tuple[Cuts, Cuts]


@dataclass(frozen=True, eq=False)
class Scan:
    """The genes that vary, at `columns` of the matrix, in both sets of states."""

    genes: Genes
    columns: Indices
    design: Design
    scheme: StateScheme
    state_cuts: Cuts
    half_cuts: Cuts

    @classmethod
    def prepare(
        cls,
        matrix: Matrix,
        design: Design,
        compute: Compute,
        states: StateScheme = "auto",
        offset: float | None = None,
    ) -> Scan:
        """Discretise the table, and measure the offset unless it is given."""
        runner = compute.silent().runner()
        values = values_to_cut(matrix, design, compute)
        state_cuts, three = fit_states(values, states, compute)
        half_cuts, halves = fit_states(values, "median", compute)
        columns = np.flatnonzero(varying(three.T) | varying(halves.T))
        if len(columns) < 2:
            raise DataError(
                f"A pair needs two genes that vary between samples, but {matrix.source} has "
                f"{len(columns)}."
            )
        three, halves = three[columns], halves[columns]
        if offset is None:
            offset = balancing_offset(three, halves, design.classes.sizes, runner)
        genes = Genes(three, halves, real_number("offset", offset, -1e6, 1e6))
        return cls(genes, columns, design, state_cuts.scheme, state_cuts, half_cuts)

    @property
    def pair_count(self) -> int:
        """The number of pairs scanned."""
        return len(self.columns) * (len(self.columns) - 1) // 2

    def permuted(
        self,
        kernel: Callable[[Genes, Labellings, Runner], Floats],
        count: int,
        compute: Compute,
    ) -> Iterator[Floats]:
        """The kernel's row for each of `count` permutations in turn."""
        size = PER_LOCAL_TASK if compute.executor is None else PER_REMOTE_TASK
        permutations = Permutations(self.design, compute.seed, "pair permutations")
        for rows in permutations.map(kernel, self.genes, compute, count=count, size=size):
            yield from rows

    def best(self, top: int, compute: Compute) -> BestPairs:
        """The best `top` pairs."""
        classes, runner = self.design.classes, compute.runner()
        top = min(top, self.pair_count)
        require_memory(
            top * (BYTES_PER_PAIR + 32 * runner.threads),
            f"Listing {counted(top, 'pair')}",
            f"Lower {option_name('top')}.",
        )
        found, scores = core.leading_pairs(self.genes, classes.codes, top, runner)
        on_halves = pair_scores(self.genes.halves, classes.codes, found) >= scores
        genes = self.columns[found]

        def cuts_of(columns: Indices) -> Cuts:
            half, three = self.half_cuts.take(columns), self.state_cuts.take(columns)
            lower = np.where(on_halves, half.lower, three.lower)
            return Cuts(lower, np.where(on_halves, half.upper, three.upper), three.fill)

        schemes = np.where(on_halves, "median", self.scheme)
        return BestPairs(genes, scores, schemes, (cuts_of(genes[:, 0]), cuts_of(genes[:, 1])))


def best_pairs(matrix: Matrix, design: Design, compute: Compute, *, top: int) -> BestPairs:
    """The `top` best pairs of genes of a preprocessed table, without significance."""
    return Scan.prepare(matrix, design, compute).best(top, compute)


def best_score(genes: Genes, labellings: Labellings, runner: Runner) -> Floats:
    """The score of the best pair under each labelling."""
    return core.best_scores(genes, labellings, runner)


def best_score_of_each_gene(genes: Genes, labellings: Labellings, runner: Runner) -> Floats:
    """Labellings × genes: the score of each gene's best pair."""
    return core.best_partners(genes, labellings, runner)[0]


def pair_scores(states: States, codes: NDArray[np.uint8], pairs: ArrayLike) -> Floats:
    """The gain of given pairs: the chi-square of both genes together, less that of each alone.

    Args:
        states: Genes × samples, each 0, 1 or 2.
        codes: The class of each sample.
        pairs: Pairs × 2: rows of `states`.
    """
    return core.gains(
        np.ascontiguousarray(states, dtype=np.uint8),
        np.ascontiguousarray(codes, dtype=np.uint8),
        np.asarray(pairs).astype(np.uintp).ravel(),
    )
