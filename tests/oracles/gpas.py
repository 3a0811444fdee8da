"""GPAS from its published definition, in exact fractions and with no pair weights."""

from collections import Counter
from fractions import Fraction

import numpy as np


def gptd(states, labels, genes):
    """Σ (n2·a − n1·b)² / n² over cells; with more classes, half the squared excess of each."""
    n, sizes = len(labels), Counter(labels.tolist())
    cells = {}
    for profile, label in zip(
        map(tuple, states[list(genes)].T.tolist()), labels.tolist(), strict=True
    ):
        cells.setdefault(profile, Counter())[label] += 1
    total = sum(
        (n * cell[label] - size * cell.total()) ** 2
        for cell in cells.values()
        for label, size in sizes.items()
    )
    return Fraction(total, 2 * n * n)


def pairs_sharing_a_cell(states, genes):
    sizes = Counter(map(tuple, states[list(genes)].T.tolist())).values()
    return sum(size * (size - 1) // 2 for size in sizes)


def gpas(states, labels, genes, gene):
    """Half the change in GPTD on deleting `gene`, plus the term that makes its null mean 0."""
    return _change(states, labels, genes, [other for other in genes if other != gene])


def set_score(states, labels, genes):
    """A(S): the empty set scores 0, and each deletion adds its GPAS."""
    return -_change(states, labels, genes, [])


def _change(states, labels, before, after):
    n = len(labels)
    unlike = Fraction(n * n - sum(size**2 for size in Counter(labels.tolist()).values()), 2)
    merged = pairs_sharing_a_cell(states, after) - pairs_sharing_a_cell(states, before)
    change = gptd(states, labels, after) - gptd(states, labels, before)
    return change / 2 + merged * unlike / (n * n * (n - 1))


def ordered_set_score(states, labels, genes):
    """A(S) for ordered classes: over the pairs that share a cell, zᵢzⱼ + Σz²/(n(n − 1))."""
    n = len(labels)
    z = [label - Fraction(int(labels.sum()), n) for label in labels.tolist()]
    cells = {}
    for profile, value in zip(map(tuple, states[list(genes)].T.tolist()), z, strict=True):
        cells.setdefault(profile, []).append(value)
    squares = sum(value**2 for value in z)
    products = (sum(sum(cell) ** 2 for cell in cells.values()) - squares) / 2
    return products + pairs_sharing_a_cell(states, genes) * squares / (n * (n - 1))


def survivors(states, labels, draw, score=set_score):
    genes = list(draw)
    while genes:
        scores = [score(states, labels, [g for g in genes if g != gene]) for gene in genes]
        if max(scores) < score(states, labels, genes):
            break
        del genes[scores.index(max(scores))]
    return sorted(genes)


def three_means(values):
    """One gene's states, from Lloyd's iterations on every value."""
    values = np.where(np.isnan(values), np.nanmedian(values), values)
    centres = [values.min(), np.median(values), values.max()]
    states = None
    while True:
        new = (values > (centres[0] + centres[1]) / 2) * 1 + (
            values > (centres[1] + centres[2]) / 2
        )
        if states is not None and (new == states).all():
            return states
        states = new
        centres = [
            values[states == s].mean() if (states == s).any() else centres[s] for s in range(3)
        ]
