"""GPAS against the count-table baseline, its permutations, its scaling, and its checkpoints."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs
from genesift.selection.gpas.checkpoint import read_checkpoint, write_checkpoint
from harness import SHARED, Row, added_megabytes, command, ratio, seconds

DRAWS = 500_000
BASELINE_DRAWS = 50_000
VEER = (SHARED / "expression/veer.tsv.gz", SHARED / "expression/veer.labels.tsv")
Data = tuple[pd.DataFrame, pd.Series]


def noise(genes: int, samples: int, classes: int = 2) -> Data:
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(genes, samples)).T, copy=False)
    return X, pd.Series(np.arange(samples) % (4 * classes + 1) % classes)


def veer() -> Data:
    X = gs.read_expression(VEER[0])
    return X, gs.read_labels(VEER[1], samples=X.index)


def select(data: Data, threads: int = 1, draws: int = DRAWS, permutations: int = 0) -> None:
    gs.select_genes(*data, draws=draws, permutations=permutations, threads=threads)


def against_baseline(name: str, data: Data, target: float | None) -> Row:
    """Our whole call against the baseline's draws alone, with its states and draws made for it."""
    from baselines.gpas_count_table import count_returns, three_states

    X, y = data
    states = three_states(X.fillna(X.median()).to_numpy().T)
    rng = np.random.default_rng(0)
    draws = np.array([rng.choice(len(states), 10, replace=False) for _ in range(BASELINE_DRAWS)])
    second = (y == y.iloc[0]).to_numpy()
    count_returns(states, second, draws[:1])
    theirs = seconds(lambda: count_returns(states, second, draws), 2) * DRAWS / BASELINE_DRAWS
    ours = seconds(lambda: select(data), 2)
    return ratio(f"500,000 draws, {name}", "count-table baseline", ours, theirs, target)


def together(samples: int, classes: int, draws: int) -> Row:
    """The real run with its 20 permutations, against 21 runs that each have one labelling."""
    data = noise(2000, samples, classes)
    # The second call has the fixed costs, which the permutations do not repeat.
    alone, fixed = (seconds(partial(select, data, draws=n), 2) for n in (2 * draws, draws))
    ours = seconds(partial(select, data, draws=draws, permutations=20), 1)
    job = f"20 permutations, {draws:,} draws, 2,000 × {samples}, {classes} classes"
    return ratio(job, "one labelling at a time", ours, fixed + 20 * (alone - fixed))


def scaling(data: Data) -> Iterator[Row]:
    # The calling thread does all that is serial; the kernels run on threads of their own.
    start, wall = time.thread_time(), time.perf_counter()
    whole = seconds(partial(select, data, permutations=20), 1)
    serial, one = (time.thread_time() - start) / whole, time.perf_counter() - wall
    two = seconds(partial(select, data, 2, permutations=20), 1, time.perf_counter)
    job = "500,000 draws and 20 permutations"
    yield ratio(f"{job} on two threads", "one thread", two, one, 1.8)
    estimate, detail = 1 / (serial + (1 - serial) / 64), f"serial share {serial:.2%}"
    yield Row(
        f"{job} on 64 cores, estimated by Amdahl's law", "one thread", estimate, detail=detail
    )


def checkpoint_share() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.npz"
        gs.count_shard(
            *noise(20_000, 1000), shard=(1, 1), checkpoint=path, draws=200, permutations=1000
        )
        saved = read_checkpoint(path)
        took = seconds(lambda: write_checkpoint(path, saved), clock=time.perf_counter)
        detail = f"{took:.2f} s for {path.stat().st_size / 1e6:.0f} MB"
    job = "A checkpoint a minute, 20,000 × 1,000 with 1,000 permutations"
    return Row(job, "the run", 100 * took / 60, 2, "%", at_most=True, detail=detail)


def run() -> Iterator[Row]:
    if SHARED.is_dir():
        yield against_baseline("van 't Veer (4,948 × 78)", veer(), 12)
    yield against_baseline("2,000 × 200", noise(2000, 200), 6)
    yield against_baseline("2,000 × 1,000", noise(2000, 1000), 5)
    for case in ((78, 2, 150_000), (150, 2, 50_000), (500, 2, 20_000), (500, 5, 20_000)):
        yield together(*case)
    if SHARED.is_dir():
        yield from scaling(veer())
        words = ("select", VEER[0], "--labels", VEER[1], "--method", "gpas", "--permutations", 0)
        took = seconds(lambda: command(*words), clock=time.perf_counter)
        yield Row(
            "The whole command on van 't Veer, no permutations", "", took, 1, "s", at_most=True
        )
    added = added_megabytes(partial(noise, 20_000, 1000), partial(select, threads=2))
    yield Row("Memory added by the call, 20,000 × 1,000", "", added, 750, "MB", at_most=True)
    yield checkpoint_share()
