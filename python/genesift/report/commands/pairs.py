"""The report of `pairs`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from genesift.errors import counted
from genesift.matrix import Floats
from genesift.pairs.find import PairsResult
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Numbered, Report, Table
from genesift.report.plotting.curves import against_chance
from genesift.report.plotting.heatmap import Groups
from genesift.report.plotting.labels import key, label
from genesift.report.plotting.samples import by_class
from genesift.report.plotting.sheet import FONT_SIZE, GREY, Sheet

_LEADERS = 6


@describe.register
def report(result: PairsResult) -> Report:
    """The leading pairs, and the best against chance."""
    charts = [
        Chart(
            "pairs",
            "The leading pairs",
            "Each mark is a sample. Dashed lines are the cuts between states that gave the score, "
            "and p is family-wise. Genes with at most three values are jittered; a sample with a "
            "missing value is not drawn.",
            partial(_scatters, result, ranks=range(1, min(_LEADERS, len(result.pairs)) + 1)),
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
        caption = f"The whole scan was repeated on {counted(len(result.null), 'shuffle')}."
        charts.append(Chart("null", "The best pair against chance", caption, draw))
    one = Numbered(len(result.pairs), lambda sheet, rank: _scatters(result, sheet, [rank]))
    return Report(
        title="Gene pairs",
        charts=charts,
        tables=[Table("pairs", "Pairs", result.pairs)],
        methods=_methods(result),
        numbered={"pair": one},
    )


def _scatters(result: PairsResult, sheet: Sheet, ranks: Sequence[int]) -> None:
    side = 1.65 if len(ranks) > 1 else 2.6
    panels, classes = sheet.grid(len(ranks), (side, side), (0.65, 0.72)), Groups.of(result.labels)
    for axes, rank in zip(panels, ranks, strict=True):
        [pair] = result.pairs.iloc[[rank - 1]].to_dict("records")
        genes = pair["gene_a"], pair["gene_b"]
        x, y = (_spread(result.values[gene].to_numpy(), seed) for seed, gene in enumerate(genes))
        entries = by_class(axes, x, y, classes)
        for name, line in (("a", axes.axvline), ("b", axes.axhline)):
            for cut in (pair[f"{name}_lower"], pair[f"{name}_upper"]):
                if np.isfinite(cut):
                    line(cut, color=GREY, linestyle="--", linewidth=0.6, zorder=1)
        tested = f", p = {pair['p_value']:.2g}" if len(result.null) else ""
        axes.set_title(f"{rank}. Score {pair['score']:.1f}{tested}")
        axes.set_xlabel(label(genes[0], side + 0.2, FONT_SIZE))
        axes.set_ylabel(label(genes[1], side + 0.2, FONT_SIZE))
        axes.locator_params(nbins=4)
    key(panels[0], entries, width=side * min(len(ranks), 3), above=0.28)


def _spread(values: Floats, seed: int) -> Floats:
    """Genotypes would hide each other, so they get a fixed jitter that stays inside the cuts."""
    levels = np.unique(values[~np.isnan(values)])
    if not 1 < len(levels) <= 3:
        return values
    reach = np.diff(levels).min() / 4
    return np.asarray(values + np.random.default_rng(seed).uniform(-reach, reach, len(values)))


def _methods(result: PairsResult) -> str:
    used = result.parameters
    sizes = result.labels.value_counts().sort_index().to_dict()
    return methods.paragraph(
        methods.preprocessing(used),
        f"In {methods.class_sizes(sizes)}, all {counted(used['pairs_scanned'], 'pair')} of "
        f"{used['genes']:,} genes were scored. A pair's gain is Pearson's chi-square of the "
        "classes against its joint states, less that of each gene alone.",
        "Each gene was split at its median."
        if used["states"] == "median"
        else "The score is the larger of the gain with each gene split at its median, and the gain "
        f"with each cut into {methods.STATES[used['states']]}, minus {used['offset']:g}.",
        "Family-wise p-values compare a score with the best of each of "
        f"{counted(used['permutations'], 'permutation')} of the class labels."
        if used["permutations"]
        else "Significance was not tested.",
    )
