"""What the reports of `qt` and `kmeans` share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from genesift.annotation import AnnotatedClusters
from genesift.errors import OptionError, counted
from genesift.report.commands import gene_sets
from genesift.report.content import Browser, Chart, Numbered, Report, Table
from genesift.report.page.browser import MAX_CLUSTERS, browser_data
from genesift.report.plotting import profiles as draw
from genesift.report.plotting.heatmap import Groups
from genesift.report.plotting.profiles import MAX_LINES, MAX_PANELS, MAX_ROWS, Profiles
from genesift.report.plotting.samples import pca
from genesift.report.plotting.sheet import COLOURS, Sheet
from genesift.report.plotting.values import most_variable

_PCA_GENES = 500


def cluster_report(
    result: AnnotatedClusters,
    title: str,
    profiles: Profiles,
    summary: pd.DataFrame,
    score: str,
    charts: Sequence[Chart],
    tables: Sequence[Table],
    methods: str,
) -> Report:
    """The clusters' figures and index, then the method's own. `score` names a member's score."""
    index = gene_sets.with_best_sets(summary[summary["size"] > 0], result)
    data = partial(browser_data, profiles, index["cluster"].head(MAX_CLUSTERS).tolist(), score)
    return Report(
        title=title,
        charts=[
            *(_charts(profiles) if len(index) else ()),
            *gene_sets.cluster_charts(result),
            *charts,
        ],
        tables=[*gene_sets.cluster_tables(result), *tables],
        methods=" ".join([methods, *gene_sets.cluster_methods(result)]),
        numbered={"cluster": Numbered(len(summary), partial(_one, profiles))},
        browser=Browser(index, profiles.nouns[0], data) if len(index) else None,
    )


def _charts(profiles: Profiles) -> list[Chart]:
    count = len(profiles.clusters)
    thinned = f"{MAX_ROWS} evenly spaced rows are drawn. " * (len(profiles.members) > MAX_ROWS)
    charts = [
        Chart(
            "profiles",
            "The clusters" if count <= MAX_PANELS else f"The {MAX_PANELS} largest clusters",
            f"Up to {MAX_LINES} members of each, and the mean of all. The axes leave out the most "
            f"extreme values. {profiles.explained()}",
            partial(draw.largest, profiles=profiles),
        ),
        Chart(
            "heatmap",
            "All clusters",
            f"Each cluster's most central members come first. {thinned}{profiles.explained()}",
            partial(draw.overview, profiles=profiles),
        ),
    ]
    if profiles.of == "samples" and len(profiles.matrix.samples) > 2:
        genes = counted(min(len(profiles.matrix.genes), _PCA_GENES), "most variable gene")
        caption = f"Principal components of the {genes}."
        charts.append(Chart("pca", "The samples by cluster", caption, partial(_pca, profiles)))
    return charts


def _pca(profiles: Profiles, sheet: Sheet) -> None:
    values = profiles.matrix.values
    shown = list(profiles.clusters)[: len(COLOURS)]
    names = [f"Cluster {number}" for number in shown]
    codes = np.full(len(values), len(shown))
    for code, number in enumerate(shown):
        codes[profiles.places[profiles.clusters[number]]] = code
    rest = "In no cluster" if len(shown) == len(profiles.clusters) else "The rest"
    groups = Groups(names, codes, rest)
    pca(sheet, values[:, most_variable(values, _PCA_GENES)], groups)


def _one(profiles: Profiles, sheet: Sheet, number: int) -> None:
    if number not in profiles.clusters:
        raise OptionError(f"Cluster {number} is empty.")
    size = counted(len(profiles.clusters[number]), profiles.nouns[0])
    draw.one(sheet, profiles, number, f"Cluster {number} ({size})")
