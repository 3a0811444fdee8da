"""The report of `pairs`."""

from __future__ import annotations

from functools import partial

import numpy as np

from genesift.errors import counted
from genesift.pairs.discretised import CutSet
from genesift.pairs.find import PairsResult
from genesift.preprocess.states import NO_CUT, Cuts
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Numbered, Report, Table
from genesift.report.plotting.curves import against_chance
from genesift.report.plotting.design import outcome_groups
from genesift.report.plotting.sets import MAX_SETS, caption, draw_sets
from genesift.report.plotting.sheet import Sheet

_LEADERS = 6


@describe.register
def report(result: PairsResult) -> Report:
    """The significant pairs, or else the leading ones, and the best against chance."""
    significant = len(result.significant)
    ranks = range(1, min(significant or _LEADERS, MAX_SETS, len(result.pairs)) + 1)
    charts = [
        Chart(
            "pairs",
            f"The {'significant' if significant else 'leading'} pairs",
            caption([_cut_set(result, 1)], ranks, significant),
            partial(_draw, result, ranks=ranks),
            is_shown=bool(significant) or not len(result.null),
        )
    ]
    if len(result.null):
        best = result.pairs["score"].iloc[0]
        draw = partial(
            against_chance,
            shuffled=("Shuffled labels", result.null["best_score"].to_numpy()),
            real=None,
            line=(f"Observed ({best:.1f})", best),
            labels={"xlabel": "Score of the best pair", "ylabel": "Share of permutations (%)"},
        )
        repeats = f"The whole scan was repeated on {counted(len(result.null), 'shuffle')}."
        charts.append(Chart("null", "The best pair against chance", repeats, draw))
    one = Numbered(
        len(result.pairs), lambda sheet, rank: _draw(result, sheet, range(rank, rank + 1))
    )
    return Report(
        title="Gene pairs",
        charts=charts,
        tables=[Table("pairs", "Pairs", result.pairs)],
        methods=_methods(result),
        numbered={"pair": one},
    )


def _draw(result: PairsResult, sheet: Sheet, ranks: range) -> None:
    sets = []
    for rank in ranks:
        pair = result.pairs.iloc[rank - 1]
        tested = f", p = {pair['p_value']:.2g}" if len(result.null) else ""
        sets.append((f"{rank}. Score {pair['score']:.1f}{tested}", _cut_set(result, rank)))
    draw_sets(sheet, sets, outcome_groups(result.design))


def _cut_set(result: PairsResult, rank: int) -> CutSet:
    [pair] = result.pairs.iloc[[rank - 1]].to_dict("records")
    cuts = [[pair[f"{side}_{name}"] for side in "ab"] for name in ("lower", "upper")]
    lower, upper = np.nan_to_num(cuts, nan=NO_CUT)
    genes = [pair["gene_a"], pair["gene_b"]]
    values = result.values[genes].set_axis(result.names_of(genes), axis=1)
    return CutSet(values, Cuts(lower, upper, lower, pair["states"]))


def _methods(result: PairsResult) -> str:
    used, design = result.parameters, result.design
    states = methods.STATES[used["states"]]
    return methods.paragraph(
        methods.preprocessing(used),
        methods.design(design),
        f"The outcome was cut into {len(design.classes.names)} classes." * design.is_ordered,
        f"All {counted(used['pairs_scanned'], 'pair')} of {used['genes']:,} genes were scored. A "
        "pair's gain is the likelihood-ratio statistic G² of the classes against its joint states, "
        "less that of each gene alone.",
        f"Each gene was cut into {states}."
        if used["states"] in ("median", "given")
        else "The score is the larger of the gain with each gene split at its median, and the gain "
        f"with each cut into {states}, minus {used['offset']:g}.",
        "Family-wise p-values compare a score with the best of each of "
        f"{counted(used['permutations'], 'permutation')} of the labels, and beyond the highest of "
        "those, with an extreme-value tail fitted to them."
        if used["permutations"]
        else "Significance was not tested.",
    )
