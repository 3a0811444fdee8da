"""Telling the user at the start that a job will be long."""

from genesift import notes
from genesift._runtime.compute import Compute
from genesift.errors import counted

LONG_SECONDS = 60
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def announce_if_long(work: str, seconds: float, compute: Compute, remedy: str = "") -> None:
    """Make a note if `work`, which takes about `seconds` on one thread, will last over a minute.

    An executor's workers are uncounted, so the time is then given for one thread.
    """
    threads = 1 if compute.executor else compute.runner().threads
    seconds /= threads
    if seconds > LONG_SECONDS:
        unit, size = next((unit for unit in _UNITS if seconds >= 2 * unit[1]), _UNITS[-1])
        where = "of one worker's time" if compute.executor else f"on {counted(threads, 'thread')}"
        time = counted(round(seconds / size), unit)
        notes.note(f"{work} will take about {time} {where}. {remedy}".rstrip())
