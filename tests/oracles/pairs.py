"""Gains from SciPy's contingency tables, and tables with a planted pair or triple."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import xlogy
from scipy.stats.contingency import crosstab, expected_freq


def g_squared(rows, codes):
    """Of the classes against the cells of these genes' states."""
    observed = crosstab(3 ** np.arange(len(rows)) @ np.array(rows), codes).count
    return 2 * xlogy(observed, observed / expected_freq(observed)).sum()


def gain(rows, codes):
    splits = (
        g_squared([row], codes) + g_squared(np.delete(rows, at, axis=0), codes)
        for at, row in enumerate(rows)
    )
    return g_squared(rows, codes) - max(splits)


def all_gains(states, codes, size):
    """Every set of this size in order, and its gain."""
    sets = np.array(list(combinations(range(len(states)), size)))
    return sets, np.array([gain(states[genes], codes) for genes in sets])


def planted_parity(size, genes, samples, seed, flipped=0.1):
    """Genotypes, labels, and the SNPs whose number of heterozygotes is odd in class B.

    Half of the samples are heterozygous, so no smaller set of them says anything.
    """
    rng = np.random.default_rng(seed)
    frequencies, causal = rng.uniform(0.1, 0.5, genes), np.sort(rng.choice(genes, size, False))
    frequencies[causal] = 0.5
    values = rng.binomial(2, frequencies, (samples, genes))
    is_odd = (values[:, causal] == 1).sum(axis=1) % 2 == 1
    return named(values, is_odd ^ (rng.random(samples) < flipped), causal)


def named(values, labels, planted):
    X = pd.DataFrame(values).rename(index="s{:04}".format, columns="g{:05}".format)
    return X, pd.Series(np.where(labels, "B", "A"), index=X.index), tuple(X.columns[planted])


def planted_xor(shape, genes, samples, seed, flipped=0.05):
    """Noise, labels, and the two genes whose XOR gave the labels before some were flipped.

    `shape` is "bimodal", "bell" (split at 0) or "band" (inside or outside the middle half).
    """
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(samples, genes))
    pair = np.sort(rng.choice(genes, 2, replace=False))
    high = rng.random((samples, 2)) < 0.5
    sign = np.where(high, 1, -1)
    if shape == "bimodal":
        values[:, pair] = 2 * sign + 0.5 * values[:, pair]
    elif shape == "bell":
        values[:, pair] = sign * np.abs(values[:, pair])
    else:
        values[:, pair] = high * rng.choice([-2, 2], high.shape) + 0.3 * values[:, pair]
    labels = high[:, 0] ^ high[:, 1]
    labels[rng.choice(samples, round(flipped * samples), replace=False)] ^= True
    return named(values, labels, pair)
