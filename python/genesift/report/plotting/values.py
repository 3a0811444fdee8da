"""Small calculations that only figures need. All allow for missing cells."""

import numpy as np
import pandas as pd

from genesift._stats.moments import gene_blocks
from genesift.matrix import Floats, Indices


def row_means(values: Floats) -> Floats:
    """The mean of each row, or NaN if it has no value."""
    present = ~np.isnan(values)
    counts = present.sum(axis=1)
    return np.asarray(np.sum(values, axis=1, where=present) / np.where(counts, counts, np.nan))


def centred(values: Floats) -> Floats:
    """Each row less its mean."""
    return values - row_means(values)[:, None]


def z_scores(values: Floats) -> Floats:
    """Each row with mean 0 and SD 1. A constant row becomes 0."""
    deviations = centred(values)
    sds = np.sqrt(row_means(deviations**2))
    is_flat = ~(sds > 1e-12 * np.abs(np.fmax.reduce(values, axis=1)))
    return deviations / np.where(is_flat, np.inf, sds)[:, None]


def evenly(count: int, most: int) -> Indices:
    """At most `most` of `count` positions, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def most_variable(values: Floats, count: int) -> Indices:
    """The columns with the highest variance, the highest first."""
    blocks = (values[:, genes].T for genes in gene_blocks(values))
    variances = np.concatenate([row_means(centred(block) ** 2) for block in blocks])
    return np.argsort(-variances, kind="stable")[:count]


def markers(values: Floats, codes: Indices, count: int) -> Indices:
    """The `count` columns whose means differ most between groups of rows, by the highest group."""
    scaled = pd.DataFrame(z_scores(values.T).T)
    means = scaled.groupby(codes).mean().fillna(0).to_numpy()
    sizes = np.unique(codes, return_counts=True)[1]
    best = np.argsort(-(sizes @ means**2), kind="stable")[:count]
    return best[np.argsort(means[:, best].argmax(axis=0), kind="stable")]


def principal_components(values: Floats) -> tuple[Floats, Floats]:
    """Each row's scores on the first two components, and the share of variance of each.

    A missing cell takes its column's mean.
    """
    data = np.nan_to_num(centred(values.T).T)
    is_wide = len(data) < data.shape[1]
    variances, vectors = np.linalg.eigh(data @ data.T if is_wide else data.T @ data)
    variances, vectors = np.maximum(variances[::-1], 0), vectors[:, :-3:-1]
    scores = vectors * np.sqrt(variances[:2]) if is_wide else data @ vectors
    scores *= np.where(scores.max(axis=0) < -scores.min(axis=0), -1, 1)
    lacking = 2 - scores.shape[1]
    shares = np.pad(variances[:2], (0, lacking)) / (variances.sum() or 1)
    return np.pad(scores, ((0, 0), (0, lacking))) * (shares > 1e-12), shares
