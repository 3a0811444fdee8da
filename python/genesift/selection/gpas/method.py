"""GPAS as a selection method."""

from __future__ import annotations

from genesift._options import DRAW_SIZE, DRAWS, GPAS_PERMUTATIONS, StateScheme
from genesift._runtime.compute import Compute
from genesift.matrix import Design, Indices, Matrix
from genesift.selection.gpas.resume import SavedRun
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import Study
from genesift.selection.gpas.tables import order_by_rate, ranking_of
from genesift.selection.ranking import Ranking


def rank(
    matrix: Matrix,
    design: Design,
    compute: Compute,
    *,
    draws: int = DRAWS,
    permutations: int = GPAS_PERMUTATIONS,
    draw_size: int = DRAW_SIZE,
    states: StateScheme = "auto",
    checkpoint: SavedRun | None = None,
) -> Ranking:
    """Rank the genes by their return rates, with the best sets and the modules."""
    study = Study.of(
        matrix, design, compute, permutations=permutations, draw_size=draw_size, states=states
    )
    search = Search.begin(study, draws)
    if checkpoint:
        checkpoint.complete(search, compute, second_round=True)
    else:
        search.complete(compute, second_round=True)
    return ranking_of(search, matrix.genes, compute)


def order(matrix: Matrix, design: Design, compute: Compute, *, draws: int = DRAWS) -> Indices:
    """The order of `rank`, from the first round on the real labels alone."""
    search = Search.begin(Study.of(matrix, design, compute, permutations=0), draws)
    search.complete(compute, second_round=False)
    return order_by_rate(search)
