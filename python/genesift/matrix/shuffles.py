"""Permutations of the outcome that keep each sample's stratum."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from genesift._runtime import seeds
from genesift.matrix.table import Floats, Indices

RUN = 5
"""About this many samples with neighbouring covariates exchange their outcomes."""
MANY = 2**62
"""Labellings are not counted past this."""


@dataclass(frozen=True, eq=False)
class Shuffles:
    """The ways to exchange outcomes within strata.

    Attributes:
        strata: The number of each sample's stratum.
        codes: The number of each sample's outcome. Exchanging equal ones changes nothing.
    """

    strata: Indices
    codes: Indices

    @cached_property
    def labellings(self) -> int:
        """How many distinct labellings there are, the real one included, up to `MANY`."""
        count = 1
        for stratum in self._counts:
            count *= _arrangements(list(stratum.values()))
            if count >= MANY:
                return MANY
        return count

    @property
    def renamings(self) -> int:
        """How many of the labellings are the real one with its classes' names exchanged."""
        spread: dict[int, list[tuple[int, int]]] = {}
        for number, stratum in enumerate(self._counts):
            for code, count in stratum.items():
                spread.setdefault(code, []).append((number, count))
        alike = Counter(map(tuple, spread.values()))
        return math.prod(map(math.factorial, alike.values()))

    def permutation_count(self, asked: int) -> int:
        """How many permutations to make: no more than there are distinct labellings."""
        return min(asked, self.labellings)

    def permutations(
        self, seed: int, purpose: str, which: range, total: int | None = None
    ) -> NDArray[np.uint32]:
        """For each number in `which`, the sample from which each sample takes its outcome.

        They are random, unless the `total` to be made would cover every distinct labelling. Those
        are then listed in a cycle, in which number 0 is the real one.
        """
        if total is not None and total >= self.labellings:
            orders = np.empty((len(which), len(self.codes)), dtype=np.uint32)
            sources = np.lexsort((self.codes, self.strata))
            for order, number in zip(orders, which, strict=True):
                codes = np.fromiter(self._labelling(number % self.labellings), np.intp)
                order[sources[np.lexsort((codes, self.strata[sources]))]] = sources
            return orders
        free = seeds.permutations(seed, purpose, len(self.codes), which)
        if len(self._counts) == 1:
            return free
        by_stratum = np.argsort(self.strata[free], axis=1, kind="stable")
        orders = np.empty_like(free)
        orders[:, np.argsort(self.strata, kind="stable")] = np.take_along_axis(free, by_stratum, 1)
        return orders

    @cached_property
    def _counts(self) -> list[dict[int, int]]:
        """For each stratum in order, the number of samples with each outcome, in order."""
        width = int(self.codes.max()) + 1
        keys, counts = np.unique(self.strata * width + self.codes, return_counts=True)
        strata: dict[int, dict[int, int]] = {}
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
            strata.setdefault(key // width, {})[key % width] = count
        return list(strata.values())

    def _labelling(self, number: int) -> Iterator[int]:
        """The outcomes, stratum by stratum. Each stratum counts up from sorted order."""
        for stratum in self._counts:
            left, ways = dict(stratum), _arrangements(list(stratum.values()))
            number, rank = divmod(number, ways)
            for remaining in range(sum(left.values()), 0, -1):
                for code, count in left.items():
                    starting_so = ways * count // remaining
                    if rank < starting_so:
                        yield code
                        left[code], ways = count - 1, starting_so
                        break
                    rank -= starting_so


def _arrangements(counts: list[int]) -> int:
    """The multinomial coefficient, up to `MANY`."""
    logarithm = math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)
    if logarithm > math.log(MANY):
        return MANY
    return math.prod(math.comb(sum(counts[: at + 1]), count) for at, count in enumerate(counts))


def strata_of(factors: Sequence[Indices], numbers: Sequence[Floats], samples: int) -> Indices:
    """Each sample's stratum: those that share every factor, cut into runs of the numbers."""
    strata = np.zeros(samples, dtype=np.intp)
    for factor in factors:
        strata = np.unique(strata * (factor.max() + 1) + factor, return_inverse=True)[1]
    if not numbers:
        return strata
    scaled = np.array([number / (number.std() or 1.0) for number in numbers])
    waiting = np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))[:-1])
    done = 0
    while waiting:
        members = waiting.pop()
        if (lower := _lower_half(scaled[:, members])) is None:
            strata[members], done = done, done + 1
        else:
            waiting += [members[lower], members[~lower]]
    return strata


def _lower_half(numbers: Floats) -> NDArray[np.bool_] | None:
    """Cut along the widest number, after about half of the runs, and never between equal values."""
    size = numbers.shape[1]
    runs = round(size / RUN)
    if runs < 2:
        return None
    for number in numbers[np.argsort(-numbers.std(axis=1), kind="stable")]:
        ascending = np.sort(number)
        cuts = np.flatnonzero(np.diff(ascending)) + 1
        cuts = cuts[np.minimum(cuts, size - cuts) > RUN // 2]
        if len(cuts):
            cut = cuts[np.abs(cuts - size * (runs // 2) / runs).argmin()]
            return np.asarray(number < ascending[cut])
    return None
