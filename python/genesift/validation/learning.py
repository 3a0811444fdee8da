"""What is learned from training samples: in each split, and from all samples for a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from genesift._classifiers import lda
from genesift._classifiers.predictor import Predictor
from genesift._classifiers.rules import CLASSIFIERS
from genesift._options import Classifier
from genesift._runtime.compute import Compute
from genesift.matrix import Design, Indices, Matrix
from genesift.matrix.adjustment import Adjustment
from genesift.selection import SELECTORS, rank_genes
from genesift.validation.plan import Plan


@dataclass(frozen=True)
class Training:
    """Preprocessed training samples, and the genes chosen from them.

    Attributes:
        adjusted: The table after `adjustment`, from which the genes are chosen.
        chosen: For each method and number of genes, their positions in `matrix`, the best first.
    """

    matrix: Matrix
    adjustment: Adjustment
    adjusted: Matrix
    design: Design
    compute: Compute
    chosen: dict[tuple[str, int], Indices]

    @classmethod
    def of(cls, plan: Plan, matrix: Matrix, design: Design, compute: Compute) -> Self:
        """Choose every list of genes that the plan asks for."""
        if matrix.sparse is not None:
            matrix = replace(matrix, data=matrix.by_gene().T)
        matrix = _without_lone_values(matrix, design)
        adjustment = Adjustment.fit(matrix, design.terms, compute)
        adjusted = adjustment.apply(matrix, design.terms)
        plain, chosen = replace(design, terms=()), dict[tuple[str, int], Indices]()
        for method in plan.methods:
            tops = plan.tops(method)
            if selector := next((name for name in SELECTORS if name == method), None):
                most, options = min(tops[-1], len(matrix.genes)), plan.method_options
                best = rank_genes(adjusted, plain, compute, selector, top=most, **options)
                chosen |= {(method, top): best[:top] for top in tops}
            else:
                chosen |= {
                    (method, top): lda.choose_genes(adjusted, plain, compute, top) for top in tops
                }
        return cls(matrix, adjustment, adjusted, design, compute, chosen)

    def fit(self, classifier: Classifier, chosen: Matrix) -> Predictor:
        """The classifier on the values of its genes."""
        return Predictor.fit(CLASSIFIERS[classifier].rule.fit, chosen, self.design, self.compute)

    def fit_adapted(self, classifier: Classifier, standardised: Matrix) -> Predictor:
        """The classifier on the z-scores of its genes."""
        kind = CLASSIFIERS[classifier]
        fit = kind.fit_adapted or kind.rule.fit
        return Predictor.fit(fit, standardised, self.design, self.compute)


def _without_lone_values(matrix: Matrix, design: Design) -> Matrix:
    """Blank each value that is a gene's only one in its class or batch.

    Its mean would be one patient's value, which must not be stored, and has no known spread.
    """
    if not np.isnan(matrix.values.sum()):
        return matrix
    factors: list[NDArray[Any]] = [
        design.classes.codes,
        *(term.values for term in design.terms if term.levels),
    ]
    sets = [np.flatnonzero(codes == code) for codes in factors for code in np.unique(codes)]
    missing, blanked = np.isnan(matrix.by_gene()), False
    # Blanking a value for its batch can leave another alone in its class.
    while lone := [
        np.ix_(genes, members)
        for members in sets
        if len(members) > 1
        if len(genes := np.flatnonzero(missing.take(members, 1).sum(1) == len(members) - 1))
    ]:
        for cells in lone:
            missing[cells] = blanked = True
    if not blanked:
        return matrix
    return replace(matrix, data=np.where(missing, np.nan, matrix.by_gene()).T)
