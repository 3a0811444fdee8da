"""The report of `neighbors`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from genesift.errors import counted
from genesift.qt.neighborhood import Neighbors
from genesift.qt.rows import measure_name
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.commands.qt import describe_threshold
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.curves import against_chance
from genesift.report.plotting.profiles import MAX_LINES, Profiles, one
from genesift.report.plotting.values import z_scores


@describe.register
def report(result: Neighbors) -> Report:
    """The neighbours' profiles, and the threshold against chance."""
    used = result.parameters
    if result.around is not None:
        target = f'"{result.around}"'
    elif used["positive"] is not None:
        target = f'a vector of +1 for "{used["positive"]}" and −1 for the other samples'
    else:
        target = "the given vector"
    return Report(
        title="Neighbours",
        charts=list(_charts(result)),
        tables=[Table("neighbors", "Neighbours", result.neighbors)],
        methods=methods.paragraph(
            methods.preprocessing(used),
            f"The {result.of} were searched for those that correlate "
            f"{'negatively ' * used['inverse']}with {target}.",
            describe_threshold(used, "best correlations with", "shuffled target"),
        ),
    )


def _charts(result: Neighbors) -> Iterator[Chart]:
    used = result.parameters
    if len(result.neighbors):
        members = result.neighbors.assign(cluster=1).rename(columns={"r": "score"})
        profiles = Profiles(result.matrix, result.of, members, turned=used["absolute"])
        target = None
        if result.of == "genes":
            target = z_scores(np.array([result.target.iloc[profiles.columns]]))[0]
        yield Chart(
            "profiles",
            "The neighbours",
            f"Above, up to {MAX_LINES} of them and the mean of all; below, the most similar "
            f"first. {profiles.explained()}",
            partial(one, profiles=profiles, number=1, title="", target=target),
        )
    if result.null is not None:
        measure = measure_name(used)
        yield Chart(
            "null",
            "The threshold against chance",
            f"Every {result.of[:-1]}'s correlation with the target, and the best that any reaches "
            f"with each of {counted(used['permutations'], 'shuffled target')}.",
            partial(
                against_chance,
                shuffled=("Best by chance", result.null.shuffled.ravel()),
                real=(f"All {result.of}", result.null.real),
                line=(f"Threshold ({result.threshold:g})", result.threshold),
                labels={
                    "xlabel": f"{measure[0].upper()}{measure[1:]}{', negated' * used['inverse']}",
                    "ylabel": "Share (%)",
                },
            ),
        )
