"""`log-norm` as its definition reads, and counts to try it on. Tables are samples × genes."""

import numpy as np
import pandas as pd


def counts(samples=16, genes=800, depth=1.0, seed=0, dispersion=0.05):
    """Negative binomial counts, with depths that vary fourfold about `depth`."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(3, 2, genes) * (2 ** rng.uniform(-1, 1, samples) * depth)[:, None]
    values = rng.poisson(means * rng.gamma(1 / dispersion, dispersion, means.shape))
    return pd.DataFrame(values, dtype=float).rename(index="s{:03}".format, columns="g{:04}".format)


def unit(X):
    steps = X.where(X > 0).min()[((X == 0).sum() > X.count() / 4) & (X > 0).any()]
    return steps.median() if len(steps) >= 20 else min(1, X.where(X > 0).min(axis=None))


def sizes(X):
    """Each sample's size, and whether the table is sparse."""
    good = ((X > 0) & (X.max(axis=None) > X)).sum() >= 0.9 * X.count()
    zeros = (X == 0).sum().sum() / X.count().sum()
    if zeros and good.sum() < (200 if zeros >= 0.5 else 20):
        shares = X.div(X.sum(axis=1), axis=0).mean()
        return X.loc[:, shares <= 0.05].sum(axis=1) / shares[shares <= 0.05].sum(), True
    logs = np.log2(X.loc[:, good].mask(X == 0, unit(X) / 2))
    ratios = logs - logs.mean()
    level = ratios.median(axis=1)
    for _ in range(3):
        stable = ratios.sub(level, axis=0).var().nsmallest(max(10, good.sum() // 4)).index
        level = ratios[stable].median(axis=1)
    return 2**level, False


def log_norm(X):
    """The values of the genes kept, their counts at the common depth, and the samples' scales."""
    size, is_sparse = sizes(X)
    p = size.quantile(0.05) / size
    m = X.mul(p, axis=0) / unit(X)
    y = np.log2(m + 1) - m.mul(1 - p.clip(upper=4), axis=0) / (2 * np.log(2) * (m + 1) ** 2)
    kept = (X > 0).sum() >= 3 if is_sparse else m.mean() >= 1
    return y.loc[:, kept], m.loc[:, kept], p
