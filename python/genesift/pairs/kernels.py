"""The scans of one table of states under any labellings, and what they cost.

L(S) is the G² of the classes against the cells of a set's states. The gain of S is L(S) less the
largest L(S − g) + L(g) over its genes g.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genesift._core import pairs as core
from genesift._runtime.compute import Compute
from genesift._stats.permutations import Labellings, Permutations
from genesift.matrix import Floats
from genesift.preprocess.states import States

Shared = TypeVar("Shared")
Outcome = TypeVar("Outcome")

MAX_PERMUTATIONS = 1_000_000
PER_LOCAL_TASK = 100
PER_REMOTE_TASK = 5


class Sets(NamedTuple):
    """Sets of genes of one size. `genes` has a row of positions for each, in rising order."""

    genes: NDArray[np.uint32]
    scores: Floats


def leading_sets(
    states: States,
    labellings: Labellings,
    tried: tuple[int, int] | NDArray[np.uint32],
    top: int,
    compute: Compute,
    floors: Floats | None = None,
) -> list[Sets]:
    """The `top` best sets under each labelling, the best first. Ties go to the earlier genes.

    Args:
        states: Genes × samples.
        labellings: Labellings × samples.
        tried: (size, stride) tries about one in `stride` of all the sets of that size. An array
            of pairs tries each of them with each other gene.
        top: The most sets to give.
        compute: The threads and the progress.
        floors: For each labelling, the least gain of interest.
    """
    least = np.full(len(labellings), -np.inf) if floors is None else floors
    found = core.leading_sets(states, labellings, tried, top, least.tolist(), compute.runner())
    return [Sets(*sets) for sets in found]


def pair_scores(states: States, codes: NDArray[np.uint8], pairs: ArrayLike) -> Floats:
    """The gain of given pairs: the G² of both genes together, less that of each alone.

    Args:
        states: Genes × samples, each 0, 1 or 2.
        codes: The class of each sample.
        pairs: Pairs × 2: rows of `states`.
    """
    return core.gains(
        np.ascontiguousarray(states, dtype=np.uint8),
        np.ascontiguousarray(codes, dtype=np.uint8),
        np.ascontiguousarray(pairs, dtype=np.uint32),
    )


def seconds_per_set(states: States, codes: NDArray[np.uint8], size: int) -> float:
    """A rough time on one thread, for one labelling among several."""
    some = states[:: len(states) // 100 + 1]
    shares = np.array([np.mean(some == state, axis=1) for state in range(3)])
    outside_largest_cell = 1 - shares.max(axis=0).mean() ** (size - 1)
    cells = np.count_nonzero(shares.any(axis=1)) ** size * (int(codes.max()) + 1)
    per_cell = 0.1 if len(codes) < 256 else 0.2
    return float(0.02 * outside_largest_cell * len(codes) + per_cell * cells) / 1e9


def shuffled(
    scan: Callable[[Shared, Labellings, Compute], list[Outcome]],
    shared: Shared,
    permutations: Permutations,
    count: int,
    compute: Compute,
) -> Iterator[Outcome]:
    """What `scan` gives for each of the first `count` permutations, here or on the executor."""
    size = PER_LOCAL_TASK if compute.executor is None else PER_REMOTE_TASK
    return chain.from_iterable(permutations.map(scan, shared, compute, count=count, size=size))
