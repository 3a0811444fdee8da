"""How soon `--help` and a light command answer, beside the imports that they cannot avoid."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness import Row, command, seconds

REPEATS = 5


def beside(modules: str, job: str, *words: object, target: float | None = None) -> Row:
    importing = partial(subprocess.run, [sys.executable, "-c", f"import {modules}"], check=True)
    ours, theirs = seconds(partial(command, *words), REPEATS), seconds(importing, REPEATS)
    detail = f"{ours:.3g} s against {theirs:.3g} s"
    return Row(job, f"import {modules}", ours / theirs, target, "× the time", True, detail)


def run() -> Iterator[Row]:
    for words in ("--help", "select --help", "pbs train --help"):
        yield beside("pandas", f"genesift {words}", *words.split(), target=0.5)
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.poisson(random.lognormal(3, 2, (25_000, 1)), (25_000, 24)))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "counts.tsv"
        counts.add_prefix("s").add_prefix("g", axis=0).to_csv(table, sep="\t", index_label="id")
        job, words = "genesift inspect, 25,000 × 24", ("inspect", table, "--threads", 1)
        yield beside("pandas", job, *words)
        yield beside("pandas, matplotlib.figure", f"{job}, -o", *words, "-o", Path(folder) / "out")
