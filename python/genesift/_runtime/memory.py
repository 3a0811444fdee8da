"""Refusing a job before it runs out of memory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from genesift.errors import LimitError, OptionError

MEMORY_VARIABLE = "GENESIFT_MEMORY_GB"
TABLE_COPIES = 3
"""A job may hold a table as read, as put in order, and as transformed."""
MAX_SPARSE_CELLS = 250_000_000
"""The largest sparse table that is made dense: 2 GB."""
_CGROUPS = Path("/sys/fs/cgroup")


def memory_limit() -> int:
    """The bytes that this process may use: the machine's, its container's or its job's."""
    if setting := os.environ.get(MEMORY_VARIABLE):
        with suppress(ValueError, OverflowError):
            if float(setting) > 0:
                return int(float(setting) * 1e9)
        raise OptionError(f"{MEMORY_VARIABLE} must be a number of gigabytes, not {setting!r}.")
    return min(_system_limits(), default=2**62)


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Raise `LimitError` unless `needed` bytes fit.

    Args:
        needed: The estimate, in bytes.
        what: The job, as a sentence's subject: "Clustering 90,000 genes".
        remedy: A whole sentence that says what would fit.
    """
    limit = memory_limit()
    if needed > limit:
        raise LimitError(
            f"{what[:1].upper()}{what[1:]} needs about {size_text(needed)} of memory, "
            f"but the limit here is {size_text(limit)}. {remedy}"
        )


def require_table(genes: int, samples: int, name: str, *, sparse: bool = False) -> None:
    """Raise `LimitError` unless a dense table of this shape, and a job's copies of it, fit."""
    cells = genes * samples
    fitting = memory_limit() // (8 * TABLE_COPIES)
    shape = f"{genes:,} genes × {samples:,} samples"
    remedy = "Use fewer genes or samples, or a larger machine"
    if sparse:
        fitting = min(fitting, MAX_SPARSE_CELLS)
        remedy = "Take a subset of the genes or cells, or sum the cells of each sample (pseudobulk)"
    if cells <= fitting:
        return
    if fitting >= genes:
        remedy += f": {fitting // genes:,} samples of these genes would fit."
    else:
        remedy += f": {fitting:,} values would fit."
    if sparse and cells > MAX_SPARSE_CELLS:
        raise LimitError(
            f"{name} is sparse, and its {shape} would take {size_text(8 * cells)} of memory as a "
            f"dense table; the limit is {MAX_SPARSE_CELLS:,} values. {remedy}"
        )
    require_memory(8 * TABLE_COPIES * cells, f"A job on {name} (about {shape})", remedy)


def size_text(size: float) -> str:
    """Bytes as people say them: `350 MB`, `4.2 GB`."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def _system_limits() -> Iterator[int]:
    with suppress(AttributeError, ValueError, OSError):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(ImportError):
        import resource

        if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
            yield address_space
    yield from _cgroup_limits()


@cache
def _cgroup_limits() -> list[int]:
    """Read once, since that takes as long as a small job."""
    limits = []
    for file in _cgroup_files():
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return limits


def _cgroup_files() -> Iterator[Path]:
    """The limit files of this process's control group and its parents, as SLURM and Docker set."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                own = Path(group.lstrip("/"))
                yield from (_CGROUPS / controllers / part / name for part in (own, *own.parents))
