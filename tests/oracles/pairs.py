"""Pair scores from SciPy's contingency tables, and tables with a planted pair."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats.contingency import crosstab, expected_freq


def chi_square(cells, codes):
    observed = crosstab(cells, codes).count
    expected = expected_freq(observed)
    return ((observed - expected) ** 2 / expected).sum()


def gain(a, b, codes):
    return chi_square(3 * a + b, codes) - chi_square(a, codes) - chi_square(b, codes)


def all_scores(states, halves, offset, codes):
    """Genes × genes, with -inf on the diagonal."""
    scores = np.full((len(states), len(states)), -np.inf)
    for a, b in combinations(range(len(states)), 2):
        on_states = gain(states[a], states[b], codes) - offset
        scores[a, b] = scores[b, a] = max(on_states, gain(halves[a], halves[b], codes))
    return scores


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
    X = pd.DataFrame(values).rename(index="s{:04}".format, columns="g{:05}".format)
    return X, pd.Series(np.where(labels, "B", "A"), index=X.index), tuple(X.columns[pair])
