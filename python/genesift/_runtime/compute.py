"""How a run is carried out: its seed, threads, progress and executor."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise, tee
from typing import TYPE_CHECKING, TypeVar

from genesift._options import SEED
from genesift._runtime.checks import seed_number, whole_number
from genesift._runtime.executors import run_tasks
from genesift._runtime.progress import Progress, as_callback
from genesift._runtime.threads import MAX_THREADS, Runner, make_runner

if TYPE_CHECKING:
    from concurrent.futures import Executor

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_SPLIT_STEPS = 1_000_000


@dataclass(frozen=True)
class Compute:
    """Made once, in a public call, which checks the four options. Only `seed` affects a result.

    Attributes:
        seed: The seed of every random choice.
        threads: Threads to use; by default all that are granted, or one per task on an executor.
        progress: True to show progress, or a function of the steps done and the steps in all.
        executor: Where `run` sends its tasks; by default they run here.
    """

    seed: int = SEED
    threads: int | None = None
    progress: Progress = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", seed_number(self.seed))
        object.__setattr__(self, "progress", as_callback(self.progress))
        if self.threads is not None:
            threads = whole_number("threads", self.threads, 1, MAX_THREADS)
            object.__setattr__(self, "threads", threads)

    def runner(self) -> Runner:
        """The last argument of a kernel whose progress is the run's."""
        return make_runner(self.threads, self.progress)

    def silent(self) -> Compute:
        """The same run without progress, for a short step beside its main work."""
        return replace(self, progress=None)

    def report(self, done: int, total: int) -> None:
        """Show the progress, if anyone asked for it."""
        if callable(self.progress):
            self.progress(done, total)

    def part(self, done: int, steps: int, total: int) -> Compute:
        """A run here, whose whole progress shows as the next `steps` after `done` of `total`."""

        def report(made: int, wanted: int) -> None:
            self.report(min(done + steps * made // max(wanted, 1), total), total)

        return Compute(self.seed, self.threads, report if self.progress else None)

    def split(self, weights: Sequence[float]) -> list[Compute]:
        """This run in stages, whose shares of its progress are in proportion to `weights`."""
        ends = [0.0, *accumulate(weights)]
        steps = [round(_SPLIT_STEPS * end / (ends[-1] or 1)) for end in ends]
        parts = (self.part(start, end - start, _SPLIT_STEPS) for start, end in pairwise(steps))
        return [replace(part, executor=self.executor) for part in parts]

    def run(
        self,
        work: Callable[[Shared, Task, Compute], Outcome],
        shared: Shared,
        tasks: Iterable[Task],
        *,
        total: int,
        steps: Callable[[Task], int] = lambda task: 1,
        done: int = 0,
    ) -> Generator[tuple[Task, Outcome], None, None]:
        """Yield each task with `work(shared, task, compute)`, in order, as one job.

        The job has `total` steps, of which `done` are made already. With an executor, the
        function, its arguments and its outcome must pickle.
        """
        if self.executor is None:
            for task in tasks:
                yield task, work(shared, task, self.part(done, steps(task), total))
                done += steps(task)
                self.report(done, total)
            return
        # The executor decides how many tasks share a machine.
        on_worker = partial(_on_worker, work, Compute(self.seed, self.threads or 1))
        sent, kept = tee(tasks)
        with closing(run_tasks(on_worker, shared, sent, self.executor)) as outcomes:
            for outcome, task in zip(outcomes, kept, strict=True):
                yield task, outcome
                done += steps(task)
                self.report(done, total)


def _on_worker(
    work: Callable[[Shared, Task, Compute], Outcome], compute: Compute, shared: Shared, task: Task
) -> Outcome:
    """One task on a worker. Unlike a closure, this pickles."""
    return work(shared, task, compute)
