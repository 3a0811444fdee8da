"""The tables of the best pairs and triples, and of the modules that they join into."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift._stats.significance import P_LEVEL
from genesift.matrix import Indices
from genesift.pairs.discretised import Scheme
from genesift.selection.auto.lists import SetList
from genesift.selection.gpas.modules import module_numbers

SETS_SHOWN = 100


class GeneSet(NamedTuple):
    """A pair or triple. Its p-value allows for all the sets of all the lists."""

    genes: Indices
    scheme: Scheme
    score: float
    p_value: float


def best_sets(lists: Sequence[SetList]) -> list[GeneSet]:
    """The significant sets, then others up to `SETS_SHOWN`. Each has its better scheme."""
    chances = [
        (expected * len(lists) / found.size, place, number)
        for number, found in enumerate(lists)
        for place, expected in enumerate(found.expected.tolist())
    ]
    best: dict[bytes, GeneSet] = {}
    for chance, place, number in sorted(chances):
        if chance > P_LEVEL and len(best) >= SETS_SHOWN:
            break
        found = lists[number]
        genes, score = found.sets.genes[place].astype(np.intp), found.sets.scores[place]
        best.setdefault(genes.tobytes(), GeneSet(genes, found.scheme, score, min(chance, 1.0)))
    return list(best.values())


def set_table(sets: Sequence[GeneSet], names: Sequence[str]) -> pd.DataFrame:
    """`sets.tsv`."""
    rows = [
        (rank, ",".join(names[at] for at in genes), len(genes), score, p_value, scheme.cuts.scheme)
        for rank, (genes, scheme, score, p_value) in enumerate(sets, 1)
    ]
    return pd.DataFrame(rows, columns=["rank", "genes", "size", "score", "p_value", "states"])


def module_table(sets: Sequence[GeneSet], ids: pd.Index) -> pd.DataFrame:
    """`modules.tsv`: each two genes that share a significant set, with the best such set."""
    edges: dict[tuple[int, int], tuple[int, float, float]] = {}
    for rank, found in enumerate(sets, 1):
        for edge in combinations(found.genes.tolist(), 2) if found.p_value <= P_LEVEL else ():
            edges.setdefault(edge, (rank, found.score, found.p_value))
    genes = np.array(list(edges), dtype=np.intp).reshape(-1, 2)
    table = pd.DataFrame(edges.values(), columns=["set", "score", "p_value"])
    ends = {"module": module_numbers(genes), "gene_a": ids[genes[:, 0]], "gene_b": ids[genes[:, 1]]}
    return pd.DataFrame(ends).join(table).assign(significant=True)
