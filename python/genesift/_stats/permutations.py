"""The driver of every permutation test: it makes the labellings, and runs a statistic on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from genesift._runtime.compute import Compute
from genesift.matrix import Design

Shared = TypeVar("Shared")
Outcome = TypeVar("Outcome")

Labellings: TypeAlias = NDArray[Any]
"""Labellings × samples of class codes, or of a measure."""


class Batch(NamedTuple, Generic[Shared, Outcome]):
    """One task: `statistic` of the labellings numbered `which`, worth `steps` of the progress."""

    statistic: Callable[[Shared, Labellings, Compute], Outcome]
    which: range
    steps: int


@dataclass(frozen=True, eq=False)
class Permutations:
    """Numbered labellings. Each depends on its number alone, whoever makes it and when.

    Attributes:
        design: The samples, and the permutations that respect them.
        seed: The run's seed.
        purpose: Names the random stream. Renaming it changes results.
        observed_first: Whether labelling 0 is the real one.
        total: How many permutations the test makes in all, from `Design.permutation_count`. If
            that is every distinct labelling, they are enumerated; with None they never are.
        of_measure: Whether a labelling holds the measure, if there is one, and not its class.
    """

    design: Design
    seed: int
    purpose: str
    observed_first: bool = False
    total: int | None = None
    of_measure: bool = False

    def labellings(self, which: range) -> Labellings:
        """The labellings with these numbers."""
        orders = self.design.permutations(self.seed, self.purpose, which, self.total)
        if self.observed_first and which.start == 0:
            orders[0] = np.arange(orders.shape[1])
        return self.observed()[orders]

    def observed(self) -> Labellings:
        """The real labelling."""
        if self.of_measure and self.design.is_ordered:
            return np.asarray(self.design.outcome_columns()[0])
        return self.design.classes.codes

    def map(
        self,
        statistic: Callable[[Shared, Labellings, Compute], Outcome],
        shared: Shared,
        compute: Compute,
        *,
        count: int,
        size: int,
    ) -> Iterator[Outcome]:
        """The outcome for the first `count` labellings, `size` of them at a time."""
        ranges = (range(start, min(start + size, count)) for start in range(0, count, size))
        batches = (Batch(statistic, which, _STEPS * len(which)) for which in ranges)
        return (outcome for _, outcome in self.run(shared, batches, compute, total=_STEPS * count))

    def run(
        self,
        shared: Shared,
        batches: Iterable[Batch[Shared, Outcome]],
        compute: Compute,
        *,
        total: int,
        done: int = 0,
    ) -> Iterator[tuple[Batch[Shared, Outcome], Outcome]]:
        """Each batch with its outcome, in order. `total` and `done` are as in `Compute.run`."""
        return compute.run(
            _run_batch, (self, shared), batches, steps=lambda it: it.steps, total=total, done=done
        )


_STEPS = 1000
"""Progress steps for each labelling, so that a slow one shows as it goes."""


def _run_batch(
    common: tuple[Permutations, Shared], batch: Batch[Shared, Outcome], compute: Compute
) -> Outcome:
    permutations, shared = common
    return batch.statistic(shared, permutations.labellings(batch.which), compute)
