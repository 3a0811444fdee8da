"""The search for the leading pairs and triples, under the real labels and under shuffled ones."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, comb

from genesift._runtime.compute import Compute
from genesift._stats.permutations import Labellings
from genesift.pairs.kernels import Sets, leading_sets, seconds_per_set
from genesift.preprocess.states import States

MIN_SAMPLES = {2: 40, 3: 60}
"""By the size of a set. With fewer, some set fits almost any labels."""
LEADERS = 1000
MAX_TRIPLES = 200_000_000
"""Where there are more, only the best pairs are grown by every gene."""
MAX_STRIDE = 10
SETS_PER_SHUFFLE = MAX_TRIPLES // MAX_STRIDE


@dataclass(frozen=True, eq=False)
class Search:
    """A search of `states` for pairs, and for triples too if they are among the `sizes`.

    A shuffle of a large table searches only an even sample of the sets. It must be even: growing
    just a shuffle's very best pairs would understate what chance can give.
    """

    states: States
    sizes: tuple[int, ...]
    is_sampled: bool = False

    def tried(self, size: int) -> int:
        """The sets of this size that the search of the real labels tries."""
        every = comb(len(self.states), size)
        return every if size == 2 else min(every, MAX_TRIPLES)

    def stride(self, size: int) -> int:
        """How many of those each set that this search tries stands for."""
        return min(ceil(self.tried(size) / SETS_PER_SHUFFLE), MAX_STRIDE) if self.is_sampled else 1

    def seconds(self, labellings: Labellings) -> list[float]:
        """A rough time on one thread for each size, under one such labelling."""
        return [
            self.tried(size) / self.stride(size) * seconds_per_set(self.states, labellings[0], size)
            for size in self.sizes
        ]

    def run(self, labellings: Labellings, compute: Compute) -> list[tuple[Sets, ...]]:
        """Under each labelling, the leading sets of each size."""
        parts = dict(zip(self.sizes, compute.split(self.seconds(labellings)), strict=True))
        if 3 in self.sizes and comb(len(self.states), 3) > MAX_TRIPLES:
            return self._grow(labellings, parts[2], parts[3])
        by_size = (
            self._scan(labellings, size, self.stride(size), LEADERS, part)
            for size, part in parts.items()
        )
        return list(zip(*by_size, strict=True))

    def _grow(
        self, labellings: Labellings, for_pairs: Compute, for_triples: Compute
    ) -> list[tuple[Sets, ...]]:
        wanted, stride = MAX_TRIPLES // len(self.states), self.stride(3)
        if self.stride(2) == stride:
            seeds = pairs = self._scan(labellings, 2, stride, max(wanted, LEADERS), for_pairs)
        else:
            pairs = self._scan(labellings, 2, self.stride(2), LEADERS, for_pairs)
            seeds = self._scan(labellings, 2, stride, wanted, for_pairs.silent())
        found: list[tuple[Sets, ...]] = []
        for at, part in enumerate(for_triples.split([1] * len(labellings))):
            grown, labelling = seeds[at].genes[: ceil(wanted / stride)], labellings[at : at + 1]
            [triples] = leading_sets(self.states, labelling, grown, LEADERS // stride, part)
            kept = slice(LEADERS // self.stride(2))
            found.append((Sets(pairs[at].genes[kept], pairs[at].scores[kept]), triples))
        return found

    def _scan(
        self, labellings: Labellings, size: int, stride: int, top: int, compute: Compute
    ) -> list[Sets]:
        return leading_sets(self.states, labellings, (size, stride), ceil(top / stride), compute)
