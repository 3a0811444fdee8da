"""Independent tasks, run here or on the user's executor."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, TypeVar

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MOST_PENDING = 1024


def run_tasks(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    executor: Executor | None = None,
) -> Generator[Outcome, None, None]:
    """Yield `function(shared, task)` for each task, in order.

    With an executor, the function, its arguments and its outcome must pickle.
    """
    if executor is None:
        yield from (function(shared, task) for task in tasks)
        return
    pending: deque[Future[Outcome]] = deque()
    handle = _send_once(shared, executor)
    try:
        for task in tasks:
            pending.append(executor.submit(function, handle, task))
            if len(pending) >= MOST_PENDING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _send_once(shared: Shared, executor: Executor) -> Any:
    """On Dask, a future that stands for `shared`, so that tasks do not each carry a copy.

    It is a task's outcome, not scattered data, so the scheduler can remake it if a worker dies.
    """
    client = getattr(executor, "_client", executor)
    if not hasattr(client, "scheduler_info"):
        return shared
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # Inside a partial, Dask does not search the value for keys and futures.
        return client.submit(partial(_unchanged, shared), pure=False)


def _unchanged(value: Shared) -> Shared:
    return value
