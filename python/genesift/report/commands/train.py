"""The report of `train`."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from genesift.classify.model import Model
from genesift.errors import counted
from genesift.report import methods
from genesift.report.commands import describe, validate
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.heatmap import MAX_GENES, Groups, centres, genes_by_class


@describe.register
def report(model: Model) -> Report:
    """The signature, and its validation if the model still has it."""
    held_out, used = model.validation, model.parameters
    chosen = [used["method"]], [used["classifier"]], [used["top"]]
    return Report(
        title="Classifier",
        charts=[_signature(model), *(validate.charts(held_out) if held_out else ())],
        tables=[
            Table("genes", "The signature", model.signature),
            *(validate.tables(held_out) if held_out else ()),
        ],
        methods=methods.paragraph(
            validate.cross_validation(used, *chosen),
            f"The final model, of {counted(len(model.genes), 'gene')}, was then fitted to all "
            "samples, and its confidence was calibrated on the held-out calls.",
        ),
    )


def _signature(model: Model) -> Chart:
    genes = model.genes[:MAX_GENES]
    names = pd.Index(model.names_of(genes))
    title = f"The model's {'first ' * (len(model.genes) > len(genes))}{counted(len(genes), 'gene')}"
    if model.values is None or model.labels is None:
        means = model.reference.means[:, : len(genes)]
        table = pd.DataFrame(means, pd.Index(model.classes), names)
        sds = np.asarray(model.reference.sds[: len(genes)])
        caption = "Each class's mean, in pooled SDs from the mean of the classes."
        return Chart("heatmap", title, caption, partial(centres, means=table, sds=sds))
    return Chart(
        "heatmap",
        title,
        "The training samples, with each gene scaled to mean 0 and SD 1. The genes were chosen on "
        "these samples: judge the model by its cross-validated error.",
        partial(
            genes_by_class,
            values=model.values.iloc[:, :MAX_GENES].set_axis(names, axis=1),
            classes=Groups.of(model.labels, model.classes),
        ),
    )
