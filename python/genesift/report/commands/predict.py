"""The report of `predict`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from genesift.classify.prediction import Predictions
from genesift.errors import counted
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.heatmap import MAX_GENES, Groups, Scale, genes_by_class
from genesift.report.plotting.samples import pca, per_sample
from genesift.selection import SELECTORS

_MAX_PCA_GENES = 500


@describe.register
def report(result: Predictions) -> Report:
    """Each call's confidence, and where the samples lie."""
    calls, model = result.predictions, result.model
    classes = Groups.of(calls["class"], model.classes)
    looks: dict[str, Any] = {"hollow": ("Flagged", (calls["flag"] != "").to_numpy())}
    if "true_class" in calls:
        wrong = calls["true_class"].notna() & (calls["true_class"] != calls["class"])
        looks["ringed"] = ("Label differs", wrong.to_numpy())
    confidence = calls.set_index("sample")[["confidence"]].set_axis(["Confidence"], axis=1)

    # On the model's own scale, the colours of a sample do not depend on the others.
    means, sds = model.reference.means, model.reference.sds
    scaled = (result.values - means.mean(axis=0)) / np.where(sds > 0, sds, 1)
    shown = scaled.iloc[:, :MAX_GENES]
    charts = [
        Chart(
            "confidence",
            "Confidence of each call",
            "The calibrated probability of the class called. A flagged call should not be trusted; "
            "the table gives the reason.",
            partial(per_sample, measures=confidence, classes=classes, **looks),
        ),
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
        tables=[Table("predictions", "Calls", calls)],
        methods=_methods(result),
    )


def _methods(result: Predictions) -> str:
    used, error = result.parameters, result.model.held_out
    classifier = methods.CLASSIFIERS.get(used["classifier"], used["classifier"])
    return methods.paragraph(
        f"Each of {counted(len(result.predictions), 'sample')} was called on its own by "
        f"{classifier}, on {counted(len(result.model.genes), 'gene')} chosen by "
        f"{SELECTORS[used['method']].description}.",
        f"The model was trained on {methods.class_sizes(used['classes'])}, where its "
        f"cross-validated error was {error['error']:.1%} (95% interval {error['error_low']:.1%} to "
        f"{error['error_high']:.1%}). Preprocessing repeated that of training.",
        methods.preprocessing(used),
        "A sample was flagged as unlike any class if its distance to the nearest exceeded "
        f"{used['distance_limit']:.3g}.",
    )
