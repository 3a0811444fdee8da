"""The report of `inspect`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from genesift.errors import counted, listed
from genesift.inspection import Inspection
from genesift.matrix import Floats
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.heatmap import Groups, width_for
from genesift.report.plotting.labels import key
from genesift.report.plotting.samples import DENSE, name_samples, pca, per_sample
from genesift.report.plotting.sheet import INK, PALE, Sheet
from genesift.report.plotting.values import evenly, most_variable

_MAX_CELLS = 2_000_000
_PCA_GENES = 500


@describe.register
def report(result: Inspection) -> Report:
    """How alike the samples are."""
    return Report(
        title="Table inspection",
        charts=list(_charts(result)),
        tables=[
            Table("findings", "To check", _findings(result)),
            Table("samples", "Samples", result.sample_table),
        ],
        methods=methods.paragraph(
            f"The table ({result.format}) holds {counted(result.genes, 'gene')} and "
            f"{counted(result.samples, 'sample')}, and its scale was judged to be {result.scale}.",
            f"Set aside as not data: {'; '.join(result.set_aside)}." if result.set_aside else None,
            methods.preprocessing(result.parameters),
        ),
    )


def _findings(result: Inspection) -> pd.DataFrame:
    names = {
        "Outlying samples": list(result.outliers),
        "Samples with no class": result.unlabelled,
        "Repeated gene ids": result.repeated_ids,
        "Gene ids that look like dates": result.date_like_ids,
    }
    rows = [(topic, len(found), listed(found, 12)) for topic, found in names.items() if found]
    return pd.DataFrame(rows, columns=["finding", "count", "ids"])


def _charts(result: Inspection) -> Iterator[Chart]:
    samples = result.sample_table
    classes = Groups.of(samples.get("class", ["Samples"] * len(samples)))
    outlying = ("Outlying", (samples["outlier"].fillna("") != "").to_numpy())
    genes = evenly(result.table.shape[1], max(_MAX_CELLS // len(samples), 50))
    values = result.table.to_numpy()[:, genes]
    is_raw = result.scale != "log" and result.parameters.get("transform", "none") == "none"
    if is_raw:
        values = np.log2(np.maximum(values, 0) + 1)
    unit = "log2(value + 1)" if is_raw else "Value"
    some = f" of {len(genes):,} evenly spaced genes" * (len(genes) < result.table.shape[1])
    yield Chart(
        "distributions",
        "The values of each sample",
        "The median (black), the quartiles (coloured) and the 5th to 95th percentile (grey)"
        f"{some}. The samples are in the table's order, where a change of batch shows as a step.",
        partial(_distributions, values, result.table.index, classes, unit),
    )
    if samples["correlation"].notna().any():
        measures = pd.DataFrame({"Rank correlation": samples["correlation"].to_numpy()})
        if result.missing:
            measures["Missing cells (%)"] = 100 * samples["missing"].to_numpy() / result.genes
        measures.index = result.table.index
        yield Chart(
            "correlation",
            "Likeness to the other samples",
            "Each sample's rank correlation with the median sample"
            + (", and its share of missing cells." if result.missing else "."),
            partial(per_sample, measures=measures, classes=classes, shares=False, ringed=outlying),
        )
    if len(samples) > 2:
        varied = values[:, most_variable(values, _PCA_GENES)]
        yield Chart(
            "pca",
            "The samples' principal components",
            f"From the {counted(varied.shape[1], 'most variable gene')}{some}"
            f"{', as log2(value + 1)' * is_raw}.",
            partial(pca, values=varied, classes=classes, ringed=outlying),
        )


def _distributions(
    values: Floats, samples: pd.Index, classes: Groups, unit: str, sheet: Sheet
) -> None:
    # Sorting puts NaN last, and is many times as fast as `nanquantile`.
    last = np.maximum((~np.isnan(values)).sum(axis=1) - 1, 0)
    ranks = np.rint(np.outer(last, [0.05, 0.25, 0.5, 0.75, 0.95])).astype(np.intp)
    low, lower, median, upper, high = np.take_along_axis(np.sort(values), ranks, axis=1).T
    width, places = width_for(len(samples)), np.arange(len(samples))
    axes = sheet.panel(width, 2)
    thick = float(np.clip(40 * width / len(samples), 0.3, 5))
    is_dense = len(samples) > DENSE
    axes.vlines(places, low, high, PALE, linewidth=min(thick, 0.8), rasterized=is_dense)
    paints = [classes.colour(code) for code in classes.codes]
    axes.vlines(places, lower, upper, paints, linewidth=thick, rasterized=is_dense)
    axes.plot(places, median, "_", color=INK, markersize=thick, mew=0.9, rasterized=is_dense)
    entries = classes.patches()
    axes.set_ylabel(unit)
    name_samples(axes, samples)
    if len(entries) > 1:
        key(axes, entries)
