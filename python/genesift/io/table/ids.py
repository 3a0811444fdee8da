"""Giving each of a file's rows an id of its own."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import counted, listed, option_name
from genesift.matrix import Floats, name_order
from genesift.matrix.duplicate_ids import merged_rows


class Genes(NamedTuple):
    """Genes × samples, with an id and a description for each."""

    values: Floats
    ids: list[str]
    descriptions: list[str]


def warn_of_dates(damaged: list[str], source: str) -> None:
    notes.warn(
        f"{source} has {counted(len(damaged), 'gene id')} that a spreadsheet seems to have turned "
        f"into dates or numbers: {listed(damaged)}. They are kept as they are, since 1-Mar may "
        "have been MARC1 or MARCH1; restore them from the original file."
    )


def with_unique_ids(
    genes: Genes, samples: pd.Index, merge: str | None, never_merged: set[str], source: str
) -> tuple[Genes, list[str]]:
    """The genes with repeats merged or told apart, and the ids that were repeated."""
    taken = set(genes.ids)
    if len(taken) == len(genes.ids):
        return genes, []
    rows_of = defaultdict(list)
    for row, name in enumerate(genes.ids):
        rows_of[name].append(row)
    repeated = sorted(name for name, rows in rows_of.items() if len(rows) > 1)
    by_name = name_order(samples)
    ids, keep, renamed = list(genes.ids), np.ones(len(genes.ids), dtype=bool), []
    for name in repeated:
        rows = _highest_first(rows_of[name], genes, by_name)
        if merge and name not in never_merged:
            genes.values[rows[0]] = merged_rows(genes.values[rows], merge)
            keep[rows[1:]] = False
            continue
        for number, row in enumerate(rows[1:], 2):
            ids[row] = f"{name}~{number}"
            while ids[row] in taken:
                ids[row] += "~"
            taken.add(ids[row])
        renamed.append((name, ids[rows[1]]))
    if renamed:
        notes.note(
            f"{source} has {counted(len(renamed), 'repeated gene id')}: "
            f"{listed(name for name, _ in renamed)}. The rows are kept apart: the one with the "
            f'highest mean keeps the id, and the next becomes "{renamed[0][1]}".'
            + ("" if merge else f" {option_name('merge_repeats')} merges them.")
        )
    if keep.all():
        return genes._replace(ids=ids), repeated
    count = counted(len(repeated) - len(renamed), "repeated gene id")
    notes.note(f"Merged the rows of {count} in {source} ({merge}).")
    kept = np.flatnonzero(keep).tolist()
    descriptions = [genes.descriptions[row] for row in kept]
    return Genes(genes.values[keep], [ids[row] for row in kept], descriptions), repeated


def _highest_first(rows: list[int], genes: Genes, by_name: np.ndarray) -> list[int]:
    """An order of rows that depends on their contents alone."""

    def key(row: int) -> tuple[float, bytes, str]:
        values = genes.values[row, by_name]
        present = values[~np.isnan(values)]
        mean = present.mean() if len(present) else -np.inf
        return -mean, values.tobytes(), genes.descriptions[row]

    return sorted(rows, key=key)
