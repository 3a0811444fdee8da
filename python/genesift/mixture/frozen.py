"""The mixture as a classifier whose parameters come from training samples alone."""

import numpy as np
from numpy.typing import ArrayLike

from genesift.matrix import Floats


def class_parameters(
    values: Floats, codes: ArrayLike, n_classes: int
) -> tuple[Floats, Floats, Floats]:
    """Equal weights, and the means and SDs (classes × genes) under the variance prior."""
    present = ~np.isnan(values)
    centre = np.nansum(values, axis=0) / np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, values - centre, 0.0)
    spread = (centred**2).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    strength = np.clip(varies.sum() / 10, 0.1, 20)
    member = (np.arange(n_classes)[:, None] == np.asarray(codes)).astype(float)
    counts = member @ present
    means = member @ centred / np.maximum(counts, 1)
    squares = member @ centred**2 - counts * means**2
    variances = np.maximum((squares + strength * spread / 2) / (counts + strength), 1e-6 * spread)
    sds = np.sqrt(np.where(varies, variances, 1.0))
    return np.full(n_classes, 1 / n_classes), means + centre, sds


def log_posteriors(values: Floats, weights: Floats, means: Floats, sds: Floats) -> Floats:
    """Samples × classes. Missing cells are skipped."""
    terms = [((values - m) / s) ** 2 / 2 + np.log(s) for m, s in zip(means, sds, strict=True)]
    scores = np.log(weights) - np.nansum(terms, axis=2).T
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
