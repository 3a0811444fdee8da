"""Gene ids that repeat, or that a spreadsheet has damaged."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import counted, listed, spell
from genesift.matrix import Floats, name_order

MERGE_RULES = ("mean", "median", "sum", "max", "highest")
UNNAMED = "unnamed"

_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|d[ié]c)[ts]?"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}\.?(?:[-./ ]+\d{{2,4}})?|{_MONTH}[-./ ]\d\d"
    r"|\d{4}([-/])\d\d?\1\d\d?(?:[ T][\d:]+)?|\d\d?([/.])\d\d?\2(?:19|20)\d\d|\d\d?/\d\d?/\d\d"
    r"|\d[.,]\d+E\+\d\d",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"3[6-9]\d{3}|4\d{4}")


class Genes(NamedTuple):
    """Genes × samples, with an id and a description for each."""

    values: Floats
    ids: list[str]
    descriptions: list[str]


def date_like(ids: Sequence[str]) -> list[str]:
    """The ids that look like Excel's work: MARCH1 as 1-Mar or 44256, 2310009E13 as 2.31E+19."""
    suspects = [name for name in ids if name.isdigit() or not name.isalnum()]
    numbers_stand_out = sum(map(str.isdigit, suspects)) < len(ids) / 20
    return [
        name
        for name in suspects
        if _DATE.fullmatch(name) or (numbers_stand_out and _DAY_NUMBER.fullmatch(name))
    ]


def never_merged(damaged: Sequence[str]) -> set[str]:
    """The ids that different genes may share: the date-like ones, and those that mean "none"."""
    return {UNNAMED, "NA", "---", "-", "?", "#N/A", *damaged}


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
            genes.values[rows[0]] = merged(genes.values[rows], merge)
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
            + ("" if merge else f" {spell('merge_repeats')} merges them.")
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


def merged(rows: Floats, rule: str) -> Floats:
    """One row from several, the highest first. A value is missing only if it is in all."""
    row: Floats = rows[0].copy()
    if rule != "highest":
        combine = {"mean": np.nanmean, "median": np.nanmedian, "sum": np.nansum, "max": np.nanmax}
        present = ~np.isnan(rows).all(axis=0)
        row[present] = combine[rule](rows[:, present], axis=0)  # type: ignore[operator]
    return row
