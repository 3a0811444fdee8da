"""The connection to a Dask distributed cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from genesift.errors import DataError, OptionError

CONNECT_SECONDS = 15


@contextmanager
def connect(address: str) -> Iterator[Executor]:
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
