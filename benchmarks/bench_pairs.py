"""The pair scan against fast-select's MDR, on one thread."""

from functools import partial
from importlib.util import find_spec

import numpy as np

import genesift as gs
from harness import Row, added_megabytes, ratio, seconds


def genotypes(genes, samples=80):
    values = np.random.default_rng(0).integers(0, 3, (samples, genes), dtype=np.uint8)
    return values, np.arange(samples) % 2


def expression(genes, classes=2, samples=80):
    return np.random.default_rng(0).normal(size=(samples, genes)), np.arange(samples) % classes


def scan(table, permutations=0):
    gs.find_pairs(*table, permutations=permutations, transform="none", threads=1)


def against_mdr(genes, samples, target=None):
    from fast_select import MDR

    mdr = MDR(k=2, cv=2, backend="cpu")
    mdr.fit(*genotypes(10))  # Compiles it.
    table = genotypes(genes, samples)
    ours, theirs = seconds(partial(scan, table)), seconds(partial(mdr.fit, *table), repeats=1)
    job = f"Pair scan, {genes:,} genes × {samples:,} samples"
    return ratio(job, "fast-select MDR, 2 folds", ours, theirs, target)


def run():
    if find_spec("fast_select"):
        yield against_mdr(5000, 80, target=30)
        yield against_mdr(1000, 2000)
    for genes, classes in [(20_000, 2), (5000, 4)]:
        taken = seconds(partial(scan, expression(genes, classes), 99), repeats=1)
        job = f"Pair scan with 99 permutations, {genes:,} genes × 80 samples, {classes} classes"
        yield Row(job, "", taken, unit="s")
    megabytes = added_megabytes(partial(expression, 20_000), scan)
    yield Row("Pair scan, 20,000 genes × 80 samples: peak memory", "", megabytes, unit="MB")
