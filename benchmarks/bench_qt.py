"""QT clustering beside tuned NumPy and RDKit's Butina, and its own rules beside each other."""

from functools import partial
from importlib.util import find_spec

import numpy as np

import genesift as gs
from baselines.qt_numpy import radius_clusters
from harness import SHARED, Row, added_megabytes, ratio, seconds

NUMPY = "tuned NumPy"


def modules(genes=20_000, samples=100):
    """Genes × samples. Half of the genes follow one of 100 patterns, each more or less closely."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(genes, samples))
    patterns = rng.normal(size=(100, samples))[rng.integers(100, size=genes // 2)]
    values[: genes // 2] += patterns * rng.uniform(0.5, 3, (genes // 2, 1))
    return rng.permutation(values)


def groups(size, weakest, strongest):
    """20,000 genes × 100 samples, every gene in a group of `size`."""
    rng = np.random.default_rng(0)
    patterns = rng.normal(size=(20_000 // size, 100)).repeat(size, axis=0)
    strengths = rng.uniform(weakest, strongest, (20_000, 1))
    return rng.permutation(rng.normal(size=patterns.shape) + patterns * strengths)


def one_pattern(genes, samples):
    """Every gene neighbours every other at a low threshold: the most that the graph can take."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(genes, samples)) + rng.normal(size=samples)


def loaded(make, *shape):
    """A table, with the imports done, so that they do not count as the call's memory."""
    ours(modules(200, 10), 0.7)
    return make(*shape)


def ours(values, threshold, **options):
    return gs.qt_clusters(values.T, of="genes", threshold=threshold, threads=1, **options)


def butina(values, threshold):
    from rdkit.ML.Cluster import Butina

    distances = np.corrcoef(values)
    np.subtract(1, distances, out=distances)
    return Butina.ClusterData(distances, len(values), 1 - threshold, True, reordering=True)


def beside_numpy(job, values, threshold, target=None):
    mine, theirs = partial(ours, values, threshold), partial(radius_clusters, values, threshold)
    return ratio(job, NUMPY, seconds(mine, 5), seconds(theirs), target)


def beside_radius(job, values, radius, target=None, repeats=3, **options):
    taken = seconds(partial(ours, values, **options), repeats)
    detail = f"{taken:.3g} s against {radius:.3g} s"
    peer = "our radius rule at 0.7"
    return Row(job, peer, taken / radius, target, "× the time", at_most=True, detail=detail)


def speed():
    values, job = modules(), "20,000 × 100"
    yield beside_numpy(f"Radius QT, {job}, at 0.7", values, 0.7, 3)
    yield beside_numpy(f"Radius QT, {job}, at 0.2", values, 0.2)
    if (path := SHARED / "expression" / "spellman.tsv.gz").exists():
        spellman = gs.read_expression(path).to_numpy().T
        yield beside_numpy("Radius QT, Spellman with its missing values, at 0.7", spellman, 0.7, 4)
    radius = seconds(partial(ours, values, 0.7), 5)
    if find_spec("rdkit"):
        theirs = seconds(partial(butina, values, 0.7), 1)
        yield ratio(f"Radius QT, {job}, at 0.7", "RDKit's Butina, reordering", radius, theirs, 10)
    diameter = partial(beside_radius, values=values, radius=radius, rule="diameter")
    yield diameter(f"Diameter QT, {job}, at 0.7", target=3, threshold=0.7)
    yield diameter(f"Diameter QT, {job}, at 0.2", repeats=1, threshold=0.2)
    for name, shape in (("loose", (1000, 0.5, 3)), ("even", (1000, 2, 2)), ("tight", (2000, 4, 4))):
        planted = groups(*shape)
        own_radius = seconds(partial(ours, planted, 0.7))
        title = f"Diameter QT, {job}, {name} groups of {shape[0]:,}, at 0.7"
        yield beside_radius(title, planted, own_radius, 3, 1, rule="diameter", threshold=0.7)
    yield beside_radius(f"Radius QT, {job}, automatic threshold", values, radius, threshold="auto")


def memory():
    prepare = partial(loaded, modules)
    mine = added_megabytes(prepare, partial(ours, threshold=0.7))
    theirs = added_megabytes(prepare, partial(radius_clusters, threshold=0.7))
    job, detail = (
        "Memory added by radius QT, 20,000 × 100",
        f"{mine:.0f} MB against {theirs:.0f} MB",
    )
    yield Row(job, NUMPY, mine / theirs, 0.2, "× the memory", at_most=True, detail=detail)
    for name, make in (("modules", modules), ("all neighbours", one_pattern)):
        added = added_megabytes(partial(loaded, make, 60_000, 100), partial(ours, threshold=0))
        job = f"Memory added by radius QT, 60,000 × 100, {name}, at 0"
        yield Row(job, "", added, 1000, "MB", at_most=True)


def run():
    yield from speed()
    yield from memory()
