"""Genes ranked by a one-gene statistic, with q-values from permuted labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from genesift import notes
from genesift._core import univariate as core
from genesift._options import UNIVARIATE_PERMUTATIONS
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._stats import significance
from genesift._stats.permutations import Permutations
from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix import Classes, Design, Floats, Indices, Matrix
from genesift.selection.ranking import Ranking
from genesift.selection.univariate.scorer import Scorer, strength


class PermutationTest:
    """A statistic on one table. A subclass may order the genes its own way, and add tables."""

    copies = 1
    """How many arrays as large as a batch of scores it works with."""

    def __init__(self, kernel: str, matrix: Matrix, design: Design, compute: Compute) -> None:
        self.design, self.compute = design, compute
        self.parameters: dict[str, Any] = {}
        self._labels = Permutations(
            design, compute.seed, "comparator permutations", of_measure=True
        )
        by_gene = design.adjusted(matrix.by_gene().T, compute).T
        self.scorer = self.prepared(Scorer(kernel, by_gene))
        self.observed = self.observed_by(self.scorer)

    def prepared(self, scorer: Scorer) -> Scorer:
        """The scorer, with whatever it must learn from the table first."""
        return scorer

    def observed_by(self, scorer: Scorer) -> Floats:
        """Contrasts × genes, under the real labels."""
        return np.asarray(scorer.scores(self._labels.observed()[None], self.compute.silent())[0])

    def order(self) -> Indices:
        """The genes, best first."""
        return np.argsort(-strength(self.observed), kind="stable")

    def scores_kept(self) -> int:
        """How many scores of each permutation stay in memory."""
        return min(significance.NULL_RANKS, self.observed.shape[1])

    def permuted(self, count: int, compute: Compute) -> Iterator[Floats]:
        """Batches of permutations × contrasts × genes."""
        permutations, size = replace(self._labels, total=count), self.scorer.batch_size(self.copies)
        return permutations.map(Scorer.scores, self.scorer, compute, count=count, size=size)

    def add(self, nulls: Floats) -> None:
        """Take in a batch, for the tables of a subclass."""

    def with_significance(self, ranking: Ranking, count: int, compute: Compute) -> Ranking:
        """The ranking with its q-values and its `null` table, which holds absolute scores."""
        observed = strength(self.observed)
        ascending = np.argsort(observed)[: np.count_nonzero(~np.isnan(observed))]
        tally = core.Tally(significance.lowest_tie(observed[ascending]))
        runner = compute.silent().runner()
        leaders: list[Floats] = []
        for batch in self.permuted(count, compute):
            nulls = batch[:, 0] if batch.shape[1] == 1 else strength(batch)
            leaders.extend(tally.add(nulls, significance.NULL_RANKS, runner))
            self.add(batch)
        reached = np.zeros(len(observed), dtype=np.int64)
        reached[ascending] = tally.reached()
        null = significance.null_by_rank(observed, leaders)
        q_value = significance.q_values_from_counts(observed, reached, count)
        return replace(ranking, q_value=q_value, tables={"null": null})


@dataclass(frozen=True)
class Statistic:
    """A one-gene statistic, as a row of the table of methods describes it.

    Attributes:
        kernel: Its name in Rust, and as a method.
        names: What it is called with two classes, with more, and with a measure if it takes one.
        pools_from: The number of classes from which it pools their variances, if it ever does.
            Until then, each class needs two samples.
        test: Its permutation test.
    """

    kernel: str
    names: tuple[str, ...]
    pools_from: int | None = 2
    test: type[PermutationTest] = PermutationTest

    def rank(
        self,
        matrix: Matrix,
        design: Design,
        compute: Compute,
        *,
        permutations: int = UNIVARIATE_PERMUTATIONS,
    ) -> Ranking:
        """Rank the genes, each scored on the values that it has."""
        permutations = whole_number("permutations", permutations)
        design = replace(design, classes=design.classes.without_empty())
        if permutations:
            permutations = design.permutation_count(permutations)
        if not design.is_ordered:
            self._check_sizes(design.classes)
        test = self.test(self.kernel, matrix, design, compute)
        score = np.fmax.reduce(test.observed)
        _check_scored(matrix, score)
        name = self.names[2 if design.is_ordered else len(design.classes.names) > 2]
        parameters = {"statistic": name, "permutations": permutations, **test.parameters}
        ranking = Ranking(test.order(), score, np.full(len(score), np.nan), parameters=parameters)
        if not permutations:
            return ranking
        require_memory(
            24 * permutations * test.scores_kept(),
            f"Keeping the leading scores of {counted(permutations, 'permutation')}",
            f"Lower {option_name('permutations')}.",
        )
        return test.with_significance(ranking, permutations, compute)

    def _check_sizes(self, classes: Classes) -> None:
        method, sizes = option_name("method", self.kernel), classes.sizes
        if len(sizes) < 2 or sizes.max() < 2:
            raise DataError(
                f"{method} needs at least two classes, and two samples in one of them, to measure "
                "the spread of a gene."
            )
        if sizes.min() < 2 and (self.pools_from is None or len(sizes) < self.pools_from):
            alone = listed(classes.names[code] for code in np.flatnonzero(sizes < 2))
            raise DataError(
                f"{method} needs the spread inside each class, but there is only one sample of "
                f"{alone}. Use {option_name('method', 'sam')}, which pools the classes' spread."
            )


def _check_scored(matrix: Matrix, score: Floats) -> None:
    unscored = matrix.genes[np.isnan(score)]
    if len(unscored) == len(score):
        raise DataError(f"No gene of {matrix.source} has two values in each class to be scored on.")
    if len(unscored):
        notes.note(
            f"Too many values are missing to score {counted(len(unscored), 'gene')} "
            f"({listed(unscored)}), ranked last."
        )
