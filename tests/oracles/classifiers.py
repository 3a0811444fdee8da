"""The classifiers, one number at a time, and tables to try them on."""

import math
from itertools import combinations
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


def expressed(sizes=(25, 25), genes=400, seed=0):
    """Logged expression: each gene has its own level, and 40 of them tell the classes apart."""
    fixed = np.random.default_rng(1234)
    X, y = planted(sizes, genes, shift=0, seed=seed)
    effects = np.pad(fixed.normal(size=(len(sizes), 40)), [(0, 0), (0, genes - 40)])
    return 0.5 * (X + effects[y.factorize()[0]]) + fixed.normal(8, 1.5, genes), y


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


def _scaled_moments(train, codes):
    """The centre and scale of each gene, and the class means and residuals in those units."""
    means = np.array([train[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    variances = ((train - means[codes]) ** 2).sum(axis=0) / (len(train) - len(means))
    centre, scale = means.mean(axis=0), np.sqrt(variances + np.sort(variances)[len(variances) // 2])
    return centre, scale, (means - centre) / scale, (train - means[codes]) / scale


def lda_scores(train, codes, new, power, ridge):
    """The manual's formulas, by an eigendecomposition, for tables with no cell missing."""
    centre, scale, means, residuals = _scaled_moments(train, codes)
    pairs, freedom = list(combinations(range(len(means)), 2)), len(train) - len(means)
    powers = [np.abs(means[a] - means[b]) ** power for a, b in pairs]
    weights = sum(each / each.sum() ** (1 + 2 / power) for each in powers)
    roots = np.sqrt(weights / weights.mean())
    M, E, z = means * roots, residuals * roots, (new - centre) / scale * roots
    d, U = (part[..., -freedom:] for part in np.linalg.eigh(E @ E.T))
    penalty = ridge * d.mean() + 50
    B = M - M @ E.T @ U / (d + penalty) @ U.T @ E
    noise = 1 / np.mean(1 / (d + penalty)) - penalty
    separation = np.mean([(B[a] - B[b]) @ (M[a] - M[b]) for a, b in pairs])
    return (z @ B.T - (B * M).sum(axis=1) / 2 + noise / (2 * np.bincount(codes))) / separation


def forward_selection(train, codes, count):
    """Each step solves for the Mahalanobis distances with every gene that it could add."""
    _, _, means, residuals = _scaled_moments(train, codes)
    covariance = residuals.T @ residuals / (len(train) - len(means)) + np.eye(train.shape[1])

    def bound(genes):
        inverse = np.linalg.inv(covariance[np.ix_(genes, genes)])
        differences = [a - b for a, b in combinations(means[:, genes], 2)]
        return sum(math.exp(-d @ inverse @ d / 8) for d in differences)

    chosen = []
    for _ in range(count):
        rest = [gene for gene in range(train.shape[1]) if gene not in chosen]
        chosen.append(min(rest, key=lambda gene: bound([*chosen, gene])))
    return chosen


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

        def is_above(x, gene, cut):
            higher = [value for value in train[:, gene] if value > cut]
            return x > (cut + min(higher, default=math.inf)) / 2

        def cell(row, pair=pair, genes=genes):
            return [
                sum(is_above(row[gene], gene, cut[pair]) for cut in (cuts.lower, cuts.upper))
                for gene, cuts in zip(genes, best.cuts, strict=True)
            ]

        if np.isnan(sample[genes]).any():
            continue
        alike = [code for row, code in zip(train, codes, strict=True) if cell(row) == cell(sample)]
        a, b = (alike.count(code) / (codes == code).sum() + 1 / n for code in (0, 1))
        total += math.exp((best.scores[pair] - best.scores[0]) / 2) * math.log(a / b)
    return total
