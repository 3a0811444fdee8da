"""k-means against scikit-learn: the same centres, run to the same answer, on one thread."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

import genesift as gs
from genesift.kmeans import KMeansResult
from harness import Row, added_megabytes, ratio, seconds

# Rows, values, k, the target ratio, and repeats.
JOBS = [
    (6_000, 20, 10, 2, 200),
    (20_000, 100, 50, 3, 3),
    (1_000_000, 16, 64, 6, 1),
    (100, 20_000, 4, 2, 10),
]


def blobs(rows: int, width: int, k: int) -> np.ndarray:
    """k overlapping normal clouds."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(k, width))[rng.integers(k, size=rows)] + rng.normal(size=(rows, width))


def ours(X: np.ndarray, k: int) -> KMeansResult:
    return gs.kmeans_clusters(X, of="samples", centroids=X[:k], threads=1)


def from_the_same_centres(X: np.ndarray, k: int, target: float, repeats: int) -> Row:
    from sklearn.cluster import KMeans

    labels, times = ours(X, k).labels.to_numpy(), {}
    for algorithm in ("lloyd", "elkan"):
        peer = KMeans(k, init=X[:k], n_init=1, tol=0, max_iter=10_000, algorithm=algorithm)
        times[algorithm] = seconds(partial(peer.fit, X), repeats)
        if not np.array_equal(peer.labels_ + 1, labels):
            raise AssertionError(f"scikit-learn's {algorithm} found other clusters")
    best = min(times, key=times.__getitem__)
    job = f"k-means, {len(X):,} × {X.shape[1]}, k = {k}"
    mine = seconds(partial(ours, X, k), repeats)
    return ratio(job, f"scikit-learn ({best})", mine, times[best], target)


def from_random_starts(X: np.ndarray, k: int) -> Row:
    from sklearn.cluster import KMeans

    mine = seconds(lambda: gs.kmeans_clusters(X, k, of="samples", threads=1), 1)
    peer = KMeans(k, n_init=10, random_state=0)
    job = f"k-means, 10 k-means++ starts, {len(X):,} × {X.shape[1]}, k = {k}"
    return ratio(job, "scikit-learn", mine, seconds(partial(peer.fit, X), 1))


def run() -> Iterator[Row]:
    if find_spec("sklearn"):
        for rows, width, k, target, repeats in JOBS:
            yield from_the_same_centres(blobs(rows, width, k), k, target, repeats)
        yield from_random_starts(blobs(20_000, 100, 50), 50)
    added = added_megabytes(partial(blobs, 1_000_000, 16, 64), partial(ours, k=64))
    yield Row("k-means, 1,000,000 × 16, k = 64", "memory added to a 128 MB table", added, unit="MB")
