"""The figures of the genes that `select` found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._options import Q_LEVEL
from genesift.errors import counted
from genesift.matrix import Continuous, Survival
from genesift.report.content import Chart
from genesift.report.plotting import effects
from genesift.report.plotting.design import outcome_groups
from genesift.report.plotting.heatmap import Z_SCORE, Groups, Scale, genes_by_class
from genesift.report.plotting.sheet import BLUE, GREEN, PALE, RED
from genesift.selection.result import Selection

_MAX_PANELS = 6
_MAX_CLASSES = 12
_MAX_MARKERS = 8
_CHOSEN_HERE = "The genes were chosen on these samples, so new ones would show less contrast."


def is_tested(result: Selection) -> bool:
    """Whether the genes have q-values."""
    return bool(result.genes["q_value"].notna().any())


def is_found(result: Selection) -> NDArray[np.bool_]:
    """For each row of `genes`, whether it is significant, alone or in a module."""
    found = result.genes["q_value"] <= Q_LEVEL
    if len(modules := result.modules):
        joined = modules.loc[modules["module"] > 0, ["gene_a", "gene_b"]]
        found |= result.genes["gene"].isin(joined.to_numpy().ravel())
    return np.asarray(found)


def charts(result: Selection) -> Iterator[Chart]:
    """A figure of genes that are all non-significant is drawn only on request."""
    found, values = is_found(result), result.top_values
    # A gene that was found in a set shows nothing by itself, and has the set's figure.
    alone = found & ~np.isin(result.genes.get("evidence", ""), ("pair", "triple"))
    if (leading := alone[: values.shape[1]]).any():
        values = values.loc[:, leading]
    values = values.set_axis(result.names_of(values.columns), axis=1)
    is_shown = bool(leading.any()) or not is_tested(result)
    yield _heat_map(result, values)._replace(is_shown=is_shown)
    if "p_value" in result.genes and result.genes["p_value"].notna().any():
        yield _volcano(result, found)._replace(is_shown=bool(alone.any()))
    if len(result.markers):
        yield from _markers(result)
    measure, leaders = result.design.measure, values.iloc[:, :_MAX_PANELS]
    top = f"the top {counted(leaders.shape[1], 'gene')}"
    if isinstance(measure, Survival):
        yield Chart(
            "survival",
            f"Kaplan–Meier curves of {top}",
            "The samples are split at each gene's median, and a tick marks one that was censored. "
            + _CHOSEN_HERE,
            partial(effects.kaplan_meier, values=leaders, outcome=measure),
            is_shown,
        )
    elif isinstance(measure, Continuous):
        draw = partial(effects.against_outcome, values=leaders, outcome=measure)
        yield Chart("outcome", f"{measure.name} against {top}", _CHOSEN_HERE, draw, is_shown)


def _heat_map(result: Selection, values: pd.DataFrame) -> Chart:
    design = result.design
    if np.isin(values, (0, 1, 2)).all():
        shown, scale = "shown as its state, from 0 (low) to 2", Scale("State", 0, 2)
    else:
        shown, scale = "scaled to mean 0 and SD 1", Z_SCORE
        if design.blocks is not None:
            # Batches stay in: removed without the labels, they would take the classes with them.
            shown = f"centred within each {design.group_name}, {shown}"
            centred = replace(design, terms=()).adjusted(values.to_numpy(dtype=float))
            values = pd.DataFrame(centred, values.index, values.columns)
    if design.pooled_from:
        values = values.set_axis(design.to_frame()[design.group_name])
    return Chart(
        "heatmap",
        f"The top {counted(values.shape[1], 'gene')}",
        f"Each gene is {shown}, and grouped by the class in which it is highest. {_CHOSEN_HERE}",
        partial(genes_by_class, values=values, classes=outcome_groups(design), scale=scale),
    )


def _volcano(result: Selection, found: NDArray[np.bool_]) -> Chart:
    genes, axis = result.genes, f"log2 fold change, {result.comparison}"
    change, down, up = genes["log2_fold_change"].to_numpy(dtype=float), "Down", "Up"
    if "hazard_ratio" in genes:
        with np.errstate(divide="ignore"):
            change = np.log2(genes["hazard_ratio"].to_numpy(dtype=float))
        axis, down, up = "log2 hazard ratio, per unit of the gene", "Lower risk", "Higher risk"
    by_mean = found & np.asarray(genes.get("evidence", "mean") == "mean")
    kinds = {
        "Not significant": (~found, PALE, "o"),
        down: (by_mean & (change <= 0), BLUE, "o"),
        up: (by_mean & (change > 0), RED, "o"),
        "Found by states, pairs or triples": (found & ~by_mean, GREEN, "D"),
    }
    named = np.flatnonzero(found)[: effects.MAX_NAMED]
    return Chart(
        "volcano",
        "Volcano plot",
        "Each gene's effect and p-value, in the test of one gene at a time. Coloured genes have "
        f"q ≤ {Q_LEVEL} by the method that ranked them, and the top ones are named.",
        partial(
            effects.volcano,
            change=change,
            p_values=genes["p_value"].to_numpy(dtype=float),
            kinds=kinds,
            names=dict(zip(named, result.names_of(genes["gene"].iloc[named]), strict=True)),
            axis=axis,
        ),
    )


def _markers(result: Selection) -> Iterator[Chart]:
    markers = result.markers[result.markers["q_value"] <= Q_LEVEL]
    if len(markers):
        classes = Groups.of(markers["class"], result.design.classes.names)
        present = np.unique(classes.codes)
        panels = {}
        for code in present[:_MAX_CLASSES].tolist():
            own = markers[classes.codes == code]
            top = own.head(_MAX_MARKERS)
            changes = top["log2_fold_change"].set_axis(result.names_of(top["gene"]))
            panels[f"{classes.name(code)} ({len(own):,})"] = (changes, classes.colour(code))
        yield Chart(
            "markers",
            "The markers of each class",
            f"The {_MAX_MARKERS} most significant genes that are higher in a class than in the "
            f"rest. The number that have q ≤ {Q_LEVEL} is in brackets."
            + f" The first {_MAX_CLASSES} classes are shown."
            * (len(present) > _MAX_CLASSES),
            partial(effects.marker_bars, panels=panels),
        )
