"""Repeated gene ids: which rows may be merged, and how.

A reader names such rows `id`, `id~2` and so on by their means, which can rank differently in
another table. So the names match nothing across tables, but the rows' merger does.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from genesift import notes
from genesift._options import MergeRule
from genesift.errors import DataError, counted, listed
from genesift.matrix.table import Floats, Matrix

MERGE_RULES = get_args(MergeRule)
DEFAULT_RULE = "mean"
UNNAMED = "unnamed"

_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|d[ié]c)[ts]?"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}\.?(?:[-./ ]+\d{{2,4}})?|{_MONTH}[-./ ]\d\d"
    r"|\d{4}([-/])\d\d?\1\d\d?(?:[ T][\d:]+)?|\d\d?([/.])\d\d?\2(?:19|20)\d\d|\d\d?/\d\d?/\d\d"
    r"|\d[.,]\d+E\+\d\d",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"3[6-9]\d{3}|4\d{4}")


def date_like(ids: Sequence[str]) -> list[str]:
    """The ids that look like Excel's work: MARCH1 as 1-Mar or 44256, 2310009E13 as 2.31E+19."""
    # Only Mar-01 and its kin start with a letter, and they are short.
    suspects = [name for name in ids if name < ":" or (len(name) < 8 and not name.isalnum())]
    numbers_stand_out = sum(map(str.isdigit, suspects)) < len(ids) / 20
    return [
        name
        for name in suspects
        if _DATE.fullmatch(name) or (numbers_stand_out and _DAY_NUMBER.fullmatch(name))
    ]


def never_merged(damaged: Sequence[str]) -> set[str]:
    """The ids that different genes may share: the date-like ones, and those that mean "none"."""
    return {UNNAMED, "NA", "---", "-", "?", "#N/A", *damaged}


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
    nameless = never_merged(date_like(list(map(str, matrix.genes)))) if rows else set()
    dropped = {at for gene, its in rows.items() for at in its[gene not in nameless :]}
    if not dropped or len(dropped) == len(matrix.genes):
        return matrix
    kept = np.setdiff1d(np.arange(len(matrix.genes)), list(dropped))
    merged = matrix.take(genes=kept)
    if named := sorted(rows.keys() - nameless):
        merged = replace(merged, data=merged.values)
        for gene in named:
            block = matrix.values[:, rows[gene]].T
            # Sorted, a sample's values add up alike whichever row has which name.
            block = block if rule == "highest" else np.sort(np.ascontiguousarray(block), axis=0)
            merged.values[:, np.searchsorted(kept, rows[gene][0])] = merged_rows(block, rule)
        merged = replace(merged, merge_rule=rule)
        notes.note(
            f"Rows with one id cannot be told apart in another table, so those of "
            f"{counted(len(named), 'id')} in {matrix.source} are merged ({rule})."
        )
    if unnamed := sorted(rows.keys() & nameless):
        notes.note(f"Left out the rows called {listed(unnamed)}, which may be different genes.")
    return merged


def merged_rows(rows: Floats, rule: str) -> Floats:
    """One row from several, the highest first. A value is missing only if it is in all."""
    row: Floats = rows[0].copy()
    if rule != "highest":
        combine = {"mean": np.nanmean, "median": np.nanmedian, "sum": np.nansum, "max": np.nanmax}
        present = ~np.isnan(rows).all(axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            row[present] = combine[rule](rows[:, present], axis=0)  # type: ignore[operator]
        if not np.isfinite(row[present]).all():
            raise DataError("Rows with one id hold values too large to merge. Check the table.")
    return row
