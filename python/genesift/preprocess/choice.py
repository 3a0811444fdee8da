"""Settling what `auto` and the other defaults mean for one table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix import Indices, Matrix, match_ids
from genesift.matrix.duplicate_ids import repeated_rows
from genesift.notes import note, warn
from genesift.preprocess.missing import missing_code, without_code
from genesift.preprocess.scale import MIN_GENES, Distribution


def settle(
    table: Matrix, order: Indices, given: dict[str, Any]
) -> tuple[Distribution, dict[str, Any]]:
    """The table's values without its missing-value code, and the options with all choices made."""
    settings = {"transform": "auto", "standardise": False, "center_genes": False} | given
    found = Distribution.of(without_code(table, given.get("missing_code")), order)
    if settings["transform"] == "auto":
        if "missing_code" not in given and (code := missing_code(found)) is not None:
            warn(
                f"{code:g} lies far from every other value of {table.source}, so it is taken to "
                f"mark missing cells. Any {option_name('transform')} but auto keeps it."
            )
            settings["missing_code"] = code
            found = Distribution.of(without_code(table, code), order)
        found.require_one_scale()
        settings = _for_ratios(found) | settings | {"transform": _transform(found, given)}
    else:
        _check_transform(found, settings)
    centres = settings["transform"] == "log2" and len(order) >= MIN_GENES
    return found, {"center_samples": centres and "reference_genes" not in given} | settings


def _transform(found: Distribution, given: dict[str, Any]) -> str:
    if found.scale == "log":
        return "none"
    looks = "counts" if found.scale == "counts" else "unlogged values"
    keep = option_name("transform", "none")
    note(f"{found.table.source} seems to hold {looks}; {keep} keeps them.")
    has_floor = found.least < 0 or found.is_floored or given.get("floor", 0) > 0
    return "log2" if has_floor or found.are_ratios else "log-norm"


def _for_ratios(found: Distribution) -> dict[str, Any]:
    """Ratios are relative to their own reference already, and one under 1 is no noise."""
    if not found.are_ratios:
        return {}
    least = found.least or found.positive[0]
    return {"center_samples": False, "floor": 2.0 ** math.floor(math.log2(least))}


def _check_transform(found: Distribution, settings: dict[str, Any]) -> None:
    transform, source = settings["transform"], found.table.source
    if transform in ("log-norm", "log-cpm") and max(found.least, settings.get("floor", -1)) < 0:
        raise DataError(
            f"{source} has negative values, so it does not hold counts. "
            f"Use {option_name('transform', 'auto')}."
        )
    if transform != "none" and found.scale == "log":
        warn(f"{source} seems logged already, but {option_name('transform', transform)} logs it.")


def places_of(option: str, ids: Sequence[str], genes: Sequence[Any], source: str) -> Indices:
    """The places among `genes` of the ids that an option lists, in rising order."""
    places = match_ids(ids, genes)
    absent = [gene for gene, place in zip(ids, places, strict=True) if place < 0]
    if len(absent) == len(ids):
        raise DataError(
            f"{source} has none of the ids in {option_name(option)} ({listed(ids)}). Its own are "
            f"{listed(genes)}. Use the same kind of id in both."
        )
    if absent:
        warn(
            f"{source} lacks {counted(len(absent), 'id')} in {option_name(option)}: "
            f"{listed(absent)}."
        )
    found = set(places[places >= 0].tolist())
    # A file's further rows of one id have numbered names.
    for rows in repeated_rows(pd.Index(genes)).values():
        found.update(rows if rows[0] in found else ())
    return np.array(sorted(found), dtype=np.intp)
