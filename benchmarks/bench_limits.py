"""The peak memory of whole commands, with `-o`, on the largest tables that genesift promises.

Each is asked for little work, since more draws, permutations or turns take no more memory.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, cpu_time
from workloads import JOBS, Data, Shape

LITTLE = {"permutations": 0, "turns": 2, "draws": 200, "max_iter": 1, "starts": 2, "refits": 2}
EVERY_COMMAND = "inspect gpas sam pairs validate train predict discover qt neighbors kmeans"
# The table, the limit in GB, and the jobs. Counts need a transform, and so one more copy.
LIMITS = [
    (Shape(60_000, 1_200, counts=True), 4, EVERY_COMMAND),
    (Shape(60_000, 1_200, missing=0.02), 4, "validate qt-samples"),
    (Shape(20_000, 11_000, counts=True), 8, "gpas t kmeans"),
]
# A process inherits the peak of the one that starts it, so a small one stands between.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_gigabytes(words: list[object]) -> float:
    watched = [sys.executable, "-c", WATCHER, sys.executable, "-m", "genesift", *map(str, words)]
    return int(subprocess.check_output(watched)) * 1024 / 1e9


def measured(name: str, data: Data, limit: float) -> Row:
    job = JOBS[name]
    job = job.but(**{option: LITTLE[option] for option in LITTLE.keys() & job.options.keys()})
    if data.shape.counts and job.command == "kmeans":
        job = job.but(transform="log-cpm", k=3)
    words = job.words(data, threads=2) + ([] if name == "read" else ["-o", data.folder / name])
    start = cpu_time()
    peak = peak_gigabytes(words)
    title = f"{name}, {data.shape}, {'counts' if data.shape.counts else 'logs'}"
    return Row(title, "", peak, limit, "GB", True, f"{cpu_time() - start:.1f} s of CPU")


def run() -> Iterator[Row]:
    for shape, limit, names in LIMITS:
        with tempfile.TemporaryDirectory() as folder:
            data = Data(shape, Path(folder))
            _ = data.table_file
            del data.X
            for name in names.split():
                yield measured(name, data, limit)
