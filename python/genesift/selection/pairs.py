"""Genes in the order of their best pair."""

from collections.abc import Iterator

import numpy as np

from genesift._core import pairs as core
from genesift._options import StateScheme
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._stats import significance
from genesift.matrix import Design, Floats, Matrix
from genesift.pairs.scan import MAX_PERMUTATIONS, Scan, best_score_of_each_gene
from genesift.selection.ranking import Ranking

PERMUTATIONS = 30


def rank(
    matrix: Matrix,
    design: Design,
    compute: Compute,
    *,
    permutations: int = PERMUTATIONS,
    states: StateScheme = "auto",
) -> Ranking:
    """Rank genes by the score of their best pair, and name each one's `partner`.

    A gene that does not vary comes last, with no score.
    """
    permutations = whole_number("permutations", permutations, most=MAX_PERMUTATIONS)
    scan = Scan.prepare(matrix, design, compute, states)
    genes = scan.genes
    best, mates = core.best_partners(genes, design.classes.codes[None], compute.runner())

    own = np.arange(len(matrix.genes))
    score, mate = np.full(len(own), np.nan), own.copy()
    score[scan.columns] = best[0]
    mate[scan.columns] = scan.columns[mates[0]]
    # Among equal scores, the two genes of a pair stay together.
    order = np.lexsort((own, np.maximum(own, mate), np.minimum(own, mate), -score))
    partner = matrix.genes.to_numpy(dtype=object)[mate]
    partner[np.isnan(score)] = None

    leaders: list[Floats] = []

    def nulls() -> Iterator[Floats]:
        for null in scan.permuted(best_score_of_each_gene, permutations, compute):
            leaders.append(significance.best_first(null))
            yield null

    q_value = significance.q_values(score, nulls())
    return Ranking(
        order,
        score,
        q_value,
        columns={"partner": partner},
        tables={"null": significance.null_by_rank(score, leaders)} if permutations else {},
        parameters={
            "statistic": "best pair score",
            "permutations": permutations,
            "states": scan.scheme,
            "offset": genes.offset,
        },
    )
