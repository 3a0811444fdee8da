"""The gene filters."""

import numpy as np
from numpy.typing import NDArray

from genesift.errors import DataError, counted, option_name
from genesift.notes import note
from genesift.preprocess.blocks import divided
from genesift.preprocess.options import Settings
from genesift.preprocess.workspace import Ranges, Workspace

FILTERS = {
    "min_present": "under {:g} of its values present",
    "min_fold": "max/min not above {:g}",
    "min_range": "max − min not above {:g}",
    "over": "too few values over {:g}",
    "min_sd": "SD under {:g}",
    "min_cv": "coefficient of variation under {:g}",
    "max_cv": "coefficient of variation over {:g}",
    "most_variable": "not among the {:,} most variable",
    "genes": "not in the list of genes",
    "low_counts": "too few counts",
}
"""Each filter and the reason that it gives. Saved steps name a filter by its place here."""
UNSET_FILTERS = ("genes", "low_counts")
"""The filters that have no number among the settings. They act first."""

Passes = dict[str, NDArray[np.bool_]]


def reason(name: str, options: Settings) -> str:
    """Why a filter drops a gene."""
    return FILTERS[name].format(options.get(name))


def judge_raw(work: Workspace, genes: Ranges, options: Settings) -> Passes:
    """Which genes pass each filter that works in the table's own units."""
    passes: Passes = {}
    if "min_present" in options:
        passes["min_present"] = genes.present / len(work.samples) >= options["min_present"]
    if "min_fold" in options:
        if (genes.least < 0).any():
            raise DataError(
                f"{work.matrix.source} has negative values, so max/min means nothing. Set a "
                f"positive {option_name('floor')}, or on a log scale use "
                f"{option_name('min_range')}."
            )
        passes["min_fold"] = genes.greatest > options["min_fold"] * genes.least
    if "min_range" in options:
        passes["min_range"] = genes.greatest - genes.least > options["min_range"]
    if "over" in options:
        passes["over"] = work.ranges(options["over"]).above >= options.get("over_in", 1)
    if options.keys() & {"min_cv", "max_cv"}:
        means, variances = work.moments()
        sds = np.sqrt(variances)
        cvs = divided(sds, np.abs(means))
        cvs = np.where(np.isnan(cvs), np.where(sds > 0, np.inf, 0.0), cvs)
        passes["min_cv"] = cvs >= options.get("min_cv", 0)
        passes["max_cv"] = cvs <= options.get("max_cv", np.inf)
    return passes


def sift(work: Workspace, passes: Passes, options: Settings) -> NDArray[np.int8]:
    """Per transformed gene, the place in `FILTERS` of the first that drops it, or −1."""
    dropped_by = np.full(len(work.genes), -1, dtype=np.int8)
    by_sd = options.keys() & {"min_sd", "most_variable"}
    sds = np.sqrt(work.moments()[1]) if by_sd else np.empty(0)
    for name in dict.fromkeys([*UNSET_FILTERS, *FILTERS]):
        if name not in (passes if name in UNSET_FILTERS else options):
            continue
        live = np.flatnonzero(dropped_by < 0)
        if name == "most_variable":
            dropped = live[np.argsort(-sds[live], kind="stable")[options[name] :]]
        else:
            dropped = live[~(sds >= options[name] if name == "min_sd" else passes[name])[live]]
        if len(dropped) == len(live):
            raise DataError(
                f"{option_name(name, options[name])} drops the last {counted(len(live), 'gene')} "
                f"of {work.matrix.source}. Loosen it."
            )
        dropped_by[dropped] = list(FILTERS).index(name)
        if len(dropped) or name in options:
            note(
                f"Dropped {counted(len(dropped), 'gene')} ({reason(name, options)}), "
                f"leaving {len(live) - len(dropped):,}."
            )
    return dropped_by
