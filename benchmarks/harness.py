"""Timing, memory measurement and real tables for the benchmarks.

Each `bench_*.py` has a `run()` that yields `Row`s; `run.py` prints them all.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import genesift as gs

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("GENESIFT_DATA") or ROOT.parent / "shared" / "data").resolve()
"""The public data sets that benchmarks/README.md lists."""


@dataclass(frozen=True)
class Row:
    """One figure: how many times as fast as `peer`, unless `unit` says otherwise."""

    job: str
    peer: str
    value: float
    target: float | None = None
    unit: str = "×"
    at_most: bool = False
    detail: str = ""

    @property
    def met(self) -> bool:
        if self.target is None:
            return True
        return self.value <= self.target if self.at_most else self.value >= self.target


def ratio(job: str, peer: str, ours: float, theirs: float, target: float | None = None) -> Row:
    """A speed ratio from two times in seconds."""
    return Row(job, peer, theirs / ours, target, detail=f"{ours:.3g} s against {theirs:.3g} s")


def golub() -> tuple[Any, Any]:
    """The Golub leukemia table and its labels."""
    X = gs.read_expression(ROOT / "examples" / "golub3051.tsv.gz")
    return X, gs.read_labels(ROOT / "examples" / "golub3051.labels.tsv", samples=X.index)


def cpu_time() -> float:
    """CPU seconds used by this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(
    call: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = cpu_time
) -> float:
    """The least time of several calls: CPU time, unless `clock` is `time.perf_counter`."""
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def command(*arguments: object) -> None:
    """Run `genesift` and discard what it prints."""
    words = [sys.executable, "-m", "genesift", *map(str, arguments)]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def added_megabytes(prepare: Callable[[], Any], call: Callable[[Any], object]) -> float:
    """The peak memory that `call(prepare())` adds to a fresh process. Both must pickle."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, prepare, call).result()


def _measure(prepare: Callable[[], Any], call: Callable[[Any], object]) -> float:
    prepared = prepare()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _status_megabytes("VmRSS")
    call(prepared)
    return _status_megabytes("VmHWM") - before


def _status_megabytes(field: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6
