"""Independent tasks, run here, on the user's executor or on a Dask cluster."""

from __future__ import annotations

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from genesift.errors import DataError, OptionError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_PENDING = 1024
CONNECT_SECONDS = 15


def run_tasks(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    executor: Executor | None = None,
) -> Generator[Outcome, None, None]:
    """Yield `function(shared, task)` for each task, in order.

    With an executor, the function, its arguments and its outcome must pickle.
    """
    client: Any = getattr(executor, "_client", executor)
    if executor is None:
        yield from (function(shared, task) for task in tasks)
    elif hasattr(client, "scheduler_info"):
        yield from _on_dask(function, shared, tasks, client, getattr(executor, "_kwargs", {}))
    else:
        yield from _in_order(executor.submit(function, shared, task) for task in tasks)


def _in_order(submissions: Iterable[Future[Outcome]]) -> Generator[Outcome, None, None]:
    pending: deque[Future[Outcome]] = deque()
    try:
        for future in submissions:
            pending.append(future)
            if len(pending) >= MAX_PENDING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        with suppress(RuntimeError, OSError):  # a closed Dask client has nothing left to cancel
            for future in pending:
                future.cancel()


def _on_dask(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    client: Any,
    options: dict[str, Any],
) -> Generator[Outcome, None, None]:
    """Send `shared` once, and everything as bytes: Dask would hand arrays over misaligned.

    `options` are those of `Client.get_executor`, such as `workers` and `retries`.
    """
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    submit = partial(client.submit, **options | {"pure": False})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task's outcome, unlike scattered data, it is remade if its worker dies.
        common = submit(bytes, pickle.dumps((function, shared)))
    outcomes = _in_order(submit(genesift_task, common, pickle.dumps(task)) for task in tasks)
    try:
        yield from map(pickle.loads, outcomes)
    except KilledWorker:
        raise DataError(
            "Dask workers died again and again on one task. See their logs; they may need more "
            "memory, or this version of genesift."
        ) from None
    except Exception as error:  # older releases of Dask raise no narrower kind once closed
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise DataError(
            f"The Dask cluster dropped the work ({type(error).__name__}). Check that its scheduler "
            "is running, and run this again."
        ) from error
    finally:
        outcomes.close()


def genesift_task(common: bytes, task: bytes) -> bytes:
    """One task on a Dask worker, whose dashboard shows this name."""
    function, shared = pickle.loads(common)
    return pickle.dumps(function(shared, pickle.loads(task)))


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor that runs on the workers of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise OptionError("Running on a cluster needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Check the address, and that the scheduler is running."
        ) from None
    with client:
        yield client.get_executor(pure=False)
