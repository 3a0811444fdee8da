"""The gene filters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genesift.errors import DataError, counted, option_name
from genesift.matrix import Floats
from genesift.notes import note
from genesift.preprocess.blocks import divided, gene_means, gene_sds, per_gene

FILTERS = {
    "min_present": "under {:g} of its values present",
    "min_fold": "max/min not above {:g}",
    "min_range": "max − min not above {:g}",
    "over": "too few values over {:g}",
    "min_sd": "SD under {:g}",
    "min_cv": "coefficient of variation under {:g}",
    "max_cv": "coefficient of variation over {:g}",
    "most_variable": "not among the {:,} most variable",
}
"""Each filter's option and the reason that it gives, in the order of use."""

Passes = dict[str, NDArray[np.bool_]]


def judge_raw(values: Floats, options: Mapping[str, Any], source: str) -> Passes:
    """Which rows of genes × samples pass each filter that works in the table's own units."""
    passes: Passes = {}
    if "min_present" in options:
        present = per_gene(values, lambda part: (~np.isnan(part)).mean(axis=1))
        passes["min_present"] = present >= options["min_present"]
    if options.keys() & {"min_fold", "min_range"}:
        least = per_gene(values, lambda part: np.fmin.reduce(part, axis=1))
        greatest = per_gene(values, lambda part: np.fmax.reduce(part, axis=1))
        if "min_fold" in options:
            if (least < 0).any():
                raise DataError(
                    f"{source} has negative values, so max/min means nothing. Set a positive "
                    f"{option_name('floor')}, or on a log scale use {option_name('min_range')}."
                )
            passes["min_fold"] = greatest > options["min_fold"] * least
        if "min_range" in options:
            passes["min_range"] = greatest - least > options["min_range"]
    if "over" in options:
        over = per_gene(values, lambda part: (part > options["over"]).sum(axis=1))
        passes["over"] = over >= options.get("over_in", 1)
    if options.keys() & {"min_cv", "max_cv"}:
        sds = gene_sds(values)
        unbounded = np.where(sds > 0, np.inf, 0.0)
        cvs = divided(sds, np.abs(gene_means(values)))
        cvs = np.where(np.isnan(cvs), unbounded, cvs)
        passes["min_cv"] = cvs >= options.get("min_cv", 0)
        passes["max_cv"] = cvs <= options.get("max_cv", np.inf)
    return passes


def sift(values: Floats, raw: Passes, options: Mapping[str, Any], source: str) -> NDArray[np.int8]:
    """Per transformed gene, the place in `FILTERS` of the first that drops it, or −1."""
    dropped_by = np.full(len(values), -1, dtype=np.int8)
    sds = gene_sds(values) if options.keys() & {"min_sd", "most_variable"} else np.empty(0)
    for place, (name, reason) in enumerate(FILTERS.items()):
        if name not in options:
            continue
        live = np.flatnonzero(dropped_by < 0)
        if name == "most_variable":
            dropped = live[np.argsort(-sds[live], kind="stable")[options[name] :]]
        else:
            dropped = live[~(sds >= options[name] if name == "min_sd" else raw[name])[live]]
        if len(dropped) == len(live):
            raise DataError(
                f"{option_name(name, options[name])} drops the last {counted(len(live), 'gene')} "
                f"of {source}. Loosen it."
            )
        dropped_by[dropped] = place
        note(
            f"Dropped {counted(len(dropped), 'gene')} ({reason.format(options[name])}), "
            f"leaving {len(live) - len(dropped):,}."
        )
    return dropped_by
