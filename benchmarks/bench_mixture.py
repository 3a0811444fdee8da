"""DNC-MIX's EM beside scikit-learn and mclust, on one thread."""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs
from harness import Row, added_megabytes, ratio, seconds

SAME_START = [(72, 50, 3, 200, 20), (2_000, 500, 8, 20, 2.5), (100_000, 50, 10, 20, 2.5)]
"""Samples, genes, components, iterations, and the target."""
STARTS = 1000

MCLUST_STARTS = """
suppressMessages(library(mclust))
x <- as.matrix(read.table(commandArgs(TRUE)[1]))
control <- emControl(itmax = 200, tol = 1e-5)
time <- system.time(for (start in seq_len(as.integer(commandArgs(TRUE)[2])))
  meVVI(x, unmap(sample(3, nrow(x), TRUE)), control = control, warn = FALSE))
cat(time[["user.self"]] + time[["sys.self"]])
"""


def classes(samples: int, genes: int, components: int, apart: float = 2.0) -> np.ndarray:
    """Classes so close that every sample has a share in each, the slowest case for genesift."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(components, genes)) * apart / np.sqrt(genes)
    return centres[np.arange(samples) % components] + rng.normal(size=(samples, genes))


def start_of(X: np.ndarray, components: int) -> tuple[np.ndarray, ...]:
    means = np.array([X[first::components].mean(axis=0) for first in range(components)])
    return np.full(components, 1 / components), means, np.ones_like(means)


def same_start(samples: int, genes: int, components: int, iterations: int, target: float) -> Row:
    from sklearn.mixture import GaussianMixture

    X = classes(samples, genes, components)
    weights, means, sds = start = start_of(X, components)
    ours = partial(
        gs.fit_mixture,
        X,
        components,
        start=start,
        prior=False,
        max_iter=iterations,
        tol=0,
        threads=1,
    )
    theirs = GaussianMixture(
        components,
        covariance_type="diag",
        weights_init=weights,
        means_init=means,
        precisions_init=sds**-2,
        init_params="random_from_data",
        reg_covar=0,
        max_iter=iterations,
        tol=0,
    )
    repeats = max(3, min(100, 20_000 // samples))
    times = seconds(ours, repeats), seconds(partial(theirs.fit, X), repeats)
    np.testing.assert_allclose(ours().log_likelihood, theirs.score(X) * samples, rtol=1e-8)
    job = f"mixture EM, {samples:,} × {genes}, {iterations} iterations"
    return ratio(job, "scikit-learn", *times, target)


def many_starts() -> Iterator[Row]:
    """Each peer starts in its own fastest way."""
    from sklearn.mixture import GaussianMixture

    X = classes(72, 50, 3, apart=4)
    theirs = GaussianMixture(
        3, covariance_type="diag", n_init=STARTS, init_params="k-means++", random_state=0
    )
    peers = {"scikit-learn": seconds(partial(theirs.fit, X), 1)}
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(table := Path(folder) / "x.txt", X)
            (script := Path(folder) / "starts.R").write_text(MCLUST_STARTS)
            done = subprocess.run(["Rscript", script, table, str(STARTS)], capture_output=True)
        if not done.returncode:
            peers["mclust"] = float(done.stdout)
    for init in ("hartigan", "random"):
        ours = seconds(partial(gs.fit_mixture, X, 3, starts=STARTS, init=init, threads=1))
        for peer, time in peers.items():
            yield ratio(f"mixture, {STARTS:,} {init} starts, 72 × 50", peer, ours, time, 10)


def large_table() -> pd.DataFrame:
    """In pandas' own layout and with shuffled names, which must not cost a second copy."""
    names = np.random.default_rng(0).permutation(100_000)
    return pd.DataFrame(classes(100_000, 50, 10), index=names)


def large_fit(X: pd.DataFrame) -> None:
    gs.fit_mixture(X, 10, starts=1, max_iter=5, tol=0, threads=1)


def run() -> Iterator[Row]:
    if find_spec("sklearn"):
        from threadpoolctl import threadpool_limits

        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            rows = [*(same_start(*case) for case in SAME_START), *many_starts()]
        yield from rows
    added = added_megabytes(large_table, large_fit)
    job, detail = "mixture memory, 100,000 × 50", f"{added:.0f} MB beside 40 MB"
    yield Row(job, "its matrix", added / 40, 2, at_most=True, detail=detail)
