"""The report of `fit_mixture`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import counted
from genesift.mixture.fit import MixtureFit
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.heatmap import Groups, centres
from genesift.report.plotting.samples import per_sample


@describe.register
def report(fit: MixtureFit) -> Report:
    """The components' means, and each sample's posterior."""
    numbers = range(len(fit.classes) + 1, len(fit.weights) + 1)
    names = [*fit.classes, *(f"Component {number}" for number in numbers)]
    means = pd.DataFrame(fit.means[:, fit.used], names, fit.genes[fit.used])
    sds = np.sqrt(fit.weights @ fit.sds[:, fit.used] ** 2)
    posteriors = pd.DataFrame({"Posterior": fit.posteriors.max(axis=1)}, fit.labels.index)
    components = Groups(names, np.asarray(fit.labels - 1, dtype=np.intp))
    return Report(
        title="Mixture",
        charts=[
            Chart(
                "heatmap",
                "The components' means",
                "The genes that differ most, in pooled SDs from the mean of the components.",
                partial(centres, means=means, sds=sds),
            ),
            Chart(
                "confidence",
                "Confidence of each call",
                "The posterior probability of each sample's likeliest component.",
                partial(per_sample, measures=posteriors, classes=components),
            ),
        ],
        tables=[Table("samples", "Samples", fit.tables()["samples"])],
        methods=methods.paragraph(
            f"A mixture of {counted(len(names), 'diagonal normal')} ({methods.ALEXANDRIDIS}) was "
            f"fitted to {counted(len(fit.labels), 'sample')} on {counted(len(fit.used), 'gene')}, "
            "with no transform.",
            describe_em(fit.parameters),
        ),
    )


def describe_em(used: Mapping[str, Any]) -> str:
    """The settings of the EM algorithm."""
    return (
        f"The EM algorithm ran {'with' if used['prior'] else 'without'} a prior on the variances "
        f"and weights, from up to {counted(used['starts'], 'start')}, for at most "
        f"{counted(used['max_iter'], 'iteration')} (tolerance {used['tol']:g} per sample)."
    )
