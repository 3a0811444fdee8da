"""The report of `kmeans`."""

from __future__ import annotations

from functools import partial

from genesift.errors import counted
from genesift.kmeans.result import KMeansResult
from genesift.matrix import Floats
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.commands.clusters import cluster_report
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.curves import PANEL, whole_ticks
from genesift.report.plotting.profiles import Profiles
from genesift.report.plotting.sheet import BLUE, Sheet


@describe.register
def report(result: KMeansResult) -> Report:
    """The clusters, and how the distortion fell."""
    used, listing = result.parameters, result.clusters
    members = result.members.query("cluster > 0").rename(columns={"distance": "score"})
    start = "the given centroids"
    if used["start"] != "given":
        start = f"the best of {counted(used['starts'], 'k-means++ start')} ({methods.ARTHUR})"
    distortion = Chart(
        "distortion",
        "Distortion per iteration",
        "The mean squared distance to the nearest centroid. Iteration 0 is the start.",
        partial(_distortion, result.distortions),
    )
    return cluster_report(
        result,
        "k-means clusters",
        Profiles(result.matrix, result.of, members, by_correlation=False),
        result.summary,
        "distance",
        [distortion],
        [Table("clusters", "Members", listing)],
        methods.paragraph(
            methods.preprocessing(used),
            f"Lloyd's algorithm ({methods.LLOYD}) put {counted(len(members), result.of[:-1])} into "
            f"{counted(used['k'], 'cluster')} by Euclidean distance, from {start}.",
            f"It {'converged in' if result.converged else 'was stopped after'} "
            f"{counted(result.iterations, 'iteration')}"
            + (f" (tolerance {used['tol']:g})." if used["tol"] else "."),
        ),
    )


def _distortion(distortions: Floats, sheet: Sheet) -> None:
    axes = sheet.panel(*PANEL)
    axes.plot(distortions, color=BLUE, marker="o" if len(distortions) <= 40 else "", markersize=3)
    axes.set(xlabel="Iteration", ylabel="Distortion")
    whole_ticks(axes)
