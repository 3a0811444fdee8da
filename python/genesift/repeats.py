"""Repeated gene ids, where two tables must speak of the same genes.

A reader names such rows `id`, `id~2` and so on by their means, which can rank differently in
another table. So the names match nothing across tables, but the rows' merger does.
"""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import counted, listed
from genesift.io.table import ids
from genesift.matrix import Matrix

DEFAULT_RULE = "mean"


def repeated_rows(genes: pd.Index) -> dict[str, list[int]]:
    """Each repeated id's positions, that of the bare id first."""
    texts, rows = list(map(str, genes.tolist())), defaultdict(list)
    for at, gene in enumerate(texts):
        if "~" in gene and (copy := re.fullmatch(r"(.+)~\d+~*", gene)):
            rows[copy[1]].append(at)
    return {gene: [at, *rows[gene]] for at, gene in enumerate(texts) if gene in rows}


def with_repeats_merged(matrix: Matrix, rule: str) -> Matrix:
    """One row for each repeated id, and none for one that names no gene, such as `NA` or 1-Mar."""
    rows = repeated_rows(matrix.genes)
    nameless = ids.never_merged(ids.date_like(list(map(str, matrix.genes)))) if rows else set()
    dropped = {at for gene, its in rows.items() for at in its[gene not in nameless :]}
    if not dropped or len(dropped) == len(matrix.genes):
        return matrix
    kept = np.setdiff1d(np.arange(len(matrix.genes)), list(dropped))
    merged = matrix.take(genes=kept)
    if named := sorted(rows.keys() - nameless):
        for gene in named:
            block = matrix.values[:, rows[gene]].T
            # Sorted, a sample's values add up alike whichever row has which name.
            block = block if rule == "highest" else np.sort(np.ascontiguousarray(block), axis=0)
            merged.values[:, np.searchsorted(kept, rows[gene][0])] = ids.merged(block, rule)
        merged = replace(merged, merge_rule=rule)
        notes.note(
            f"Rows with one id cannot be told apart in another table, so those of "
            f"{counted(len(named), 'id')} in {matrix.source} are merged ({rule})."
        )
    if unnamed := sorted(rows.keys() & nameless):
        notes.note(f"Left out the rows called {listed(unnamed)}, which may be different genes.")
    return merged
