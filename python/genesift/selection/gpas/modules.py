"""Modules: genes that return together, found in a second round among the leading genes.

The first round meets any one pair too seldom to count it: 1.8 times, among 5,000 genes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._core import gpas as core
from genesift._core.gpas import Tally
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift._stats.permutations import Labellings
from genesift._stats.significance import P_LEVEL, family_wise
from genesift.matrix import Floats, Indices
from genesift.pairs import pair_scores
from genesift.selection.gpas.rates import return_rates
from genesift.selection.gpas.study import Plan, Study

GENES_BY_RATE = 20
GENES = 50
MIN_SUPPORT = 0.5
MIN_LIFT = 2.0
PAIRS_SHOWN = 20


class Round(NamedTuple):
    """The second round of some runs, with one row of `genes` for each."""

    genes: NDArray[np.uint32]
    draws: int
    """In each run."""


class Pairs(NamedTuple):
    """The pairs that returned together in one run; `genes` has a row for each."""

    genes: Indices
    support: Floats
    lift: Floats
    score: Floats

    @property
    def tested(self) -> NDArray[np.bool_]:
        """Which pairs returned together often, and more often than their genes' rates explain."""
        return (self.support >= MIN_SUPPORT) & (self.lift >= MIN_LIFT)


def second_draws(first_draws: int) -> int:
    """A tenth of the first round; 2,000 draws hold each pair some 70 times, 50,000 are ample."""
    return min(max(first_draws // 10, 2_000), 50_000)


def leading_genes(tally: Tally, held: NDArray[np.uint64]) -> list[int]:
    """The best genes by rate, those of the best larger sets, then more by rate if need be."""
    rates = return_rates([tally], held)[0]
    contenders = np.flatnonzero(rates >= np.sort(rates)[-GENES:][0])
    by_rate = contenders[np.argsort(-rates[contenders], kind="stable")][:GENES].tolist()
    _, sets = tally.leaders()
    larger = sets[(sets >= 0).sum(axis=1) > 1]
    in_sets = larger[larger >= 0].tolist()
    return list(dict.fromkeys(by_rate[:GENES_BY_RATE] + in_sets + by_rate))[:GENES]


def co_returned(
    round_: Round, study: Study, labellings: Labellings, compute: Compute
) -> list[Pairs]:
    """Make the round's draws, and measure each run's pairs."""
    plan = Plan(seeds.key(study.seed, "gpas modules"), study.draw_size, 0, round_.draws)
    counts = core.count_co_returns(
        study.states, labellings, study.design.is_ordered, round_.genes, plan, compute.runner()
    )
    return [
        _measure(study, codes, genes, held, returns)
        for codes, genes, (held, returns) in zip(labellings, round_.genes, counts, strict=True)
    ]


def best_scores(
    round_: Round, study: Study, labellings: Labellings, compute: Compute
) -> list[float]:
    """Each run's best score among its tested pairs, or -inf if it has none."""
    runs = co_returned(round_, study, labellings, compute)
    return [float(pairs.score[pairs.tested].max(initial=-np.inf)) for pairs in runs]


def module_table(pairs: Pairs, best_of_permutations: Floats, ids: pd.Index) -> pd.DataFrame:
    """The significant pairs with their modules, then the other leading pairs with module 0."""
    p_value = family_wise(np.where(pairs.tested, pairs.score, -np.inf), best_of_permutations)
    significant = p_value <= P_LEVEL
    order = np.lexsort((-np.where(pairs.tested, pairs.score, pairs.support), ~pairs.tested))
    order = order[: max(PAIRS_SHOWN, int(significant.sum()))]
    genes, significant = pairs.genes[order], significant[order]
    module = np.zeros(len(order), dtype=np.int64)
    module[significant] = module_numbers(genes[significant])
    return pd.DataFrame(
        {
            "module": module,
            "gene_a": ids[genes[:, 0]],
            "gene_b": ids[genes[:, 1]],
            "support": pairs.support[order],
            "lift": pairs.lift[order],
            "score": pairs.score[order],
            "p_value": p_value[order],
            "significant": significant,
        }
    )


def _measure(
    study: Study,
    codes: NDArray[np.uint8],
    genes: NDArray[np.uint32],
    held: NDArray[np.uint64],
    returns: NDArray[np.uint64],
) -> Pairs:
    held, returns = (table.reshape(len(genes), -1) for table in (held, returns))
    rate = returns.diagonal() / np.maximum(held.diagonal(), 1)
    first, second = np.nonzero(np.triu(returns + returns.T, 1))
    support = (returns + returns.T)[first, second] / (held + held.T)[first, second]
    pairs = np.sort(np.column_stack([genes[first], genes[second]]).astype(np.intp), axis=1)
    score = pair_scores(study.states, codes, pairs) if len(pairs) else np.empty(0)
    return Pairs(pairs, support, support / (rate[first] * rate[second]), score)


def module_numbers(edges: Indices) -> Indices:
    """The connected component of each edge, numbered from 1 in order of appearance."""
    if not len(edges):
        return np.empty(0, np.intp)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(edges.max() + 1,) * 2)
    _, component = connected_components(graph, directed=False)
    return pd.factorize(component[edges[:, 0]])[0] + 1
