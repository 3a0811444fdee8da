"""Threads, SIMD level and progress for the Rust kernels."""

import os

from genesift import _core
from genesift._core import Runner
from genesift._runtime.checks import whole_number
from genesift._runtime.progress import Progress, as_callback
from genesift.errors import OptionError, listed

__all__ = ["Runner", "default_threads", "make_runner"]

MAX_THREADS = 1024


def default_threads() -> int:
    """The least of the CPU affinity, the cgroup quota and `SLURM_CPUS_PER_TASK`."""
    available = _core.available_threads()
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(available, int(granted)) if granted.isdecimal() and int(granted) else available


def make_runner(threads: int | None = None, progress: Progress = None) -> Runner:
    """The argument that every kernel takes. `GENESIFT_SIMD` forces a SIMD level."""
    level = os.environ.get("GENESIFT_SIMD") or None
    if level and level not in _core.simd_levels():
        usable = listed(_core.simd_levels())
        raise OptionError(f'GENESIFT_SIMD is "{level}", but this processor runs only {usable}.')
    if threads is None:
        threads = default_threads()
    return Runner(whole_number("threads", threads, 1, MAX_THREADS), as_callback(progress), level)
