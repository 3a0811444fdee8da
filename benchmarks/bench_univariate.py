"""SAM against R's samr, and permutation t-tests against SciPy, on one thread."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from genesift._runtime.compute import Compute
from genesift.matrix import labelled
from genesift.selection import SELECTORS
from harness import ROOT, Row, added_megabytes, golub, ratio, seconds

sys.path.append(str(ROOT / "tests"))
from oracles import samr

PERMUTATIONS = 100


def noise(genes, samples):
    return np.random.default_rng(0).normal(size=(samples, genes)), np.arange(samples) % 2


def rank(method, table, permutations=PERMUTATIONS):
    SELECTORS[method].rank(*labelled(*table), Compute(threads=1), permutations=permutations)


def scipy_t(X, y):
    """Only the scores under each permutation, with no q-values."""
    rng = np.random.default_rng(0)
    for _ in range(PERMUTATIONS):
        is_first = rng.permutation(y) == 0
        stats.ttest_ind(X[is_first], X[~is_first], equal_var=False)


def against_samr(name, table):
    matrix, design = labelled(*table)
    with tempfile.TemporaryDirectory() as folder:
        found = samr.run_samr(Path(folder), matrix.values, design.classes.codes, PERMUTATIONS)
    # R's own clock, so starting R is free. Ours includes the Δ table and the q-values.
    (theirs,) = found["seconds"]
    ours = seconds(partial(rank, "sam", table))
    return ratio(f"SAM, 100 permutations, {name}", "samr, before its Δ table", ours, theirs, 5)


def run():
    wide = noise(20_000, 80)
    if samr.is_installed():
        yield against_samr("Golub", golub())
        yield against_samr("20,000 genes × 80 samples", wide)
    ours, theirs = seconds(partial(rank, "t", wide)), seconds(partial(scipy_t, *wide), repeats=1)
    yield ratio("Welch's t, 100 permutations, 20,000 × 80", "SciPy ttest_ind", ours, theirs, 2)
    megabytes = added_megabytes(partial(noise, 60_000, 100), partial(rank, "sam", permutations=400))
    yield Row("SAM, 400 permutations, 60,000 × 100: peak memory", "", megabytes, unit="MB")
