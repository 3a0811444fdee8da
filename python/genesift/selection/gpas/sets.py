"""The best returned sets of genes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._stats.maxima import family_wise_with_tail
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import Study

SETS_SHOWN = 100


def set_table(search: Search, ids: pd.Index) -> pd.DataFrame:
    """The best sets by A(S), each set against the best set of every permutation."""
    real, *permuted = search.tallies
    scores, sets = real.leaders()
    scores, sets = scores[:SETS_SHOWN], sets[:SETS_SHOWN]
    best = [tally.leaders()[0].max(initial=-np.inf) for tally in permuted]
    return pd.DataFrame(
        {
            "rank": np.arange(len(scores)) + 1,
            "genes": set_names(sets, ids),
            "size": (sets >= 0).sum(axis=1),
            "score": scores,
            "p_value": family_wise_with_tail(scores, best, search.study.design),
            "gptd": np.array([gptd(search.study, genes[genes >= 0]) for genes in sets]),
        }
    )


def set_names(sets: NDArray[np.int32], ids: pd.Index) -> list[str]:
    """Each set's ids, joined by commas."""
    names = [str(name) for name in ids.tolist()]
    return [",".join([names[gene] for gene in genes if gene >= 0]) for genes in sets.tolist()]


def gptd(study: Study, genes: NDArray[np.int32]) -> float:
    """The gene profile total difference: Σ (n2·a − n1·b)² / n² over cells, for two classes."""
    _, cell = np.unique(3 ** np.arange(len(genes)) @ study.states[genes], return_inverse=True)
    classes = np.arange(study.codes.max() + 1)
    counts = np.zeros((cell.max() + 1, len(classes)), dtype=np.int64)
    np.add.at(counts, (cell, study.codes), 1)
    excess = len(cell) * counts - np.outer(counts.sum(axis=1), counts.sum(axis=0))
    if study.design.is_ordered:
        return int(((excess @ classes) ** 2).sum()) / len(cell) ** 2
    return int((excess * excess).sum()) / (2 * len(cell) ** 2)
