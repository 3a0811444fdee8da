"""GPAS as a selection method."""

from __future__ import annotations

from typing import Any

import numpy as np

from genesift import notes
from genesift._runtime.compute import Compute
from genesift.errors import LimitError
from genesift.matrix import Design, Floats, Indices, Matrix
from genesift.preprocess.states import States
from genesift.selection.gpas.rates import return_rates
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import Study
from genesift.selection.gpas.tables import order_by_rate, ranking_of
from genesift.selection.ranking import Ranking


def rank(
    matrix: Matrix, design: Design, compute: Compute, *, draws: int | None = None, **options: Any
) -> Ranking:
    """Rank the genes by their return rates, with the best sets and the modules.

    The `options` are those of `Study.of`.
    """
    search = Search.begin(Study.of(matrix, design, compute, **options), draws)
    search.complete(compute, second_round=True)
    return ranking_of(search, matrix.genes, compute)


def order(matrix: Matrix, design: Design, compute: Compute, *, draws: int | None = None) -> Indices:
    """The order of `rank`, from the first round on the real labels alone."""
    search = Search.begin(Study.of(matrix, design, compute, permutations=0), draws)
    search.complete(compute, second_round=False)
    return order_by_rate(search)


def rate_seconds(states: States, design: Design) -> float:
    """A rough time for `real_return_rates` on one thread."""
    try:
        search = Search.begin(Study.of_states(states, "given", design, 0), None)
        return search.draws * search.study.cost(1).seconds
    except LimitError:
        return 0.0


def real_return_rates(states: States, design: Design, compute: Compute) -> Floats:
    """Each gene's return rate under the real labels, as `rank` scores it by default.

    It is NaN for a gene with one state only, and for all genes if GPAS cannot take the study.
    """
    rates = np.full(len(states), np.nan)
    try:
        search = Search.begin(Study.of_states(states, "given", design, compute.seed), None)
        search.complete(compute, second_round=False)
    except LimitError as error:
        notes.note(f"There are no return rates. {error}")
    else:
        rates[search.study.varying] = return_rates(search.tallies, search.tallies[0].held)[0]
    return rates
