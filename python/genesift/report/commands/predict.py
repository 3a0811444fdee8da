"""The report of `predict`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genesift.classify.prediction import Predictions
from genesift.errors import counted
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.commands.validate import gene_choice
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.accuracy import MAX_CURVES, confusion, roc_line, roc_panels
from genesift.report.plotting.heatmap import MAX_GENES, Groups, Scale, genes_by_class
from genesift.report.plotting.samples import pca, per_sample
from genesift.report.plotting.sheet import INK, SMALL, Sheet, colour

_MAX_PCA_GENES = 500
_TITLES = {"metrics": "Accuracy on the labelled samples", "predictions": "Calls"}


@describe.register
def report(result: Predictions) -> Report:
    """Each call's confidence, and where the samples lie."""
    calls, model, tables = result.predictions, result.model, result.tables()
    classes = Groups.of(calls["class"], model.classes)
    looks: dict[str, Any] = {"hollow": ("Flagged", (calls["flag"] != "").to_numpy())}
    if "true_class" in calls:
        wrong = calls["true_class"].notna() & (calls["true_class"] != calls["class"])
        looks["ringed"] = ("Label differs", wrong.to_numpy())
    confidence = calls.set_index("sample")[["confidence"]].set_axis(["Confidence"], axis=1)

    # On the model's own scale, the colours of a sample do not depend on the others.
    means, sds = model.reference.means, model.reference.sds
    scaled = (result.values - means.mean(axis=0)) / np.where(sds > 0, sds, 1)
    shown = scaled.iloc[:, :MAX_GENES].set_axis(model.names_of(model.genes[:MAX_GENES]), axis=1)
    charts = [
        Chart(
            "confidence",
            "Confidence of each call",
            "The calibrated probability of the class called. A flagged call should not be trusted; "
            "the table gives the reason.",
            partial(per_sample, measures=confidence, classes=classes, **looks),
        ),
        *_accuracy_charts(result),
        Chart(
            "pca",
            "The samples by class called",
            "Principal components of the model's leading genes, each in its training SD.",
            partial(pca, values=scaled.to_numpy()[:, :_MAX_PCA_GENES], classes=classes, **looks),
        ),
        Chart(
            "heatmap",
            f"The model's top {counted(shown.shape[1], 'gene')}",
            "Values are in pooled SDs from the middle of the training classes. The bar shows the "
            "class called.",
            partial(genes_by_class, values=shown, classes=classes, scale=Scale("SDs", -4, 4)),
        ),
    ]
    return Report(
        title="Predictions",
        charts=[chart for chart in charts if chart.name != "pca" or len(calls) > 2],
        tables=[
            Table(name, title, tables[name]) for name, title in _TITLES.items() if name in tables
        ],
        methods=_methods(result),
    )


def _accuracy_charts(result: Predictions) -> list[Chart]:
    if result.metrics is None or result.confusion is None or result.roc is None:
        return []
    labelled = counted(int(result.confusion["calls"].sum()), "labelled sample")
    # Of two classes, the second says it all.
    shown = result.metrics.dropna(subset="auc").iloc[int(len(result.metrics) == 2) :]
    curves = Chart(
        "roc",
        "ROC curves",
        f"The {labelled}, ranked by their probabilities. The dot marks the calls made."
        + f" The first {MAX_CURVES} classes are shown." * (len(shown) > MAX_CURVES),
        partial(_roc, metrics=shown[:MAX_CURVES], corners=result.roc),
    )
    matrix = Chart(
        "confusion",
        "Confusion matrix",
        f"The calls of the {labelled}, flagged ones included.",
        partial(confusion, cells=result.confusion),
    )
    return [curves, matrix] if len(shown) else [matrix]


def _roc(sheet: Sheet, metrics: pd.DataFrame, corners: pd.DataFrame) -> None:
    panels = roc_panels(sheet, metrics["class"].tolist())
    for axes, row in zip(panels, metrics.to_dict("records"), strict=True):
        roc_line(axes, corners[corners["class"] == row["class"]], color=colour(0))
        axes.plot(1 - row["specificity"], row["sensitivity"], "o", color=INK, ms=3.5, clip_on=False)
        area = f"AUC {row['auc']:.2f}\n({row['auc_low']:.2f} to {row['auc_high']:.2f})"
        axes.text(0.98, 0.03, area, ha="right", va="bottom", size=SMALL)


def _methods(result: Predictions) -> str:
    used, error = result.parameters, result.model.held_out
    adapted, anchors = (
        int(np.sum(result.predictions.get(name, 0))) for name in ("adapted", "anchor")
    )
    classifier = methods.CLASSIFIERS.get(used["classifier"], used["classifier"])
    return methods.paragraph(
        f"Each of {counted(len(result.predictions), 'sample')} was called on its own by "
        f"{classifier}, on {counted(len(result.model.genes), 'gene')} chosen by "
        f"{gene_choice(used['method'])}.",
        f"The model was trained on {methods.class_sizes(used['classes'])}, where its "
        f"cross-validated error was {error['error']:.1%} (95% interval {error['error_low']:.1%} to "
        f"{error['error_high']:.1%}). Preprocessing repeated that of training.",
        methods.preprocessing(used),
        f"The mean or SD of {counted(adapted, 'sample')} lay outside the range of training. Each "
        "was standardised over its genes, and called by a rule that was trained likewise."
        if adapted
        else None,
        f"The mean shift of {counted(anchors, 'sample')} of known class was subtracted from all."
        if anchors
        else None,
        "A sample was taken as unlike any class if its distance to the nearest exceeded "
        f"{used['distance_limit']:.3g}.",
    )
