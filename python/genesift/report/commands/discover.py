"""The report of `discover`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import and_list, counted
from genesift.mixture.discovery import Discovery, consensus_of
from genesift.mixture.one_class import CLEAR_GAP, LEVEL, NULL_TABLES
from genesift.report import methods
from genesift.report.commands import describe, mixture
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.curves import PANEL, whole_ticks
from genesift.report.plotting.heatmap import (
    MAX_GENES,
    Groups,
    Scale,
    class_bars,
    colour_key,
    genes_by_class,
)
from genesift.report.plotting.labels import key
from genesift.report.plotting.samples import pca, per_sample, ring
from genesift.report.plotting.sheet import BLUE, GREY, Sheet, colour
from genesift.report.plotting.values import evenly

_MAX_PCA_GENES = 500
_MAX_CONSENSUS_SAMPLES = 400
_SQUARE = 2.5
_SHARE = Scale("Share of refits", 0, 1, "Blues")


@describe.register
def report(result: Discovery) -> Report:
    """The classes, how sure each call is, and how their number was chosen."""
    return Report(
        title="Class discovery",
        charts=list(_charts(result)),
        tables=[
            Table("classes", "Classes", result.classes),
            Table("samples", "Samples", result.samples),
            Table("alternatives", "Other numbers of classes", result.alternatives),
            Table("models", "Models tried", result.models),
            Table("genes", "Genes used", result.genes),
        ],
        methods=_methods(result),
    )


def _charts(result: Discovery) -> Iterator[Chart]:
    names, trained = result.classes["class"].tolist(), len(result.train_values)
    classes, truth = Groups.of(result.samples["class"], names), _truth(result)
    everyone = Groups.of([*result.train_labels, *result.samples["class"]], names)
    values = np.vstack([result.train_values, result.values])[:, :_MAX_PCA_GENES]
    is_new = np.concatenate([np.zeros(trained, bool), result.samples["new"] & (trained > 0)])
    looks: dict[str, Any] = {
        "hollow": ("Training sample", np.arange(len(values)) < trained),
        "ringed": ("In a new class", is_new),
    }
    named = result.values.set_axis(result.names_of(result.values.columns), axis=1)
    tested = np.arange(trained, len(values))
    true_of_tested, divides = truth and truth.take(tested), result.components > 1
    yield Chart(
        "pca",
        "The samples by class",
        f"Principal components of {counted(values.shape[1], 'gene')} that the model used."
        + " The left panel shows the classes found, and the right the true ones." * bool(truth),
        partial(pca, values=values, classes=everyone, truth=truth, **looks),
    )
    if result.parameters["refits"]:
        yield Chart(
            "consensus",
            "Samples that stay together",
            "For each two samples, the share of refits on part of the data in which they have one "
            "class. Clean dark blocks are classes to trust. The chosen number of classes comes "
            "first, and then the next best.",
            partial(_consensus, result, true_of_tested),
            is_shown=divides,
        )
    measures = result.samples.set_index("sample")[["posterior", "stability"]]
    measures = measures.rename(columns=str.capitalize).dropna(axis=1, how="all")
    yield Chart(
        "confidence",
        "Confidence of each call",
        methods.paragraph(
            "The posterior is the model's probability of the class, and is near 1 for most calls.",
            "Stability, the share of refits that kept the call, is the better guide."
            if "Stability" in measures
            else None,
            "Lines divide the classes found, and colours show the true ones." if truth else None,
        ),
        partial(per_sample, measures=measures, classes=classes, truth=true_of_tested),
        is_shown=divides,
    )
    if len(result.models) > 1:
        caption = (
            "The Bayesian information criterion of the best fit of each size; lower is better. "
            + result.why_this_number()
        )
        yield Chart("bic", "The number of classes", caption, partial(_bic, result.models))
    yield Chart(
        "heatmap",
        f"The {counted(min(result.values.shape[1], MAX_GENES), 'gene')} that differ most",
        "The test samples by class, with each gene scaled to mean 0 and SD 1. The classes were "
        "fitted to these values, so some contrast appears even by chance.",
        partial(genes_by_class, values=named, classes=classes, truth=true_of_tested),
        is_shown=divides,
    )


def _truth(result: Discovery) -> Groups | None:
    """The true classes of the training and test samples. A known class keeps its colour."""
    if "truth" not in result.samples:
        return None
    labels = pd.Series([*result.train_labels, *result.samples["truth"]]).map(
        str, na_action="ignore"
    )
    known = result.classes["class"][~result.classes["new"]].map(str).tolist()
    others = sorted(set(labels.dropna()) - set(known))
    # Colours from the far end do not suggest that a true class is one of those found.
    colours = [colour(code) for code in (*range(len(known)), *range(-1, -1 - len(others), -1))]
    return Groups.of(labels, known + others)._replace(colours=colours)


def _consensus(result: Discovery, truth: Groups | None, sheet: Sheet) -> None:
    stabilities, count = (
        result.models.set_index("components")["stability"],
        len(result.refit_labels),
    )
    for place, (components, refitted) in enumerate(result.refit_labels.items()):
        names = result.alternatives[f"classes_{components}"]
        known = result.classes["class"][~result.classes["new"]].tolist()
        classes = Groups.of(
            names, known + sorted(set(names) - set(known), key=lambda name: (len(name), name))
        )
        # Within a class, samples that go the same ways lie together.
        order = np.lexsort((*refitted[:8], classes.codes))
        order = order[evenly(len(order), _MAX_CONSENSUS_SAMPLES)]
        row, column = divmod(place, 2)
        left, top = column * (_SQUARE + 0.6), row * (_SQUARE + 1.05)
        axes = sheet.panel(_SQUARE, _SQUARE, left, top)
        axes.imshow(
            _SHARE.paint(consensus_of(refitted[:, order])), aspect="auto", interpolation="nearest"
        )
        axes.spines[:].set(visible=True, color=GREY, linewidth=0.4)
        chosen = ", chosen" * (place == 0 and count > 1)
        title = counted(components, "class", "classes") + chosen
        axes.set(xticks=[], yticks=[], xlabel=f"{title}: stability {stabilities[components]:.2f}")
        class_bars(sheet, axes, classes.take(order), truth and truth.take(order), top=top)
    colour_key(sheet, _SHARE, min(count, 2) * (_SQUARE + 0.6) - 0.45, 0, missing=False)


def _bic(models: pd.DataFrame, sheet: Sheet) -> None:
    axes, chosen = sheet.panel(*PANEL), models[models["chosen"]]
    axes.plot(models["components"], models["bic"], "o-", color=BLUE)
    key(axes, {"Chosen": ring(axes, chosen["components"], chosen["bic"])})
    axes.set(xlabel="Number of classes", ylabel="BIC")
    whole_ticks(axes)


def _methods(result: Discovery) -> str:
    used, tried, trained = result.parameters, result.models["components"], result.train_labels
    known = methods.class_sizes(trained.value_counts().sort_index().to_dict())
    scores = and_list(result.genes["chosen_by"].unique())
    return methods.paragraph(
        methods.preprocessing(used),
        f"A mixture of diagonal normals (DNC-MIX; {methods.ALEXANDRIDIS}) was fitted to "
        f"{counted(len(result.samples), 'unlabelled sample')}"
        + (f" together with a training set of {known}" if len(trained) else "")
        + f", on {counted(used['genes'], 'gene')} chosen by {scores}.",
        mixture.describe_em(used),
        f"BIC compared {tried.min()} to {tried.max()} classes"
        + ("." if len(trained) else ", and further classes were accepted if each lay apart.")
        if len(tried) > 1
        else f"The number of classes was fixed at {used['components']}.",
        f"More than one class required a group of samples {CLEAR_GAP:g} SDs apart from the rest, "
        f"or k-means classes tighter than those of {NULL_TABLES} tables of one cloud (p ≤ "
        f"{LEVEL:g})."
        if used["class_gap"] is not None
        else None,
        f"Stability was measured in {counted(used['refits'], 'refit')} on part of the data."
        if used["refits"]
        else None,
    )
