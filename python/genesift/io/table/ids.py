"""Making a file's names fit to use: one for each sample, and an id of its own for each gene."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, counted, listed, option_name
from genesift.io.table.model import Parts, TableOptions
from genesift.matrix import Floats, Matrix, name_order
from genesift.matrix.duplicate_ids import merged_rows


def refuse_repeats(names: list[str], where: str, unit: str, place: Callable[[int], int]) -> None:
    """Refuse a repeated sample name. `place` gives a position's number, in `unit`."""
    first: dict[str, int] = {}
    for at, name in enumerate(names):
        if first.setdefault(name, at) != at:
            raise DataError(
                f'{where}: the sample name "{name}" is repeated, in {unit} {place(first[name])} '
                f"and {place(at)}. Give each sample its own name."
            )


def with_picked(parts: Parts, options: TableOptions, source: str) -> Parts:
    """Only the samples that `sample_columns` matches, for a format that says which are samples."""
    picked = options.picked(parts.annotations.index.tolist(), source)
    annotations = parts.annotations.iloc[list(picked)].set_axis(list(picked.values()))
    return replace(parts, data=parts.data[list(picked)], annotations=annotations)


def with_unique_ids(
    matrix: Matrix, descriptions: Sequence[str], merge: str | None, never_merged: set[str]
) -> tuple[Matrix, list[int]]:
    """The table with repeats merged or told apart, and the positions of the genes that remain."""
    ids = matrix.genes.tolist()
    rows_of, taken = defaultdict(list), set(ids)
    repeats = np.flatnonzero(matrix.genes.duplicated(keep=False))
    for row in repeats.tolist():
        rows_of[ids[row]].append(row)
    some = matrix.take(name_order(matrix.samples), repeats).by_gene()
    ranks = {
        row: (*_height(values), descriptions[row] if descriptions else "")
        for row, values in zip(repeats.tolist(), some, strict=True)
    }
    keep, renamed = np.ones(len(ids), dtype=bool), []
    for name in sorted(rows_of):
        rows = sorted(rows_of[name], key=ranks.__getitem__)
        if merge and name not in never_merged:
            matrix = replace(matrix, data=matrix.values, merge_rule=merge)
            matrix.values[:, rows[0]] = merged_rows(matrix.values.T[rows], merge)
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
            f"{matrix.source} has {counted(len(renamed), 'repeated gene id')}: "
            f"{listed(name for name, _ in renamed)}. The rows are kept apart: the one with the "
            f'highest mean keeps the id, and the next becomes "{renamed[0][1]}".'
            + ("" if merge else f" {option_name('merge_repeats')} merges them.")
        )
    if not keep.all():
        count = counted(len(rows_of) - len(renamed), "repeated gene id")
        notes.note(f"Merged the rows of {count} in {matrix.source} ({merge}).")
    kept = np.flatnonzero(keep)
    return replace(matrix, genes=pd.Index(ids, name="gene")).take(genes=kept), kept.tolist()


def _height(values: Floats) -> tuple[float, bytes]:
    """A key that puts the highest row first, and depends on its contents alone."""
    present = values[~np.isnan(values)]
    return -present.mean() if len(present) else np.inf, values.tobytes()
