"""SAM against R's samr, and permutation t-tests against NumPy, on one thread."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs
from genesift._runtime.compute import Compute
from genesift.matrix import labelled
from genesift.selection import SELECTORS
from harness import ROOT, Row, added_megabytes, golub, ratio, seconds
from workloads import Data, Shape

sys.path.append(str(ROOT / "tests"))
from oracles import samr

PERMUTATIONS = 100


def noise(genes, samples):
    return np.random.default_rng(0).normal(size=(samples, genes)), np.arange(samples) % 2


def rank(method, table, permutations=PERMUTATIONS):
    SELECTORS[method].rank(*labelled(*table), Compute(threads=1), permutations=permutations)


def numpy_t(X, y):
    """The same scores and q-values, from matrix products over batches of permutations."""
    rng, is_known, codes = np.random.default_rng(0), X.notna().to_numpy(), pd.factorize(y)[0]
    centred = np.nan_to_num(X.to_numpy() - np.nanmean(X, axis=0))
    known, squared, classes = is_known.astype(float), centred**2, codes.max() + 1
    total, total_squares = known.sum(axis=0), squared.sum(axis=0)

    def scores(labellings):
        members = [(labellings == code).astype(float) for code in range(classes - 1)]
        sums = [member @ centred for member in members]
        counts = [m.sum(axis=1, keepdims=True) if is_complete else m @ known for m in members]
        counts.append(total - sum(counts))
        if classes > 2:
            between = sum(s**2 / n for s, n in zip([*sums, -sum(sums)], counts, strict=True))
            return between / (total_squares - between) * ((total - classes) / (classes - 1))
        (s,), (m, n), squares = sums, counts, members[0] @ squared
        a, b = s / m, s / n
        error = (squares - s * a) / (m * (m - 1)) + (total_squares - squares - s * b) / (
            n * (n - 1)
        )
        return np.abs(a + b) / np.sqrt(error)

    is_complete = is_known.all()
    observed, reached = np.sort(scores(codes[None])[0]), 0
    for _ in range(8):
        nulls = np.sort(scores(rng.permuted(np.tile(codes, (50, 1)), axis=1)), axis=None)
        reached += len(nulls) - np.searchsorted(nulls, observed)
    return np.minimum.accumulate((1 + reached) / 400 / np.arange(len(observed), 0, -1))


def against_numpy(shape):
    data = Data(shape, Path())
    X, y = data.X, data.y
    ours = seconds(partial(gs.select_genes, X, y, method="t", threads=1), repeats=2)
    job = f"t or F, 400 permutations, {shape}, {shape.classes} classes"
    job += f", {shape.missing:.0%} missing" if shape.missing else ""
    return ratio(job, "NumPy matrix products", ours, seconds(partial(numpy_t, X, y), 2), 2)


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
    shapes = (Shape(25_000, 24), Shape(20_000, 500, classes=5), Shape(55_000, 150, missing=0.03))
    yield from map(against_numpy, shapes)
    megabytes = added_megabytes(partial(noise, 60_000, 100), partial(rank, "sam", permutations=400))
    yield Row("SAM, 400 permutations, 60,000 × 100: peak memory", "", megabytes, unit="MB")
