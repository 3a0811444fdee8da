"""DNC-MIX's EM, written straight from its definition, and data to run it on."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm


def log_densities(X, means, sds):
    return np.nansum(norm.logpdf(X[:, None, :], means, sds), axis=2)


def em(test, start, iterations, *, prior, train=None, codes=()):
    """The parameters, posteriors, log-likelihood and objective after so many iterations."""
    weights, means, sds = start
    train = np.empty((0, test.shape[1])) if train is None else train
    everyone, known = np.vstack([train, test]), np.eye(len(weights))[list(codes)]
    present, spread = ~np.isnan(everyone), np.nanvar(everyone, axis=0)
    strength = np.clip(test.shape[1] / 10, 0.1, 20) * prior
    for iteration in range(iterations + 1):
        scores = np.log(weights) + log_densities(test, means, sds)
        posteriors = np.exp(scores - logsumexp(scores, axis=1, keepdims=True))
        if iteration == iterations:
            break
        shares = np.vstack([known, posteriors])
        counts = shares.T @ present
        means = shares.T @ np.nan_to_num(everyone) / counts
        scatter = np.nansum(shares[:, :, None] * (everyone[:, None, :] - means) ** 2, axis=0)
        variances = (scatter + strength * spread / 2) / (counts + strength)
        sds = np.sqrt(np.maximum(variances, 1e-6 * spread))
        weights = (posteriors.sum(axis=0) + prior) / (len(test) + prior * len(weights))
    likelihood = logsumexp(scores, axis=1).sum() + (known * log_densities(train, means, sds)).sum()
    penalty = strength / 2 * (np.log(sds**2) + spread / 2 / sds**2).sum()
    objective = likelihood + prior * np.log(weights).sum() - penalty
    return (weights, means, sds), posteriors, likelihood, objective


def blobs(samples, genes, components, *, apart=3.0, missing=0.0, seed=0):
    """Samples about random centres, their classes, and a start near the truth."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(components, genes)) * apart / np.sqrt(genes)
    classes = np.arange(samples) % components
    X = centres[classes] + rng.normal(size=(samples, genes))
    X[rng.random(X.shape) < missing] = np.nan
    return X, classes, (np.full(components, 1 / components), centres, np.ones_like(centres))


CLOUDS = (
    "independent",
    "correlated",
    "heavy-tailed genes",
    "heavy-tailed samples",
    "skewed",
    "skewed factors",
    "floored",
)


def one_cloud(kind, samples, genes, factors, seed):
    """Samples × genes of one class. Unless they are independent, factors make half the variance."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(samples, genes))
    if kind == "independent":
        return X
    draw = rng.exponential if kind == "skewed factors" else rng.normal
    X = (
        X + draw(size=(samples, factors)) @ rng.normal(size=(factors, genes)) / factors**0.5
    ) / 2**0.5
    if kind == "heavy-tailed genes":
        return X + rng.standard_t(3, X.shape) / 2
    if kind == "heavy-tailed samples":
        return X / np.sqrt(rng.chisquare(4, (samples, 1)) / 4)
    if kind == "skewed":
        return np.exp(0.7 * X)
    return np.maximum(X, np.quantile(X, 0.3)) if kind == "floored" else X
