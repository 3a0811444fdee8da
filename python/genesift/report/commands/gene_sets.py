"""The figures of gene sets and traits, which the reports of `select`, `qt` and `kmeans` share."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from genesift._options import Q_LEVEL
from genesift.annotation.clusters import AnnotatedClusters, best_of_each_cluster
from genesift.report.content import Chart, Table
from genesift.report.plotting.labels import LINE, dot, key, name_axis
from genesift.report.plotting.sheet import BLUE, INK, RED, Sheet

RANKING_METHOD = (
    "Gene sets were tested on the moderated statistics by CAMERA (Wu and Smyth 2012, Nucleic Acids "
    "Res 40:e133), with each set's correlation estimated from the residuals."
)

_MAX_BARS = 25
_MAX_TRAITS = 20
_SMALLEST_Q = 1e-300


def cluster_charts(result: AnnotatedClusters) -> Iterator[Chart]:
    """A figure for each kind of test, if any of its results is significant."""
    if result.gene_sets is not None and len(best := best_of_each_cluster(result.gene_sets)):
        best = best.head(_MAX_BARS)
        names = [f"{row.cluster}: {row.set}" for row in best.itertuples()]
        shares = [f"{row.genes} of {row.cluster_size}" for row in best.itertuples()]
        yield Chart(
            "gene_sets",
            "Each cluster's best gene set",
            f"Up to {_MAX_BARS} clusters that have a set at q ≤ {Q_LEVEL}. The numbers say how "
            "many of the cluster's annotated genes are in the set.",
            partial(_bars, best["q_value"], names, shares, [BLUE] * len(best)),
        )
    if result.traits is not None and len(best_of_each_cluster(result.traits)):
        yield Chart(
            "traits",
            "Clusters against the samples' traits",
            f"Up to {_MAX_BARS} clusters that follow a trait. A dot marks q ≤ {Q_LEVEL}, and its "
            "area shows the size of r.",
            partial(_traits, result.traits),
        )


def cluster_tables(result: AnnotatedClusters) -> Iterator[Table]:
    """The tests that were made."""
    if result.gene_sets is not None:
        yield Table("gene_sets", "Gene sets", result.gene_sets.drop(columns="members"))
    if result.traits is not None:
        yield Table("traits", "Traits", result.traits)


def cluster_methods(result: AnnotatedClusters) -> Iterator[str]:
    """The sentences that describe those tests."""
    if result.gene_sets is not None:
        yield (
            "Each cluster was tested for each gene set by the hypergeometric test, among the "
            "analysed genes that are in any set, with Benjamini–Hochberg q-values over all pairs."
        )
    if result.traits is not None:
        yield (
            "Clusters were tested against each trait of the samples by the F test (Fisher's exact "
            "test for clusters of samples and a factor), with Benjamini–Hochberg q-values."
        )


def with_best_sets(index: pd.DataFrame, result: AnnotatedClusters) -> pd.DataFrame:
    """The index of clusters, with each one's best gene set after its size."""
    if result.gene_sets is None:
        return index
    best = best_of_each_cluster(result.gene_sets).set_index("cluster")["set"]
    index = index.copy()
    index.insert(2, "gene_set", index["cluster"].map(best).fillna(""))
    return index


def ranking_charts(gene_sets: pd.DataFrame) -> Iterator[Chart]:
    """The leading sets of a ranking, if any is significant."""
    best = gene_sets[gene_sets["q_value"] <= Q_LEVEL].head(_MAX_BARS)
    if len(best):
        names = best["class"].astype(str) + ": " + best["set"] if "class" in best else best["set"]
        paints = [RED if direction == "up" else BLUE for direction in best["direction"]]
        sizes = [f"{row.genes:,}, {row.direction}" for row in best.itertuples()]
        yield Chart(
            "gene_sets",
            "Gene sets",
            f"Up to {_MAX_BARS} sets with q ≤ {Q_LEVEL}, each with its number of genes and the "
            "direction in which they change against the other genes.",
            partial(_bars, best["q_value"], names.tolist(), sizes, paints),
        )


def _bars(
    q_values: pd.Series, names: list[str], remarks: list[str], paints: list[str], sheet: Sheet
) -> None:
    axes = sheet.panel(2.4, 1.3 * LINE * len(names) + 0.1)
    lengths = -np.log10(np.maximum(q_values.to_numpy(), _SMALLEST_Q))
    bars = axes.barh(range(len(names)), lengths, height=0.7, color=paints)
    axes.bar_label(bars, remarks, padding=2, fontsize=6.5, color=INK)
    axes.set(xlabel="−log10 q", ylim=(len(names) - 0.4, -0.6), xlim=(0, 1.05 * lengths.max()))
    name_axis(axes, "left", names, widest=3.6)


def _traits(traits: pd.DataFrame, sheet: Sheet) -> None:
    shown = traits[traits["q_value"] <= Q_LEVEL]
    clusters = pd.Index(np.sort(shown["cluster"].unique()[:_MAX_BARS]))
    names = pd.Index(shown["trait"].unique()[:_MAX_TRAITS])
    shown = shown[shown["cluster"].isin(clusters) & shown["trait"].isin(names)]
    axes = sheet.panel(max(0.19 * len(clusters), 1.2), 0.19 * len(names) + 0.1)
    kinds = {
        "Rises with a number": ((shown["higher_in"] == "") & (shown["r"] > 0), RED),
        "Falls with a number": (shown["r"] < 0, BLUE),
        "Differs by level": (shown["higher_in"] != "", INK),
    }
    for kept, paint in kinds.values():
        x, y = clusters.get_indexer(shown["cluster"][kept]), names.get_indexer(shown["trait"][kept])
        axes.scatter(x, y, 130 * shown["r"][kept].abs(), paint, linewidths=0)
    axes.set(xlim=(-0.7, len(clusters) - 0.3), ylim=(len(names) - 0.3, -0.7), xlabel="Cluster")
    name_axis(axes, "left", names)
    name_axis(axes, "bottom", clusters)
    key(axes, {name: dot(paint) for name, (kept, paint) in kinds.items() if kept.any()}, width=4)
