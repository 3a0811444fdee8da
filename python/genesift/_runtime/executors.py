"""Independent tasks, run on the user's executor or on a Dask cluster."""

from __future__ import annotations

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from genesift import __version__, notes
from genesift.errors import DataError, OptionError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_PENDING = 1024
CONNECT_SECONDS = 15
PATIENCE_SECONDS = 2
_INSTALL = "Install genesift {} on every worker."


def run_tasks(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    executor: Executor,
) -> Generator[Outcome, None, None]:
    """Yield `function(shared, task)` for each task, in order. All of them must pickle."""
    checked = partial(_in_version, __version__, function)
    client: Any = getattr(executor, "_client", executor)
    if hasattr(client, "scheduler_info"):
        return _on_dask(checked, shared, tasks, client, getattr(executor, "_kwargs", {}))
    return _in_order(executor.submit(checked, shared, task) for task in tasks)


def _in_version(
    version: str, function: Callable[[Shared, Task], Outcome], shared: Shared, task: Task
) -> Outcome:
    """Each task checks its worker, since workers may join at any time."""
    if version != __version__:
        raise DataError(f"A worker has genesift {__version__}. {_INSTALL.format(version)}")
    return function(shared, task)


def _in_order(
    submissions: Iterable[Future[Outcome]],
    outcome: Callable[[Future[Outcome]], Outcome] = lambda future: future.result(),
) -> Generator[Outcome, None, None]:
    pending: deque[Future[Outcome]] = deque()
    try:
        for future in submissions:
            pending.append(future)
            if len(pending) >= MAX_PENDING:
                yield outcome(pending.popleft())
        while pending:
            yield outcome(pending.popleft())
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

    # A local function travels whole, so a scheduler or worker without genesift can still load it.
    def genesift_task(common: bytes, task: bytes) -> bytes:
        try:
            function, shared = pickle.loads(common)
        except AttributeError as error:
            raise ImportError(error) from None
        return pickle.dumps(function(shared, pickle.loads(task)))

    submit = partial(client.submit, **options | {"pure": False})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task's outcome, unlike scattered data, it is remade if its worker dies.
        common = submit(bytes, pickle.dumps((function, shared)))
    futures = (submit(genesift_task, common, pickle.dumps(task)) for task in tasks)
    outcomes = _in_order(futures, partial(_wait_for, client))
    try:
        yield from map(pickle.loads, outcomes)
    except ImportError as error:
        raise DataError(
            f"A worker cannot import genesift ({error}). {_INSTALL.format(__version__)}"
        ) from None
    except KilledWorker:
        raise DataError(
            "Dask workers died again and again on one task. See their logs; they may need more "
            "memory."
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


def _wait_for(client: Any, future: Any) -> Any:
    """A task's outcome. Workers may be queued for hours, so their absence is only a warning."""
    while not future.done():
        with suppress(TimeoutError):
            return future.result(PATIENCE_SECONDS)
        if not client.nthreads():
            notes.warn(
                f"The Dask scheduler has no workers, so this run is waiting. Start some with: "
                f"dask worker {client.scheduler.address}"
            )
            break
    return future.result()


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor that runs on the workers of the scheduler at `address`."""
    try:
        from dask.config import update_defaults
        from distributed import Client
    except ImportError:
        raise OptionError("Running on a cluster needs Dask: pip install distributed") from None
    update_defaults({"distributed": {"comm": {"timeouts": {"connect": f"{CONNECT_SECONDS}s"}}}})
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Check the address, and that the scheduler is running."
        ) from None
    with client:
        yield client.get_executor(pure=False)
