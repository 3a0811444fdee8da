"""The report of `qt`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from genesift.errors import counted
from genesift.qt.clustering import Clusters
from genesift.qt.rows import measure_name
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.commands.clusters import cluster_report
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.curves import against_chance
from genesift.report.plotting.profiles import Profiles
from genesift.report.plotting.sheet import BLUE, INK, Sheet


@describe.register
def report(result: Clusters) -> Report:
    """The clusters, and the threshold against chance."""
    used, charts = result.parameters, []
    if result.thresholds is not None and len(result.thresholds) > 1:
        charts.append(
            Chart(
                "thresholds",
                "The clusters at other thresholds",
                f"Radius clusters of at least {used['min_size']} among "
                f"{counted(result.thresholds['genes'].iloc[0], 'gene')}, from the noise floor up. "
                "The dashed line is the threshold used.",
                partial(_thresholds, result.thresholds, result.threshold),
            )
        )
    if result.null is not None:
        draw = partial(
            against_chance,
            shuffled=("Shuffled", result.null.shuffled.ravel()),
            real=("Real", result.null.real),
            line=(f"Threshold ({result.threshold:g})", result.threshold),
            labels={"xlabel": f"Best {measure_name(used)}", "ylabel": f"Share of {result.of} (%)"},
        )
        caption = (
            f"Each {result.of[:-1]}'s best correlation with any other, in the real table and in "
            f"{counted(used['permutations'], 'shuffled one')}."
        )
        charts.append(Chart("null", "The threshold against chance", caption, draw))
    members = result.clusters.query("cluster > 0").rename(columns={"r": "score"})
    rule = (
        "every member reaches the threshold with the cluster's centre"
        if used["rule"] == "radius"
        else "every two members reach the threshold"
    )
    source = methods.HEYER if used["rule"] == "diameter" else f"after {methods.HEYER}"
    return cluster_report(
        result,
        "Quality threshold clusters",
        Profiles(result.matrix, result.of, members, turned=used["absolute"]),
        result.summary,
        "r",
        charts,
        [Table("clusters", "Members", result.clusters)],
        methods.paragraph(
            methods.preprocessing(used),
            f"Quality threshold clustering ({source}) "
            f"of {counted(len(result.labels), result.of[:-1])} repeatedly took out the largest "
            f"cluster in which {rule}, down to a size of {used['min_size']}.",
            describe_threshold(used, "genes' best correlations in", "shuffled table"),
        ),
    )


def _thresholds(trials: pd.DataFrame, chosen: float, sheet: Sheet) -> None:
    curves = {
        "Clusters": trials["clusters"],
        "Genes in a cluster (%)": 100 * trials["clustered"] / trials["genes"],
        "Lowest r within a cluster": trials["lowest_pair"],
    }
    for axes, (name, values) in zip(
        sheet.grid(3, (1.6, 1.4), (0.6, 0.5)), curves.items(), strict=True
    ):
        axes.plot(trials["threshold"], values, color=BLUE, marker="o", markersize=3)
        axes.axvline(chosen, color=INK, linestyle="--", linewidth=0.9)
        axes.set(xlabel="Threshold", ylabel=name)


def describe_threshold(used: Mapping[str, Any], scores: str, shuffle: str) -> str:
    """The similarity, the threshold and where it came from."""
    measure = {"pearson": "Pearson", "spearman": "Spearman", "jackknife": "jackknife Pearson"}
    rule = used["threshold_rule"]
    level = "highest" if rule == "butte" else "95th percentile"
    origin = f"above the {level} of the {scores} {counted(used['permutations'], shuffle)}"
    if rule == "auto" and "min_size" in used:
        origin = f", the lowest step {origin} at which a cluster's members all correlate positively"
    else:
        origin = "" if rule == "given" else f", just {origin}"
    return (
        f"Similarity was the {'absolute ' * used['absolute']}{measure[used['similarity']]} "
        f"correlation over at least {used['min_overlap']:,} shared values, and the threshold was "
        f"{used['threshold']:g}{origin}."
    )
