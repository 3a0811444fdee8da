"""Who makes the draws: this process's threads, or an executor's workers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Protocol, TypeVar

from genesift._runtime.executors import run_tasks
from genesift._runtime.progress import Progress, as_callback
from genesift._runtime.threads import Runner, make_runner
from genesift.selection.gpas.study import Study


class HasDraws(Protocol):
    """A task that knows how many draws it makes."""

    @property
    def draws(self) -> int: ...


Task = TypeVar("Task", bound=HasDraws)
Outcome = TypeVar("Outcome")


class TaskRunner:
    """Runs tasks in order and reports their progress as one job.

    An interrupt loses the tasks under way, so each is kept to about `task_seconds`.
    """

    def __init__(
        self,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress = None,
        task_seconds: float = 1.0,
    ) -> None:
        self._report = as_callback(progress) or (lambda done, total: None)
        self._runner = make_runner(threads, lambda done, _: self._show(done))
        self._threads_per_task = threads or 1
        self._executor = executor
        self._task_seconds = task_seconds
        self._done = self._total = 0

    def expect(self, done: int, total: int) -> None:
        """Announce the draws of the whole job, and how many an earlier run made."""
        self._done, self._total = done, total

    def draws_per_task(self, study: Study) -> int:
        """Enough to fill a task's time, and to dwarf the cost of preparing a kernel."""
        cost = study.seconds_per_draw()
        if self._executor is None:
            seconds = self._task_seconds * self._runner.threads
        else:
            # The workers are uncounted: spread a short job, and keep a long one to few tasks.
            seconds = min(max((self._total - self._done) * cost / 200, 0.05), 10.0)
        return max(int(seconds / cost), 10 * len(study.states))

    def run(
        self, work: Callable[[Study, Task, Runner], Outcome], study: Study, tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Outcome]]:
        """Yield each task with its outcome."""
        if self._executor is None:
            finished = ((task, work(study, task, self._runner)) for task in tasks)
        else:
            on_worker = partial(_on_worker, work, self._threads_per_task)
            finished = run_tasks(on_worker, study, tasks, self._executor)
        try:
            for task, outcome in finished:
                yield task, outcome
                self._done += task.draws
                self._show(0)
        finally:
            finished.close()

    def _show(self, under_way: int) -> None:
        self._report(min(self._done + under_way, self._total), self._total)


def _on_worker(
    work: Callable[[Study, Task, Runner], Outcome], threads: int, study: Study, task: Task
) -> tuple[Task, Outcome]:
    return task, work(study, task, make_runner(threads))


def batches(runs: Iterable[int], most: int) -> Iterator[range]:
    """Rising run numbers, as unbroken ranges of at most `most` (and at least one)."""
    batch = range(0)
    for run in runs:
        if batch and (run != batch.stop or len(batch) >= most):
            yield batch
            batch = range(0)
        batch = range(batch.start if batch else run, run + 1)
    if batch:
        yield batch
