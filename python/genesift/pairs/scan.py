"""The scan of all pairs, which gives each pair one score: the best of its gains."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from genesift._core import pairs as core
from genesift._options import StateScheme
from genesift._runtime.checks import real_number
from genesift._runtime.compute import Compute
from genesift._runtime.duration import announce_if_long
from genesift._runtime.memory import require_memory
from genesift._stats.permutations import Labellings, Permutations
from genesift.errors import DataError, counted, option_name
from genesift.matrix import Design, Floats, Indices, Matrix
from genesift.pairs.discretised import Discretised
from genesift.pairs.kernels import Sets, leading_sets, seconds_per_set, shuffled
from genesift.pairs.offset import balancing_offset
from genesift.preprocess.states import Cuts, States

Outcome = TypeVar("Outcome")

BYTES_PER_PAIR = 500


class OffsetStates(NamedTuple):
    """One scheme's states, and what a gain on them loses."""

    states: States
    offset: float


@dataclass(frozen=True, eq=False)
class BestPairs:
    """Pairs of genes, the best first.

    Attributes:
        genes: Pairs × 2: columns of the matrix, the earlier one first.
        scores: The score of each pair.
        gains: The same, before the offset.
        schemes: The states that gave each score: "median", or the three-state scheme's name.
        cuts: The cuts of that scheme, for the first and for the second gene of each pair.
    """

    genes: Indices
    scores: Floats
    gains: Floats
    schemes: NDArray[np.str_]
    cuts: tuple[Cuts, Cuts]


@dataclass(frozen=True, eq=False)
class Scan:
    """A table in states, its design, and what a gain on its first scheme loses."""

    table: Discretised
    design: Design
    offset: float

    @classmethod
    def prepare(
        cls,
        values: Matrix,
        design: Design,
        compute: Compute,
        states: StateScheme = "auto",
        offset: float | None = None,
    ) -> Scan:
        """Cut the values as they are, and measure the offset unless it is given."""
        table = Discretised.of(values, states, compute)
        if len(table.columns) < 2:
            raise DataError(
                f"A pair needs two genes that vary between samples, but {values.source} has "
                f"{len(table.columns)}."
            )
        if offset is not None:
            offset = real_number("offset", offset, -1e6, 1e6)
        elif len(table.schemes) > 1:
            three, halves = (scheme.states for scheme in table.schemes)
            offset = balancing_offset(three, halves, design.classes.sizes, compute.silent())
        return cls(table, design, offset if offset and table.scheme != "median" else 0.0)

    @property
    def pair_count(self) -> int:
        """The number of pairs scanned."""
        return comb(len(self.table.columns), 2)

    @property
    def schemes(self) -> list[OffsetStates]:
        """The median split comes first: it wins a tie, and sets a floor for the slower scan."""
        first, *halves = (scheme.states for scheme in self.table.schemes)
        return [*(OffsetStates(states, 0.0) for states in halves), OffsetStates(first, self.offset)]

    def announce(self, scans: float, compute: Compute) -> None:
        """Say so if this many scans will take long."""
        codes = self.design.classes.codes
        each = sum(seconds_per_set(states, codes, 2) for states, _ in self.schemes)
        fewer = f"{option_name('most_variable')} or fewer {option_name('permutations')}"
        remedy = f"Use {fewer} to shorten it."
        announce_if_long("The pair scan", each * self.pair_count * scans, compute, remedy)

    def permuted(
        self,
        scan: Callable[[Sequence[OffsetStates], Labellings, Compute], list[Outcome]],
        count: int,
        compute: Compute,
    ) -> Iterator[Outcome]:
        """What `scan` gives for each of `count` permutations in turn."""
        permutations = Permutations(self.design, compute.seed, "pair permutations", total=count)
        return shuffled(scan, self.schemes, permutations, count, compute)

    def best(self, top: int, compute: Compute) -> BestPairs:
        """The best `top` pairs."""
        top, labelling = min(top, self.pair_count), self.design.classes.codes[None]
        require_memory(
            top * (BYTES_PER_PAIR + 64 * compute.runner().threads),
            f"Listing {counted(top, 'pair')}",
            f"Lower {option_name('top')}.",
        )
        found = [
            leading_sets(states, labelling, (2, 1), top, part)[0]
            for (states, _), part in _with_parts(self.schemes, compute)
        ]
        genes, gains = (np.concatenate(column) for column in zip(*found, strict=True))
        which = np.repeat(np.arange(len(found)), top)
        scores = gains - np.array([offset for _, offset in self.schemes])[which]
        order = np.lexsort((genes[:, 1], genes[:, 0], -scores))
        order = order[np.sort(np.unique(genes[order], axis=0, return_index=True)[1])[:top]]
        genes, which = genes[order].astype(np.intp), which[order]

        all_cuts = [scheme.cuts for scheme in reversed(self.table.schemes)]
        numbers = np.array([[cuts.lower, cuts.upper, cuts.fill] for cuts in all_cuts])
        first, second = (Cuts(*numbers[which, :, side].T) for side in genes.T)
        names = np.array([cuts.scheme for cuts in all_cuts])[which]
        columns = self.table.columns[genes]
        return BestPairs(columns, scores[order], gains[order], names, (first, second))


def best_pairs(matrix: Matrix, design: Design, compute: Compute, *, top: int) -> BestPairs:
    """The `top` best pairs of genes of a preprocessed table, without significance."""
    return Scan.prepare(matrix, design, compute).best(top, compute)


def best_score(
    schemes: Sequence[OffsetStates], labellings: Labellings, compute: Compute
) -> list[float]:
    """The score of the best pair under each labelling."""
    best = np.full(len(labellings), -np.inf)
    for (states, offset), part in _with_parts(schemes, compute):
        found = leading_sets(states, labellings, (2, 1), 1, part, floors=best + offset)
        best = np.maximum(best, [sets.scores.max(initial=-np.inf) - offset for sets in found])
    return list(best)


def best_of_each_gene(
    schemes: Sequence[OffsetStates], labellings: Labellings, compute: Compute
) -> list[Sets]:
    """Each gene's best pair under each labelling."""
    best = [Sets(np.zeros((1, 2), np.uint32), np.full(1, -np.inf))] * len(labellings)
    for (states, offset), part in _with_parts(schemes, compute):
        for at, (genes, gains) in enumerate(core.best_pairs(states, labellings, part.runner())):
            is_better = gains - offset > best[at].scores
            genes = np.where(is_better[:, None], genes, best[at].genes)
            best[at] = Sets(genes, np.maximum(gains - offset, best[at].scores))
    return best


def _with_parts(
    schemes: Sequence[OffsetStates], compute: Compute
) -> Iterator[tuple[OffsetStates, Compute]]:
    return zip(schemes, compute.split([1] * len(schemes)), strict=True)
