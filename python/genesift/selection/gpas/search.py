"""A search: the draws made so far, and the making of the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from genesift._core import gpas as core
from genesift._core.gpas import Tally
from genesift._runtime import seeds
from genesift._runtime.checks import whole_number
from genesift._runtime.threads import Runner
from genesift.matrix import Floats
from genesift.selection.gpas import modules
from genesift.selection.gpas.crew import TaskRunner, batches
from genesift.selection.gpas.study import Plan, Study

MAX_DRAWS = 10**15


class _Task(NamedTuple):
    runs: range
    plan: Plan

    @property
    def draws(self) -> int:
        return len(self.runs) * (self.plan.stop - self.plan.start)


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
    def begin(cls, study: Study, draws: int, shard: tuple[int, int] = (1, 1)) -> Search:
        """A search with nothing counted."""
        zeros = np.zeros(len(study.states), np.uint64)
        no_sets = (np.empty(0), np.empty((0, 1), np.int32))
        tallies = [Tally(0, zeros, zeros, *no_sets)]
        tallies += [Tally(0, zeros, zeros[:0], *no_sets)] * study.permutations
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
        self, crew: TaskRunner, *, second_round: bool, on_step: Callable[[], object] = lambda: None
    ) -> None:
        """Make the missing draws, then the permutations' second round. `on_step` may save."""
        second = modules.second_draws(self.draws) if second_round else 0
        pending = np.flatnonzero(np.isnan(self.best_pairs)) + 1
        total = (self.share + second) * len(self.tallies)
        first_left = sum(self.share - tally.draws for tally in self.tallies)
        crew.expect(total - first_left - second * (len(pending) + 1), total)
        most = crew.draws_per_task(self.study)

        for task, tallies in crew.run(_count, self.study, self._tasks(most)):
            for run, tally in zip(task.runs, tallies, strict=True):
                self.tallies[run] = self.tallies[run].plus(tally)
            on_step()
        if second_round:
            rounds = map(self.second_round, batches(pending.tolist(), most // second))
            for round_, scores in crew.run(modules.best_scores, self.study, rounds):
                self.best_pairs[round_.runs.start - 1 : round_.runs.stop - 1] = scores
                on_step()

    def second_round(self, runs: range) -> modules.Round:
        """The second round of these runs, each among its own leading genes."""
        held = self.tallies[0].held
        genes = [modules.leading_genes(self.tallies[run], held) for run in runs]
        return modules.Round(runs, np.array(genes, np.uint32), modules.second_draws(self.draws))

    def _tasks(self, most: int) -> Iterator[_Task]:
        key = seeds.key(self.study.seed, "gpas draws")
        shard = (self.shard[0] - 1, self.shard[1])
        made = [tally.draws for tally in self.tallies]
        for done, alike in groupby(self.study.runs, key=made.__getitem__):
            for runs in batches(alike, most // max(self.share - done, 1)):
                for start in range(done, self.share, most):
                    stop = min(start + most, self.share)
                    yield _Task(runs, Plan(key, self.study.draw_size, start, stop, shard))


def _count(study: Study, task: _Task, runner: Runner) -> list[Tally]:
    labellings = study.labellings(task.runs)
    return core.count_returns(study.states, labellings, task.runs.start == 0, task.plan, runner)
