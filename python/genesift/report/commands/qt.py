"""The report of `qt`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from genesift.errors import counted
from genesift.qt.clustering import Clusters
from genesift.qt.rows import measure_name
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.commands.clusters import cluster_report
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.curves import against_chance
from genesift.report.plotting.profiles import Profiles


@describe.register
def report(result: Clusters) -> Report:
    """The clusters, and the threshold against chance."""
    used, charts = result.parameters, []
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


def describe_threshold(used: Mapping[str, Any], scores: str, shuffle: str) -> str:
    """The similarity, the threshold and where it came from."""
    measure = {"pearson": "Pearson", "spearman": "Spearman", "jackknife": "jackknife Pearson"}
    level = {"auto": "95th percentile", "butte": "highest"}.get(used["threshold_rule"])
    origin = f", just above the {level} of the {scores} {counted(used['permutations'], shuffle)}"
    return (
        f"Similarity was the {'absolute ' * used['absolute']}{measure[used['similarity']]} "
        f"correlation over at least {used['min_overlap']:,} shared values, and the threshold was "
        f"{used['threshold']:g}{origin if level else ''}."
    )
