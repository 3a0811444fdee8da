"""Refusing a design in which the outcome cannot be compared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genesift._core import linear as core
from genesift._runtime.compute import Compute
from genesift.errors import DataError, listed, option_name
from genesift.matrix.labels import Classes
from genesift.matrix.table import Floats, Indices
from genesift.matrix.terms import Term, linear_model

MAX_LEVELS_SHOWN = 12


def check_comparable(
    outcome: Floats,
    classes: Classes | None,
    group: Term | None,
    is_paired: bool,
    terms: Sequence[Term],
) -> None:
    """Name the group, or the first term, that explains part of the outcome or leaves no replicates.

    `outcome` is its columns of the model, and `classes` is None for a measure.
    """
    blocks = group.values.astype(np.intp) if group and is_paired else None
    contrasts = 1 if classes is None else len(classes.names) - 1
    if not _problem(blocks, terms, outcome, contrasts):
        return
    for count, culprit in enumerate((group, *terms)):
        if culprit is None or not (problem := _problem(blocks, terms[:count], outcome, contrasts)):
            continue
        others = [term.name for term in (group, *terms)[:count] if term]
        remedy = (
            f"use {option_name('no_group', True)} if the samples are independent"
            if culprit is group
            else f"do not adjust for it ({option_name('no_adjust', True)} turns off the default)"
        )
        raise DataError(
            f'The design cannot be fitted: "{culprit.name}"'
            f"{f', together with {listed(others)},' if others else ''} {problem}. "
            f"Add or leave out samples, or {remedy}.{_cross_table(culprit, classes)}"
        )


def degrees_of_freedom(
    blocks: Indices | None, terms: Sequence[Term], outcome: Floats
) -> tuple[int, int]:
    """Those of the residuals and those of the outcome, for a gene with no missing value."""
    if not len(outcome):
        return 0, 0
    gene, none = np.zeros((1, outcome.shape[1])), np.empty((0, len(outcome)))
    model = linear_model(blocks, terms, outcome)
    fit = core.fit(gene, model, none, None, False, Compute(threads=1).runner())[0]
    return int(fit[2]), int(fit[3])


def _problem(
    blocks: Indices | None, terms: Sequence[Term], outcome: Floats, contrasts: int
) -> str | None:
    spare, rank = degrees_of_freedom(blocks, terms, outcome)
    if rank < contrasts:
        return "cannot be told apart from the outcome"
    return None if spare else "leaves no replicates from which to judge a difference"


def _cross_table(term: Term, classes: Classes | None) -> str:
    if classes is None or term.levels is None:
        return ""
    levels = pd.Series(term.shown(), name=term.name)
    table = pd.crosstab(levels, classes.as_series(levels.index))
    return "\n" + table.to_string(max_rows=MAX_LEVELS_SHOWN, max_cols=MAX_LEVELS_SHOWN)
