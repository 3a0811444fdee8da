"""From a finished search to the ranking, its sets and its modules."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift import notes
from genesift._runtime.compute import Compute
from genesift._stats.significance import null_by_rank
from genesift.errors import option_name
from genesift.matrix import Indices
from genesift.selection.gpas import modules
from genesift.selection.gpas.rates import fair_q_values, return_rates
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.sets import set_names, set_table
from genesift.selection.ranking import Ranking

MIN_DRAWS_PER_GENE = 30


def order_by_rate(search: Search) -> Indices:
    """Positions among all the genes, best first. The gene with the better set wins a tie."""
    real = search.tallies[0]
    best_scores, _ = real.best_of_each_gene()
    return search.study.varying[np.lexsort((-best_scores, -return_rates([real], real.held)[0]))]


def ranking_of(search: Search, ids: pd.Index, compute: Compute) -> Ranking:
    """Rank the genes, whose `ids` include the constant ones."""
    study, real = search.study, search.tallies[0]
    _warn_if_few_draws(search)
    drawn = ids[study.varying]
    rates = return_rates(search.tallies, real.held)
    best_scores, best_sets = real.best_of_each_gene()
    pairs = search.real_pairs(compute)

    def for_all_genes(values: ArrayLike, dtype: type = np.float64) -> NDArray[Any]:
        column: NDArray[Any] = np.zeros(len(ids), dtype)
        column[study.varying] = values
        return column

    return Ranking(
        order=order_by_rate(search),
        score=for_all_genes(rates[0]),
        q_value=for_all_genes(
            fair_q_values(rates, study.states, is_enumerated=study.is_enumerated)
        ),
        columns={
            "returns": for_all_genes(real.returns, np.int64),
            "draws": for_all_genes(real.held, np.int64),
            "best_set": for_all_genes(set_names(best_sets, drawn), object),
            "best_set_score": for_all_genes(np.where(np.isinf(best_scores), np.nan, best_scores)),
        },
        tables={
            "sets": set_table(search, drawn),
            "modules": modules.module_table(pairs, search.best_pairs, drawn),
            "null": null_by_rank(rates[0], rates[1:]),
        },
        parameters={
            "statistic": "GPAS return rate",
            "draws": search.draws,
            "draw_size": study.draw_size,
            "permutations": study.permutations,
            "module_draws": modules.second_draws(search.draws),
            "states": study.scheme,
        },
    )


def _warn_if_few_draws(search: Search) -> None:
    genes, size = len(search.study.states), search.study.draw_size
    if search.draws * size < MIN_DRAWS_PER_GENE * genes:
        notes.warn(
            f"Each gene was drawn about {search.draws * size / genes:.2g} times, which makes the "
            f"ranking noisy. Use {option_name('draws', 100 * genes // size)} or more."
        )
