"""A search: the draws made so far, and the making of the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from genesift._core import gpas as core
from genesift._core.gpas import Tally
from genesift._options import DRAWS_PER_GENE, MAX_DEFAULT_DRAWS, MIN_DEFAULT_DRAWS
from genesift._runtime import seeds
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.duration import announce_if_long
from genesift._stats.permutations import Batch, Labellings, Outcome
from genesift.matrix import Floats
from genesift.selection.gpas import modules
from genesift.selection.gpas.study import Plan, Study

MAX_DRAWS = 10**15
TASK_SECONDS = 1.0
"""An interrupt loses the tasks under way, so each is kept to about this long."""


@dataclass(eq=False)
class Search:
    """Each change is one assignment, so a search is fit to save whenever it is interrupted."""

    study: Study
    draws: int
    """Per run, over all the shards."""
    shard: tuple[int, int]
    """(i, n) with i from 1. A shard takes every nth draw, so more draws extend it too."""
    tallies: list[Tally]
    """One per run."""
    best_pairs: Floats
    """Each permutation's best pair score in the second round; NaN until that is made."""

    @classmethod
    def begin(cls, study: Study, draws: int | None, shard: tuple[int, int] = (1, 1)) -> Search:
        """A search with nothing counted."""
        zeros = np.zeros(len(study.states), np.uint64)
        no_sets = (np.empty(0), np.empty((0, 1), np.int32))
        tallies = [Tally(0, zeros, zeros, *no_sets)]
        tallies += [Tally(0, zeros, zeros[:0], *no_sets)] * study.permutations
        if draws is None:
            draws = min(
                max(DRAWS_PER_GENE * len(study.states), MIN_DEFAULT_DRAWS), MAX_DEFAULT_DRAWS
            )
        draws = whole_number("draws", draws, 1, MAX_DRAWS)
        return cls(study, draws, shard, tallies, np.full(study.permutations, np.nan))

    @property
    def share(self) -> int:
        """The draws per run that fall to this shard."""
        number, shards = self.shard
        return len(range(number - 1, self.draws, shards))

    @property
    def share_done(self) -> float:
        """How much of the first round is made, from 0 to 1."""
        wanted = self.share * len(self.tallies)
        return sum(tally.draws for tally in self.tallies) / wanted if wanted else 1.0

    def carry_on(self, earlier: Search) -> None:
        """Take over the work of a search of the same study and shard, with no more draws made."""
        self.tallies = earlier.tallies
        if earlier.draws == self.draws:
            self.best_pairs = earlier.best_pairs

    def add(self, shard: Search) -> None:
        """Count in a finished shard of this search."""
        self.tallies = [a.plus(b) for a, b in zip(self.tallies, shard.tallies, strict=True)]

    def complete(
        self,
        compute: Compute,
        *,
        second_round: bool,
        task_seconds: float = TASK_SECONDS,
        on_step: Callable[[], object] = lambda: None,
    ) -> None:
        """Make the missing draws, then the permutations' second round. `on_step` may save."""
        study, second = self.study, modules.second_draws(self.draws) if second_round else 0
        pending = (np.flatnonzero(np.isnan(self.best_pairs)) + 1).tolist()
        total = (self.share + second) * len(self.tallies)
        first_left = sum(self.share - tally.draws for tally in self.tallies)
        second_left = second * (len(pending) + 1)
        run, done = study.labellings.run, total - first_left - second_left
        together, alone = study.cost(len(self.tallies)), study.cost(1)
        seconds = first_left * together.seconds + second_left * alone.seconds
        announce_if_long("GPAS", seconds, compute)
        task_seconds = _task_seconds(compute, seconds, task_seconds)

        # Each task's draws must dwarf the cost of preparing a kernel.
        most = max(int(task_seconds / together.seconds), 10 * len(study.states))
        batches = self._first_round(most, together.runs_at_once)
        for batch, tallies in run(study, batches, compute, total=total, done=done):
            runs = slice(batch.which.start, batch.which.stop)
            self.tallies[runs] = [
                a.plus(b) for a, b in zip(self.tallies[runs], tallies, strict=True)
            ]
            on_step()
        if second_round:
            ranges = _unbroken(pending, int(task_seconds / (second * alone.seconds)))
            rounds = (self._second_round(modules.best_scores, which) for which in ranges)
            done += first_left
            for (_, which, _), scores in run(study, rounds, compute, total=total, done=done):
                self.best_pairs[which.start - 1 : which.stop - 1] = scores
                on_step()

    def real_pairs(self, compute: Compute) -> modules.Pairs:
        """The second round under the real labels, which is the last step of a search."""
        batch = self._second_round(modules.co_returned, range(1))
        total = (self.share + batch.steps) * len(self.tallies)
        [(_, [pairs])] = self.study.labellings.run(
            self.study, [batch], compute, total=total, done=total - batch.steps
        )
        return pairs

    def _first_round(self, most: int, runs_at_once: int) -> Iterator[Batch[Study, list[Tally]]]:
        """Tasks of about `most` draws in all their runs."""
        key = seeds.key(self.study.seed, "gpas draws")
        shard = (self.shard[0] - 1, self.shard[1])
        made = [tally.draws for tally in self.tallies]
        for done, alike in groupby(self.study.runs, key=made.__getitem__):
            for runs in _unbroken(alike, max(most // max(self.share - done, 1), runs_at_once)):
                step = max(most // len(runs), 1)
                for start in range(done, self.share, step):
                    stop = min(start + step, self.share)
                    plan = Plan(key, self.study.draw_size, start, stop, shard)
                    count = partial(_count, plan, runs.start == 0)
                    yield Batch(count, runs, len(runs) * (stop - start))

    def _second_round(
        self, work: Callable[[modules.Round, Study, Labellings, Compute], Outcome], runs: range
    ) -> Batch[Study, Outcome]:
        """These runs' draws, each among its own leading genes."""
        held = self.tallies[0].held
        genes = [modules.leading_genes(self.tallies[run], held) for run in runs]
        round_ = modules.Round(np.array(genes, np.uint32), modules.second_draws(self.draws))
        return Batch(partial(work, round_), runs, len(runs) * round_.draws)


def _count(
    plan: Plan, has_real_run: bool, study: Study, labellings: Labellings, compute: Compute
) -> list[Tally]:
    ordered = study.design.is_ordered
    return core.count_returns(
        study.states, labellings, ordered, has_real_run, plan, compute.runner()
    )


def _task_seconds(compute: Compute, seconds_left: float, wanted: float) -> float:
    """The time of a task on one thread, for it to last as long as `wanted`."""
    if compute.executor is None:
        return wanted * compute.runner().threads
    # The workers are uncounted: spread a short job, and keep a long one to few tasks.
    return min(max(seconds_left / 200, 0.05), 10.0)


def _unbroken(runs: Iterable[int], most: int) -> Iterator[range]:
    """Rising run numbers, as unbroken ranges of at most `most` (and at least one)."""
    batch = range(0)
    for run in runs:
        if batch and (run != batch.stop or len(batch) >= most):
            yield batch
            batch = range(0)
        batch = range(batch.start if batch else run, run + 1)
    if batch:
        yield batch
