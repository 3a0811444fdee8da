"""Time every job on tables of many kinds, to find the input on which one is slow.

    python benchmarks/sweep.py                      # every Python call, on the usual size
    python benchmarks/sweep.py t train wide large   # any jobs, kinds and sizes, by name
    python benchmarks/sweep.py small --commands --threads 2 --simd avx2
    python benchmarks/sweep.py validate tall --profile

A cell holds CPU seconds, or wall seconds with several threads. After a Python call's time comes
the longest that it would have left Ctrl-C unnoticed, if that is over 0.1 s.
"""

import argparse
import cProfile
import os
import pstats
import signal
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

import genesift as gs
from harness import command, cpu_time, seconds
from workloads import JOBS, Data, Shape

SIZES = ("small", "usual", "large")
PLAIN = [(500, 40), (10_000, 100), (30_000, 330)]
# Per kind: genes and samples at each size, where large has ten times the cells of usual.
KINDS = {
    "plain": [Shape(*size) for size in PLAIN],
    "wide": [Shape(2000, 8), Shape(30_000, 12), Shape(60_000, 60)],
    "tall": [Shape(100, 300), Shape(500, 2000), Shape(1000, 10_000)],
    "classes": [Shape(*size, classes=size[1] // 10) for size in PLAIN],
    "missing": [Shape(*size, missing=0.3) for size in PLAIN],
    "counts": [Shape(*size, counts=True) for size in PLAIN],
}
OTHERS = ("motif", "pbs")
POLL = 0.005


def other_call(name: str, size: str, threads: int) -> Callable[[], object]:
    """The jobs that take no expression table, on input with nothing to find."""
    random, count = np.random.default_rng(0), 10 ** (2 + SIZES.index(size))
    if name == "motif":
        sequences = ["".join(row) for row in random.choice(list("ACGT"), (count, 200))]
        return partial(gs.find_motifs, sequences, threads=threads)
    vectors = random.dirichlet([0.3] * 4, 100 * count)
    return lambda: gs.train_pbs_code(vectors, threads=threads).encode(vectors, threads=threads)


def longest_deafness(call: Callable[[], object]) -> float:
    """The most CPU time that passes in `call` without a chance for a signal handler to run."""
    heard = [time.process_time()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, POLL, POLL)
    try:
        call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return max(after - before for before, after in pairwise([*heard, time.process_time()]))


def cell(call: Callable[[], object], options: argparse.Namespace) -> str:
    if options.profile:
        with cProfile.Profile(cpu_time) as profile:
            call()
        pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(30)
        return ""
    deaf: list[float] = []
    watched = call if options.commands else lambda: deaf.append(longest_deafness(call))
    taken = seconds(watched, 1, cpu_time if options.threads == 1 else time.perf_counter)
    return f"{taken:.3f}" + "".join(f" ({gap:.2f})" for gap in deaf if gap > 0.1)


def table_call(name: str, data: Data, options: argparse.Namespace) -> Callable[[], object]:
    """The job, with all that it needs already made."""
    job = JOBS[name]
    if options.commands:
        output = "-o", data.folder / name
        return partial(command, *job.words(data, options.threads), *output)
    getattr(data, {"read": "table_file", "predict": "model"}.get(name, "X"))
    return partial(job.call, data, options.threads)


def sweep(jobs: list[str], kinds: list[str], size: str, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tables = {
            kind: Data(KINDS[kind][SIZES.index(size)], Path(tempfile.mkdtemp(dir=folder)))
            for kind in kinds
        }
        headings = [size, *(f"{kind}, {data.shape}" for kind, data in tables.items())]
        print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
        for name in jobs:
            if name in OTHERS:
                calls = [other_call(name, size, options.threads)]
            else:
                calls = [table_call(name, data, options) for data in tables.values()]
            print(f"| {name} |", *(f"{cell(call, options)} |" for call in calls), flush=True)


def main() -> None:
    jobs = [*JOBS, *OTHERS]
    known = [*jobs, *KINDS, *SIZES]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=" ".join(known))
    parser.add_argument("--commands", action="store_true", help="whole commands, with -o")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--simd", default="", help="force this SIMD level")
    parser.add_argument("--profile", action="store_true", help="print profiles, not times")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no job, kind or size is called {', '.join(sorted(unknown))}")
    os.environ["GENESIFT_SIMD"] = options.simd
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    for name in gs.__all__:  # so that no job pays for imports
        getattr(gs, name)

    def chosen(among: list[str]) -> list[str]:
        return [name for name in among if name in options.names]

    for size in chosen(list(SIZES)) or ["usual"]:
        sweep(chosen(jobs) or jobs, chosen(list(KINDS)) or list(KINDS), size, options)


if __name__ == "__main__":
    main()
