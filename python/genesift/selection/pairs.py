"""Genes in the order of their best pair."""

from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np

from genesift._core import pairs as core
from genesift._runtime.checks import whole_number
from genesift._runtime.progress import Progress
from genesift._runtime.threads import make_runner
from genesift._stats import significance
from genesift.matrix import Classes, Floats, Matrix
from genesift.pairs.null import MAX_PERMUTATIONS, NullScan
from genesift.pairs.scan import Scan
from genesift.selection.ranking import Ranking

PERMUTATIONS = 30


def rank(
    matrix: Matrix,
    classes: Classes,
    *,
    permutations: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
    executor: Executor | None = None,
    states: str = "auto",
) -> Ranking:
    """Rank genes by the score of their best pair, and name each one's `partner`.

    A gene that does not vary comes last, with no score.

    Args:
        matrix: The preprocessed table.
        classes: The class of each of its samples.
        permutations: How many label permutations give the q-values; 30 by default.
        seed: The seed of the permutations.
        threads: The number of threads; by default, all that this process may use.
        progress: True, or a function of the steps done and the steps in all.
        executor: Runs the permutations elsewhere, with the same result.
        states: The three-state scheme; see `genesift.preprocess.states`.
    """
    permutations = PERMUTATIONS if permutations is None else permutations
    permutations = whole_number("permutations", permutations, most=MAX_PERMUTATIONS)
    scan = Scan.prepare(matrix, classes, threads, states)
    genes = scan.genes
    best, mates = core.best_partners(genes, classes.codes[None], make_runner(threads, progress))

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
        null_scan = NullScan(genes, classes.codes, seed, threads, per_gene=True)
        for null in null_scan.run(permutations, executor, progress):
            leaders.append(significance.best_first(null))
            yield null

    q_value = significance.q_values(score, nulls())
    return Ranking(
        order,
        score,
        q_value,
        columns={"partner": partner},
        tables={"null": significance.null_by_rank(score, leaders)} if permutations else {},
        parameters={"permutations": permutations, "states": scan.scheme, "offset": genes.offset},
    )
