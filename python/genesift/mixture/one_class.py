"""Evidence that samples form more than one class.

BIC takes genes for independent, so it splits a single cloud whose genes are correlated. Classes
show in two better ways: one lies apart from all other samples, or k-means divides the samples
better than it divides such clouds.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._core import kmeans
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift.matrix import Floats, Indices

NULL_TABLES = 39
LEVEL = 0.05
MIN_SAMPLES = 12
_MAX_SAMPLES = 500
_MAX_CLASSES = 8
_COMPONENTS = 20
_STARTS, _ITERATIONS = 4, 30
_MIN_GENES = 20
"""With fewer genes, the classes may show in the genes' own distributions alone."""
CLEAR_GAP = 3.0


def class_gaps(values: Floats, partitions: Sequence[Indices]) -> list[Floats]:
    """For each partition of samples × genes, the gap between each class and the rest, in SDs.

    Each sample is placed on the line that best separates the others, by ridge regression. A class
    that was cut from one cloud touches the rest there, and outliers have no line in common.
    """
    scores = _components(_centred(values), len(values))
    squares = np.square(scores).sum(axis=0)
    weights = 1 / (squares + squares.sum() / len(values))
    leverages = np.square(scores) @ weights + 1 / len(values)
    min_size = 3 if len(values) >= MIN_SAMPLES else 2

    def gap(members: NDArray[np.bool_]) -> float:
        if min(members.sum(), (~members).sum()) < min_size:
            return 0.0
        target = members - members.mean()
        placed = target - (target - scores @ (weights * (target @ scores))) / (1 - leverages)
        inside, outside = placed[members], placed[~members]
        sd = np.sqrt((inside.var(ddof=1) + outside.var(ddof=1)) / 2)
        return float((inside.min() - outside.max()) / max(sd, 1e-6))

    return [
        np.array([gap(labels == code) for code in range(labels.max() + 1)]) for labels in partitions
    ]


def one_class_p_value(values: Floats, compute: Compute) -> float | None:
    """How often one cloud divides as well as samples × genes; None if the samples are too few.

    A null table is a normal cloud with the genes' rank correlations, in which each gene then takes
    its own values in the cloud's order. So it has the table's floors, skew and outliers.
    """
    if len(values) < MIN_SAMPLES:
        return None
    random = np.random.default_rng(int.from_bytes(seeds.key(compute.seed, "one class")))
    if len(values) > _MAX_SAMPLES:
        values = values[np.sort(random.permutation(len(values))[:_MAX_SAMPLES])]
    values = _centred(values)
    if values.shape[1] < _MIN_GENES:
        clouds = (random.normal(size=(len(values),) * 2) @ values for _ in range(NULL_TABLES))
        return _compare([_components(table) for table in (values, *clouds)], compute, sphere=True)
    scores = _normal_scores(values)
    root = scores if len(scores) <= scores.shape[1] else _root(scores)
    views: tuple[list[Floats], list[Floats]] = (
        [_components(values)],
        [_components(_half_sphered(scores))],
    )
    ascending = np.sort([values, scores], axis=1)
    for _ in range(NULL_TABLES):
        order = np.argsort(random.normal(size=(len(values), len(root))) @ root, axis=0)
        null = np.empty_like(ascending)
        np.put_along_axis(null, order[np.newaxis], ascending, axis=1)
        views[0].append(_components(null[0]))
        views[1].append(_components(_half_sphered(null[1])))
    # Heavy tails can mislead the first view and skew the second, so both must show classes.
    return max(_compare(views[0], compute, sphere=True), _compare(views[1], compute, sphere=False))


def _compare(tables: list[Floats], compute: Compute, *, sphere: bool) -> float:
    """Compare the first table of principal components with the rest, which take its lengths."""
    lengths = np.linalg.norm(tables[0], axis=0)
    alike = (
        table * (lengths / np.maximum(np.linalg.norm(table, axis=0), 1e-100)) for table in tables
    )
    gains = np.array(
        [_gains(_half_sphered(table) if sphere else table, compute) for table in alike]
    )
    best = ((gains - gains.mean(axis=0)) / np.maximum(gains.std(axis=0), 1e-9)).max(axis=1)
    return float(np.mean(best >= best[0]))


def _gains(table: Floats, compute: Compute) -> Floats:
    """ln(total sum of squares / that within k-means classes), for 2 classes and more."""
    table, runner = np.ascontiguousarray(table), Compute(threads=1).runner()
    key, total = seeds.key(compute.seed, "one class starts"), np.square(table).sum() + 1e-100
    within = [
        kmeans.best_of_starts(
            table, k, _STARTS, key, _ITERATIONS, 0.0, runner
        ).squared_distances.sum()
        for k in range(2, min(_MAX_CLASSES, len(table) // 6) + 1)
    ]
    return np.asarray(np.log(total / np.maximum(within, 1e-12 * total)))


def _centred(values: Floats) -> Floats:
    """Each gene less its mean, with 0 in missing cells, in units of the largest deviation."""
    means = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
    deviations = np.nan_to_num(values - means)
    return np.asarray(deviations / (np.abs(deviations).max() or 1))


def _half_sphered(table: Floats) -> Floats:
    """Each sample over the root of its distance from the middle, which reins in outliers."""
    table = table / np.sqrt(np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-100))
    return np.asarray(table - table.mean(axis=0))


def _normal_scores(values: Floats) -> Floats:
    """Each value's rank in its gene, as a normal quantile."""
    halves = 2 * len(values)
    quantiles = np.array([NormalDist().inv_cdf(half / halves) for half in range(1, halves)])
    return _centred(quantiles[(2 * pd.DataFrame(values).rank().to_numpy()).astype(np.intp) - 2])


def _root(table: Floats) -> Floats:
    """The square root of the genes' cross-products, which unlike other factors is unique."""
    squares, vectors = np.linalg.eigh(table.T @ table)
    return np.asarray(vectors * np.sqrt(np.maximum(squares, 0)) @ vectors.T)


def _components(table: Floats, count: int = _COMPONENTS) -> Floats:
    """The samples' scores on the first principal components."""
    table, count = table - table.mean(axis=0), min(count, len(table) - 1)
    if len(table) > table.shape[1]:
        return np.asarray(table @ np.linalg.eigh(table.T @ table)[1][:, -count:])
    squares, vectors = np.linalg.eigh(table @ table.T)
    return np.asarray(vectors[:, -count:] * np.sqrt(np.maximum(squares[-count:], 0)))
