"""The classifiers, one number at a time, and tables to try them on."""

import math
from statistics import fmean, stdev

import numpy as np
import pandas as pd


def planted(sizes=(14, 10), genes=120, shift=2.0, seed=0, missing=0.0):
    """Normal noise in which each class raises four genes of its own."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    values = rng.normal(size=(len(codes), genes))
    for code in range(len(sizes)):
        values[codes == code, 4 * code : 4 * code + 4] += shift
    values[rng.random(values.shape) < missing] = np.nan
    samples = [f"s{i:03}" for i in range(len(codes))]
    X = pd.DataFrame(values, index=samples, columns=[f"g{j:05}" for j in range(genes)])
    return X, pd.Series([f"c{code}" for code in codes], index=samples)


def _present(train, codes, code, gene):
    return [x for x in train[codes == code, gene] if not math.isnan(x)]


def dlda_distances(train, codes, sample):
    """Per class, the sum of (x − m)²/v over the genes that the sample has."""
    classes = range(codes.max() + 1)
    totals = [0.0 for _ in classes]
    for gene, x in enumerate(sample):
        if math.isnan(x):
            continue
        groups = [_present(train, codes, code, gene) for code in classes]
        squares = sum((value - fmean(group)) ** 2 for group in groups for value in group)
        variance = squares / (sum(map(len, groups)) - len(groups))
        for code, group in enumerate(groups):
            totals[code] += (x - fmean(group)) ** 2 / variance
    return totals


def golub_votes(train, codes, sample, first=0, second=1):
    """Each gene's vote for class `first` against class `second`."""
    votes = []
    for gene, x in enumerate(sample):
        a, b = _present(train, codes, first, gene), _present(train, codes, second, gene)
        if not math.isnan(x):
            weight = (fmean(a) - fmean(b)) / (stdev(a) + stdev(b))
            votes.append(weight * (x - (fmean(a) + fmean(b)) / 2))
    return votes


def cell_vote(train, codes, sample, best):
    """The weighted log-odds of class 0 against class 1 from the pairs in `best`."""
    total, n = 0.0, len(codes)
    for pair, genes in enumerate(best.genes):

        def cell(row, pair=pair, genes=genes):
            return [
                int(row[gene] > cuts.lower[pair]) + int(row[gene] > cuts.upper[pair])
                for gene, cuts in zip(genes, best.cuts, strict=True)
            ]

        if np.isnan(sample[genes]).any():
            continue
        alike = [code for row, code in zip(train, codes, strict=True) if cell(row) == cell(sample)]
        a, b = (alike.count(code) / (codes == code).sum() + 1 / n for code in (0, 1))
        total += math.exp((best.scores[pair] - best.scores[0]) / 2) * math.log(a / b)
    return total
