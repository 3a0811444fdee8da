"""Weighted shrinkage linear discriminant analysis, and the genes that it chooses for itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from genesift._core import lda as core
from genesift._runtime.compute import Compute
from genesift._stats.moments import row_sums
from genesift.matrix import Design, Floats, Indices, Matrix

CANDIDATES = 500
"""A list shorter than this is built gene by gene, from this many of the highest weight."""
RIDGE = 0.5
ADAPTED_POWER, ADAPTED_RIDGE = 1.5, 3.0
"""Another platform shifts each gene by an amount of its own. Many small weights average those
shifts out, and correlations travel badly."""


@dataclass(frozen=True)
class Lda:
    """A class scores Σ (coefficient × value + intercept) over the genes that the sample has."""

    SHAPES: ClassVar = {"coefficients": "KG", "intercepts": "KG", "weights": "G"}
    coefficients: Floats
    intercepts: Floats
    weights: Floats
    """How much each gene counts. They sum to 1."""

    @classmethod
    def fit(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        codes = design.classes.codes
        return cls(*core.fit(matrix.by_gene(), codes, _power(design), RIDGE, compute.runner()))

    @classmethod
    def fit_adapted(cls, matrix: Matrix, design: Design, compute: Compute) -> Self:
        """The rule for samples from elsewhere."""
        codes, runner = design.classes.codes, compute.runner()
        return cls(*core.fit(matrix.by_gene(), codes, ADAPTED_POWER, ADAPTED_RIDGE, runner))

    def scores(self, values: Floats) -> Floats:
        lines = zip(self.coefficients, self.intercepts, strict=True)
        return np.column_stack([row_sums(values * slope + intercept) for slope, intercept in lines])


def choose_genes(matrix: Matrix, design: Design, compute: Compute, top: int) -> Indices:
    """The positions of the `top` best genes. A short list avoids genes that repeat each other."""
    genes, codes, runner = matrix.by_gene(), design.classes.codes, compute.runner()
    weights = core.weights(genes, codes, _power(design), runner)
    count = min(max(top, CANDIDATES), len(weights))
    contenders = np.flatnonzero(weights >= np.partition(weights, -count)[-count])
    best = contenders[np.argsort(-weights[contenders], kind="stable")[:count]]
    return best if top >= count else best[core.forward_selection(genes[best], codes, top, runner)]


def _power(design: Design) -> int:
    """A few classes often differ in a few strong genes, and many classes in many weaker ones."""
    return 3 if len(design.classes.names) <= 3 else 2
