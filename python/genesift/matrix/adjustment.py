"""The effects of nuisance terms, learned without the outcome and frozen for other samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from genesift._core import linear as core
from genesift._runtime.compute import Compute
from genesift.matrix.table import Floats, Matrix
from genesift.matrix.terms import Term, columns_of, linear_model


@dataclass(frozen=True, eq=False)
class Adjustment:
    """What each nuisance term adds to each gene, about the mean of the training samples.

    Attributes:
        columns: The term and level of each column of the model; a number has the level None.
        centres: The training mean of each column.
        coefficients: Columns × genes.
    """

    columns: tuple[tuple[str, str | None], ...]
    centres: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, matrix: Matrix, terms: Sequence[Term], compute: Compute) -> Adjustment:
        """Regress each gene on the terms, over the cells that it has.

        A sample that is alone in its level takes no part: that level's effect would be its values.
        """
        is_alone = np.zeros(len(matrix.samples), dtype=bool)
        for codes in (term.values.astype(np.intp) for term in terms if term.levels):
            is_alone |= np.bincount(codes)[codes] == 1
        if is_alone.any():
            rest = np.flatnonzero(~is_alone)
            if not len(rest):
                return cls.fit(matrix, (), compute)
            return cls.fit(matrix.take(rest), [term.take(rest) for term in terms], compute)
        columns: list[tuple[str, str | None]] = []
        centres: list[float] = []
        for term in terms:
            if term.levels is None:
                columns.append((term.name, None))
                centres.append(term.values.mean())
            else:
                used, counts = np.unique(term.values, return_counts=True)
                columns += [(term.name, term.levels[int(code)]) for code in used]
                centres += list(counts / len(term.values))
        if not columns:
            return cls((), np.empty(0), np.empty((0, len(matrix.genes))))
        model = linear_model(None, (), columns_of(terms, len(matrix.samples)))
        runner = compute.silent().runner()
        fits = core.fit(matrix.by_gene(), model, np.eye(len(columns)), None, False, runner)
        return cls(tuple(columns), np.array(centres), fits[:, core.SUMMARY :: 3].T.copy())

    def apply(self, matrix: Matrix, terms: Sequence[Term]) -> Matrix:
        """The table, with the same genes as in training, without the effects of these terms.

        A term, level or number that is absent or was not seen in training gets no correction.
        """
        if not self.columns:
            return matrix
        values = matrix.values.copy(order="K")
        for term in terms:
            places = {
                level: at for at, (name, level) in enumerate(self.columns) if name == term.name
            }
            if term.levels is None and None in places:
                offsets = np.nan_to_num(term.values - self.centres[places[None]])
                values -= offsets[:, None] * self.coefficients[places[None]]
            elif places:
                mean = sum(self.centres[at] * self.coefficients[at] for at in places.values())
                for code, level in enumerate(term.levels or ()):
                    if level in places:
                        values[term.values == code] -= self.coefficients[places[level]] - mean
        return replace(matrix, data=values)
