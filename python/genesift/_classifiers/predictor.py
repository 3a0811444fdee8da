"""A fitted rule, with what it needs around it to score other samples."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from genesift._classifiers.rules import Dlda, Fit, Rule, vote_strengths
from genesift._runtime.compute import Compute
from genesift.matrix import Design, Floats, Matrix
from genesift.matrix.adjustment import Adjustment


class Scored(NamedTuple):
    """What one fitted rule made of some samples."""

    scores: Floats
    """Samples × classes."""
    strength: Floats
    """NaN unless the rule is Golub's."""
    distance: Floats

    @classmethod
    def joined(cls, parts: Iterable[Scored]) -> Scored:
        """The samples of all parts, end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Predictor:
    """All that is learned from the chosen genes.

    Attributes:
        rule: The classifier.
        reference: The class means and pooled SDs that distances are measured from.
        adjustment: The effects of the nuisance terms, which `score` expects to be gone.
        sharpness: The factor that turns the rule's scores into calibrated log-odds.
        distance_limit: The distance past which a sample is unlike any class.
    """

    rule: Rule
    reference: Dlda
    adjustment: Adjustment
    sharpness: float = 1.0
    distance_limit: float = float("inf")

    @classmethod
    def fit(cls, fit: Fit, matrix: Matrix, design: Design, compute: Compute) -> Self:
        """Fit the nuisance terms without the classes, and then the rule. Neither is calibrated."""
        adjustment = Adjustment.fit(matrix, design.terms, compute)
        matrix = adjustment.apply(matrix, design.terms)
        rule = fit(matrix, design, compute)
        reference = rule if isinstance(rule, Dlda) else Dlda.fit(matrix, design, compute)
        return cls(rule, reference, adjustment)

    def score(self, values: Floats) -> Scored:
        """Score samples × the chosen genes, each sample on its own."""
        rule = self.rule
        return Scored(
            rule.scores(values), vote_strengths(rule, values), self.reference.distances(values)
        )
