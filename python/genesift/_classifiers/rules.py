"""The rules that turn the chosen genes into a score for each class.

Every rule skips missing cells, and sums along rows without BLAS, so that a sample's scores are
the same bits whichever samples stand beside it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._classifiers.lda import Lda
from genesift._options import Classifier, SignatureMethod
from genesift._runtime.compute import Compute
from genesift._stats.moments import class_means, class_squares, row_sums
from genesift.matrix import Classes, Design, Floats, Matrix
from genesift.mixture import class_parameters, log_posteriors
from genesift.pairs import best_pairs
from genesift.preprocess.states import Cuts, States

WEAK_VOTE = 0.3
"""Golub's vote makes no call below this strength."""
VOTING_PAIRS = 25
MIN_GENES_FOR_THREADS = 1000
FALLBACK_SD_SHARE = 0.1
"""A gene with no spread inside its classes gets this share of the SD of its class means."""


class Rule(Protocol):
    """A fitted classifier. Its fields are arrays of floats."""

    SHAPES: ClassVar[dict[str, str]]
    """The axes of each field: K classes, G genes, P pairs, or a fixed length."""

    @classmethod
    def fit(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        """Learn from the chosen genes of the training samples."""

    def scores(self, values: Floats) -> Floats:
        """Samples × classes; the highest score of a row is the call."""


@dataclass(frozen=True)
class Dlda:
    """Diagonal linear discriminant analysis (Dudoit, Fridlyand and Speed 2002)."""

    SHAPES: ClassVar = {"means": "KG", "sds": "G"}
    means: Floats
    sds: Floats

    @classmethod
    def fit(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        counts, means, squares = _class_moments(matrix.values, design.classes)
        freedom = np.maximum(counts - 1, 0).sum(axis=0)
        sds = np.sqrt(squares.sum(axis=0) / np.maximum(freedom, 1))
        return cls(means, np.where(_has_spread(sds, means), sds, _fallback_sds(means)))

    def scores(self, values: Floats) -> Floats:
        return self._squares(values) / -2

    def distances(self, values: Floats) -> Floats:
        """Each sample's root mean square z-score to the nearest class; NaN without values."""
        present = (~np.isnan(values)).sum(axis=1)
        nearest = self._squares(values).min(axis=1)
        distances: Floats = np.sqrt(nearest / np.where(present > 0, present, np.nan))
        return distances

    def _squares(self, values: Floats) -> Floats:
        scaled = np.ascontiguousarray(values) / self.sds
        return np.column_stack([row_sums((scaled - mean) ** 2) for mean in self.means / self.sds])


@dataclass(frozen=True)
class GolubVote:
    """Weighted voting (Golub et al. 1999). A class scores its worst vote against another class."""

    SHAPES: ClassVar = {"means": "KG", "sds": "KG"}
    means: Floats
    sds: Floats

    @classmethod
    def fit(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        counts, means, squares = _class_moments(matrix.values, design.classes)
        sds = np.sqrt(squares / np.maximum(counts - 1, 1))
        # One class without spread is harmless, but a vote between two would divide by zero.
        spread = _has_spread(sds, means)
        usable = spread | ((~spread).sum(axis=0) < 2)
        return cls(means, np.where(usable, sds, _fallback_sds(means)))

    def scores(self, values: Floats) -> Floats:
        return self._worst_contests(values)[0]

    def strengths(self, values: Floats) -> Floats:
        """The winner's net vote as a share of all the votes cast in its closest contest."""
        net, cast = self._worst_contests(values)
        winner = np.arange(len(values)), net.argmax(axis=1)
        shares: Floats = np.maximum(net[winner], 0) / np.where(cast[winner] > 0, cast[winner], 1)
        return shares

    def _worst_contests(self, values: Floats) -> tuple[Floats, Floats]:
        net = np.full((len(values), len(self.means)), np.inf)
        cast = np.zeros_like(net)
        for a, b in combinations(range(len(self.means)), 2):
            signal_to_noise = (self.means[a] - self.means[b]) / (self.sds[a] + self.sds[b])
            votes = signal_to_noise * (values - (self.means[a] + self.means[b]) / 2)
            for_a, total = row_sums(votes), row_sums(np.abs(votes))
            for side, margin in ((a, for_a), (b, -for_a)):
                worse = margin < net[:, side]
                net[worse, side], cast[worse, side] = margin[worse], total[worse]
        return net, cast


@dataclass(frozen=True)
class CellVote:
    """The best pairs of genes vote, each by the classes seen in the sample's cell of states."""

    SHAPES: ClassVar = {"pairs": "P2", "lower": "P2", "upper": "P2", "votes": "P33K"}
    pairs: Floats
    """Positions among the genes."""
    lower: Floats
    upper: Floats
    votes: Floats

    @classmethod
    def fit(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        classes = design.classes
        threads = compute.threads if len(matrix.genes) >= MIN_GENES_FOR_THREADS else 1
        best = best_pairs(matrix, design, Compute(compute.seed, threads), top=VOTING_PAIRS)
        paired = matrix.values[:, best.genes]
        lower = _between_values(np.column_stack([cuts.lower for cuts in best.cuts]), paired)
        upper = _between_values(np.column_stack([cuts.upper for cuts in best.cuts]), paired)
        first, second = _pair_states(paired, lower, upper)
        counts = np.zeros((len(best.genes), 3, 3, len(classes.names)))
        cells = np.arange(len(best.genes)), first, second, classes.codes[:, None]
        np.add.at(counts, cells, ~np.isnan(paired).any(axis=2))
        evidence = np.log(counts / classes.sizes + 1 / len(classes.codes))
        weights = np.exp((best.scores - best.scores[0]) / 2)
        return cls(
            best.genes.astype(np.float64), lower, upper, weights[:, None, None, None] * evidence
        )

    def scores(self, values: Floats) -> Floats:
        paired = values[:, self.pairs.astype(np.intp)]
        first, second = _pair_states(paired, self.lower, self.upper)
        votes = self.votes[np.arange(len(self.pairs)), first, second]
        votes[np.isnan(paired).any(axis=2)] = 0
        return row_sums(votes.transpose(0, 2, 1))


@dataclass(frozen=True)
class FrozenMixture:
    """DNC-MIX's diagonal normals, one per class, fitted to the training samples alone."""

    SHAPES: ClassVar = {"weights": "K", "means": "KG", "sds": "KG"}
    weights: Floats
    means: Floats
    sds: Floats

    @classmethod
    def fit(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        classes = design.classes
        return cls(*class_parameters(matrix.values, classes.codes, len(classes.names)))

    def scores(self, values: Floats) -> Floats:
        return log_posteriors(values, self.weights, self.means, self.sds)


Fit: TypeAlias = Callable[[Matrix, Design, Compute], Rule]


class RuleKind(NamedTuple):
    """One row of the table of classifiers."""

    rule: type[Rule]
    method: SignatureMethod = "s2n"
    """How its genes are chosen by default."""
    fit_adapted: Fit | None = None
    """How to fit it to z-scores, if that differs."""
    min_genes: int = 1
    is_search: bool = False
    """Whether a fit keeps all threads busy by itself, and may run for long."""


CLASSIFIERS: dict[Classifier, RuleKind] = {
    "lda": RuleKind(Lda, method="lda", fit_adapted=Lda.fit_adapted),
    "dlda": RuleKind(Dlda),
    "golub": RuleKind(GolubVote),
    "cells": RuleKind(CellVote, min_genes=2, is_search=True),
    "mixture": RuleKind(FrozenMixture),
}


def gene_weights(rule: Rule) -> Floats | None:
    """How much each gene counts, if the rule weighs them."""
    return rule.weights if isinstance(rule, Lda) else None


def vote_strengths(rule: Rule, values: Floats) -> Floats:
    """The strength of each sample's vote; NaN for any rule but Golub's."""
    return rule.strengths(values) if isinstance(rule, GolubVote) else np.full(len(values), np.nan)


def margins(scores: Floats) -> Floats:
    """How far each class's score, along the last axis, stands above that of its best rival."""
    ranked = np.sort(scores, axis=-1)
    best, second = ranked[..., -1:], ranked[..., -2:-1]
    return scores - np.where(scores == best, second, best)


def _class_moments(values: Floats, classes: Classes) -> tuple[Floats, Floats, Floats]:
    counts, means = class_means(values, classes.codes, len(classes.names))
    return counts, means, class_squares(values, classes.codes, means)


def _has_spread(sds: Floats, means: Floats) -> NDArray[np.bool_]:
    """Whether an SD is more than the rounding error of equal values."""
    return np.asarray(sds > 1e-13 * np.abs(means).max(axis=0))


def _fallback_sds(means: Floats) -> Floats:
    """A constant gene favours no class, so any SD that dwarfs rounding error serves for it."""
    between = means.std(axis=0)
    constant = np.maximum(np.abs(means[0]), 1)
    sds: Floats = np.where(_has_spread(between, means), FALLBACK_SD_SHARE * between, constant)
    return sds


def _between_values(cuts: Floats, values: Floats) -> Floats:
    """Cuts that part the samples alike, but lie halfway to the next value: a model stores none."""
    above = np.min(values, axis=0, where=values > cuts, initial=np.inf)
    return np.asarray(np.nan_to_num(cuts / 2 + above / 2))


def _pair_states(paired: Floats, lower: Floats, upper: Floats) -> tuple[States, States]:
    """The states, samples × pairs, of the first and second genes of samples × pairs × 2."""
    cuts = Cuts(lower.ravel(), upper.ravel(), fill=lower.ravel())
    states = cuts.apply(paired.reshape(len(paired), -1))
    return states[0::2].T, states[1::2].T
