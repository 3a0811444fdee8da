"""The report of `discover`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import counted
from genesift.mixture.discovery import Discovery
from genesift.report import methods
from genesift.report.commands import describe, mixture
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.curves import PANEL, whole_ticks
from genesift.report.plotting.heatmap import MAX_GENES, Groups, genes_by_class
from genesift.report.plotting.labels import key
from genesift.report.plotting.samples import pca, per_sample, ring
from genesift.report.plotting.sheet import BLUE, Sheet

_MAX_PCA_GENES = 500


@describe.register
def report(result: Discovery) -> Report:
    """The classes, how sure each call is, and how their number was chosen."""
    return Report(
        title="Class discovery",
        charts=list(_charts(result)),
        tables=[
            Table("classes", "Classes", result.classes),
            Table("samples", "Samples", result.samples),
            Table("models", "Models tried", result.models),
            Table("genes", "Genes used", result.genes),
        ],
        methods=_methods(result),
    )


def _charts(result: Discovery) -> Iterator[Chart]:
    names, trained = result.classes["class"].tolist(), len(result.train_values)
    classes = Groups.of(result.samples["class"], names)
    everyone = Groups.of([*result.train_labels, *result.samples["class"]], names)
    values = np.vstack([result.train_values, result.values])[:, :_MAX_PCA_GENES]
    is_new = np.concatenate([np.zeros(trained, bool), result.samples["new"] & (trained > 0)])
    looks: dict[str, Any] = {
        "hollow": ("Training sample", np.arange(len(values)) < trained),
        "ringed": ("In a new class", is_new),
    }
    yield Chart(
        "pca",
        "The samples by class",
        f"Principal components of {counted(values.shape[1], 'gene')} that the model used.",
        partial(pca, values=values, classes=everyone, **looks),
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
        ),
        partial(per_sample, measures=measures, classes=classes),
    )
    if len(result.models) > 1:
        caption = (
            "The Bayesian information criterion of the best fit of each size; lower is better."
        )
        yield Chart("bic", "The number of classes", caption, partial(_bic, result.models))
    yield Chart(
        "heatmap",
        f"The {counted(min(result.values.shape[1], MAX_GENES), 'gene')} that differ most",
        "The test samples by class, with each gene scaled to mean 0 and SD 1. The classes were "
        "fitted to these values, so some contrast appears even by chance.",
        partial(genes_by_class, values=result.values, classes=classes),
    )


def _bic(models: pd.DataFrame, sheet: Sheet) -> None:
    axes, chosen = sheet.panel(*PANEL), models[models["chosen"]]
    axes.plot(models["components"], models["bic"], "o-", color=BLUE)
    key(axes, {"Chosen": ring(axes, chosen["components"], chosen["bic"])})
    axes.set(xlabel="Number of classes", ylabel="BIC")
    whole_ticks(axes)


def _methods(result: Discovery) -> str:
    used, tried, trained = result.parameters, result.models["components"], result.train_labels
    known = methods.class_sizes(trained.value_counts().sort_index().to_dict())
    scores = methods.series(result.genes["chosen_by"].unique())
    return methods.paragraph(
        methods.preprocessing(used),
        f"A mixture of diagonal normals (DNC-MIX; {methods.ALEXANDRIDIS}) was fitted to "
        f"{counted(len(result.samples), 'unlabelled sample')}"
        + (f" together with a training set of {known}" if len(trained) else "")
        + f", on {counted(used['genes'], 'gene')} chosen by {scores}.",
        mixture.describe_em(used),
        f"BIC chose {used['components']} among {tried.min()} to {tried.max()} classes."
        if len(tried) > 1
        else f"The number of classes was fixed at {used['components']}.",
        f"Stability was measured in {counted(used['refits'], 'refit')} on part of the data."
        if used["refits"]
        else None,
    )
