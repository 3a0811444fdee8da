"""The figures of `select` that set the scores beside chance, or beside another test."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from genesift._options import Q_LEVEL
from genesift.errors import counted
from genesift.report.commands.select_genes import is_found, is_tested
from genesift.report.content import Chart
from genesift.report.plotting import network
from genesift.report.plotting.curves import PANEL, rank_axis
from genesift.report.plotting.labels import callouts, key, label
from genesift.report.plotting.samples import dots
from genesift.report.plotting.sheet import BLUE, GREY, INK, PALE, RED, Sheet
from genesift.selection import SELECTORS
from genesift.selection.result import TOP_GENES_KEPT, Selection

_MAX_CLASSES = 9
_MAX_NAMED = 10
_SAM_FDR = 0.1
_BINS = 20


def charts(result: Selection) -> Iterator[Chart]:
    """Those that suit the method."""
    yield _null_chart(result)
    if result.parameters["method"] == "gpas":
        yield _versus_t_chart(result)
    if len(result.modules):
        pairs = result.modules.assign(
            **{end: result.names_of(result.modules[end]) for end in ("gene_a", "gene_b")}
        )
        arc = ", and is wider the more often a draw with both returned both"
        if "support" not in pairs:
            pairs, arc = pairs.assign(support=0.7), " of a significant pair or triple"
        yield Chart(
            "modules",
            "Genes that act together",
            f"An arc joins two genes{arc}. Only coloured arcs are significant (family-wise p ≤ "
            "0.05) and form modules.",
            partial(network.arcs, pairs=pairs),
            is_shown=bool(pairs["module"].any()),
        )
    if "sam_delta" in result.details:
        yield Chart(
            "sam",
            "SAM plot",
            "Each gene's d against its expected value under shuffled labels. The dashed lines are "
            f"at the smallest Δ, if any, whose median false discovery rate is at most {_SAM_FDR}.",
            partial(_sam, result),
        )
    if len(result.details.get("neighbourhood", ())):
        yield Chart(
            "neighbourhood",
            "Neighbourhood analysis",
            "The signal-to-noise of each class's best markers, beside the levels that 1%, 5% and "
            "50% of shuffled labels reach."
            + f" The first {_MAX_CLASSES} classes are shown."
            * (result.labels.nunique() > _MAX_CLASSES),
            partial(_neighbourhood, result.details["neighbourhood"]),
        )


def _null_chart(result: Selection) -> Chart:
    if is_tested(result) and "null" not in result.details:
        return Chart(
            "null",
            "The p-values against chance",
            "Chance alone gives a flat histogram, and real differences a peak near 0. A hump or a "
            "rise towards 1 suggests a batch or a pairing that the model lacks.",
            partial(_p_values, result.genes["p_value"].dropna()),
        )
    shuffles = result.parameters.get("permutations")
    return Chart(
        "null",
        "Scores against chance" if shuffles else "Scores by rank",
        f"Each rank's score, beside that of the same rank in {counted(shuffles, 'shuffle')} of the "
        "labels. Scores above the grey band are higher than chance gives."
        if shuffles
        else "No permutations were made, so it is not known what chance would give.",
        partial(_null, result),
    )


def _p_values(p_values: pd.Series, sheet: Sheet) -> None:
    axes = sheet.panel(*PANEL)
    axes.stairs(*np.histogram(p_values, _BINS, (0, 1)), fill=True, color=BLUE)
    flat = axes.axhline(len(p_values) / _BINS, color=INK, linestyle="--", linewidth=0.9)
    axes.set(xlabel="p-value", ylabel="Genes", xlim=(0, 1))
    axes.locator_params(nbins=5)
    key(axes, {"If no gene differed": flat})


def _score_name(result: Selection) -> str:
    name = result.parameters["statistic"].partition(" of each")[0]
    return str(name[0].upper() + name[1:]) + ", absolute" * bool((result.genes["score"] < 0).any())


def _null(result: Selection, sheet: Sheet) -> None:
    axes, null = sheet.panel(*PANEL), result.details.get("null")
    if null is None or not is_tested(result):
        scores = result.genes["score"]
        scores = scores if SELECTORS[result.parameters["method"]].is_search else scores.abs()
        observed, chance = scores.sort_values(ascending=False).to_numpy()[:1000], {}
    else:
        observed, ranks = null["observed"].to_numpy(), null["rank"]
        band = axes.fill_between(ranks, null["median"], null["upper"], color=PALE, linewidth=0)
        median = axes.plot(ranks, null["median"], color=GREY, linewidth=0.9)[0]
        chance = {"Shuffled: median": median, "Up to 95th percentile": band}
    line = axes.plot(np.arange(len(observed)) + 1, observed, color=BLUE, marker="o", markevery=[0])
    rank_axis(axes, len(observed))
    axes.set_ylabel(_score_name(result))
    key(axes, {"Observed": line[0], **chance})


def _versus_t_chart(result: Selection) -> Chart:
    genes, strength = result.genes, result.t_scores.abs().to_numpy()
    if is_tested(result):
        found, rule = is_found(result), f"has q ≤ {Q_LEVEL} or is in a module"
    else:
        leaders = min(TOP_GENES_KEPT, max(len(genes) // 10, 1))
        found, rule = np.arange(len(genes)) < leaders, f"is among its top {leaders}"
    depth = max(int(found.sum()), min(TOP_GENES_KEPT, len(genes) // 10))
    by_t = np.zeros(len(genes), bool)
    by_t[np.argsort(-strength, kind="stable")[:depth]] = True
    test = "F" if result.labels.nunique() > 2 and not result.design.is_ordered else "t"

    def draw(sheet: Sheet) -> None:
        axes, score = sheet.panel(2.9, 2.6), genes["score"].to_numpy()
        # A gene with no spread inside the classes has a token t, far beyond all the others.
        ordinary = strength[strength < 1e6]
        height = np.minimum(strength, 1.1 * ordinary.max(initial=1))
        kinds = {
            "Neither": (~found & ~by_t, PALE, "o", 2),
            f"{test}-test only": (~found & by_t, GREY, "s", 2.6),
            "Both": (found & by_t, BLUE, "o", 3.4),
            "GPAS only": (found & ~by_t, RED, "D", 3.4),
        }
        entries = {
            f"{name} ({kept.sum():,})": dots(axes, score[kept], height[kept], paint, shape, size)
            for name, (kept, paint, shape, size) in kinds.items()
        }
        axes.set(xlabel="GPAS return rate", ylabel=f"One-gene {test}{', absolute' * (test == 't')}")
        key(axes, list(entries.items())[::-1])
        only = np.flatnonzero(found & ~by_t)
        named = only[np.argsort(strength[only], kind="stable")[:_MAX_NAMED]]
        callouts(axes, score[named], height[named], result.names_of(genes["gene"].iloc[named]))

    caption = (
        f"A gene counts for GPAS if it {rule}, and for the {test}-test if it is among that test's "
        f"top {depth:,}, whatever its p-value. Of the genes that only GPAS lists, those with the "
        f"weakest {test} are named."
    )
    return Chart("versus_t", f"GPAS against the {test}-test", caption, draw, bool(found.any()))


def _sam(result: Selection, sheet: Sheet) -> None:
    axes = sheet.panel(2.9, 2.6)
    d, expected = result.genes["score"], result.genes["expected"]
    ends = np.array([expected.min(), expected.max()])
    axes.plot(ends, ends, color=INK, linewidth=0.6)
    safe = result.details["sam_delta"].query(f"fdr <= {_SAM_FDR}").head(1)
    called, entries = pd.Series(False, d.index), {}
    for row in safe.to_dict("records"):
        for shift in (row["delta"], -row["delta"]):
            line = axes.plot(ends, ends + shift, "--", color=INK, linewidth=0.6)[0]
        for side, paint in ((d >= row["cut_upper"], RED), (d <= row["cut_lower"], BLUE)):
            if side.any():
                name = f"Called, d {'>' if paint == RED else '<'} 0 ({side.sum():,})"
                entries[name] = dots(axes, expected[side], d[side], paint)
            called |= side
        entries[f"Δ = {row['delta']:.2g}, FDR {row['fdr']:.1%}"] = line
    rest = dots(axes, expected[~called], d[~called], GREY)
    axes.set(xlabel="Expected d", ylabel="Observed d")
    key(axes, {"Not called": rest, **entries})


def _neighbourhood(table: pd.DataFrame, sheet: Sheet) -> None:
    classes = list(table.groupby("class", sort=False))[:_MAX_CLASSES]
    panels = sheet.grid(len(classes), (1.8, 1.5), (0.55, 0.7))
    looks = {
        "observed": ("Observed", BLUE, "-"),
        "level_1": ("1% level", INK, ":"),
        "level_5": ("5% level", INK, "--"),
        "level_50": ("50% level", GREY, "-"),
    }
    for axes, (name, rows) in zip(panels, classes, strict=True):
        entries = {
            wording: axes.plot(rows["rank"], rows[column], dashes, color=paint, linewidth=1)[0]
            for column, (wording, paint, dashes) in looks.items()
        }
        rank_axis(axes, len(rows))
        axes.set_title(f"High in {label(name, 1.3)}")
        axes.locator_params("y", nbins=5)
        if axes.get_position().x0 == 0:
            axes.set_ylabel("Signal-to-noise")
    key(panels[0], entries, width=4, above=0.28)
