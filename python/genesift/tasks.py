"""Independent tasks, run here or on the user's executor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MOST_PENDING = 256


def run_tasks(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    executor: Executor | None = None,
) -> Iterator[Outcome]:
    """Yield `function(shared, task)` for each task, in order.

    With an executor, the function, its arguments and its outcome must pickle.
    """
    if executor is None:
        yield from (function(shared, task) for task in tasks)
        return
    pending: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            pending.append(executor.submit(function, shared, task))
            if len(pending) >= MOST_PENDING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
