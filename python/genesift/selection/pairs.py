"""Genes in the order of their best pair."""

from collections.abc import Iterator

import numpy as np

from genesift._options import StateScheme
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._stats import significance
from genesift.matrix import Design, Floats, Matrix
from genesift.pairs.kernels import MAX_PERMUTATIONS
from genesift.pairs.scan import Scan, best_of_each_gene
from genesift.preprocess.states import values_to_cut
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
    permutations = design.permutation_count(permutations)
    scan = Scan.prepare(values_to_cut(matrix, design, compute), design, compute, states)
    # Each pair is met from both of its genes.
    scan.announce(2 * (permutations + 1), compute)
    for_real, for_shuffles = compute.split([1, permutations])
    [best] = best_of_each_gene(scan.schemes, design.classes.codes[None], for_real)

    own, columns = np.arange(len(matrix.genes)), scan.table.columns
    score, mate = np.full(len(own), np.nan), own.copy()
    score[columns] = best.scores
    mate[columns] = columns[best.genes].sum(axis=1) - columns
    # Among equal scores, the two genes of a pair stay together.
    order = np.lexsort((own, np.maximum(own, mate), np.minimum(own, mate), -score))
    partner = matrix.genes.to_numpy(dtype=object)[mate]
    partner[np.isnan(score)] = None

    leaders: list[Floats] = []

    def nulls() -> Iterator[Floats]:
        for _, null in scan.permuted(best_of_each_gene, permutations, for_shuffles):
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
            "states": scan.table.scheme,
            "offset": scan.offset,
        },
    )
