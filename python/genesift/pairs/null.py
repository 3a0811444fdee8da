"""The scan, repeated on permuted labels, here or on an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from genesift._core import pairs as core
from genesift._runtime import seeds
from genesift._runtime.executors import run_tasks
from genesift._runtime.progress import Callback, Progress, as_callback
from genesift._runtime.threads import make_runner
from genesift.matrix import Floats
from genesift.pairs.scan import Genes

MAX_PERMUTATIONS = 1_000_000
PER_LOCAL_TASK = 102
PER_REMOTE_TASK = 6
STEPS = 1000
"""Progress steps per permutation."""


@dataclass(frozen=True, eq=False)
class NullScan:
    """What every permutation needs. With `per_gene`, it gives each gene's best score."""

    genes: Genes
    codes: NDArray[np.uint8]
    seed: int
    threads: int | None
    per_gene: bool = False

    def run(
        self, permutations: int, executor: Executor | None, progress: Progress
    ) -> Iterator[Floats]:
        """The best scores of each permutation in turn. They depend on its number alone."""
        report = as_callback(progress)
        size = PER_LOCAL_TASK if executor is None else PER_REMOTE_TASK
        tasks = [range(i, min(i + size, permutations)) for i in range(0, permutations, size)]
        if executor is None:
            outcomes = (self.scan(task, _part_of(report, task, permutations)) for task in tasks)
            for outcome in outcomes:
                yield from outcome
            return
        # The executor decides how many tasks share a machine.
        shared = replace(self, threads=self.threads or 1)
        for task, outcome in zip(
            tasks, run_tasks(NullScan.scan, shared, tasks, executor), strict=True
        ):
            if report:
                report(task.stop * STEPS, permutations * STEPS)
            yield from outcome

    def scan(self, which: range, progress: Callback | None = None) -> Floats:
        """One row for each of these permutations."""
        orders = seeds.permutations(self.seed, "pair permutations", len(self.codes), which)
        runner = make_runner(self.threads, progress)
        if self.per_gene:
            return core.best_partners(self.genes, self.codes[orders], runner)[0]
        return core.best_scores(self.genes, self.codes[orders], runner)


def _part_of(report: Callback | None, task: range, permutations: int) -> Callback | None:
    """Reports a task's progress as part of the whole."""
    if report is None:
        return None
    return lambda done, total: report(
        task.start * STEPS + len(task) * STEPS * done // total, permutations * STEPS
    )
