"""Pairs and triples of genes. A triple has a panel for each state of its last gene."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from genesift.matrix import Floats
from genesift.pairs.discretised import CutSet
from genesift.preprocess.states import NO_CUT
from genesift.report.plotting.heatmap import Groups
from genesift.report.plotting.labels import dot, inches, key, label
from genesift.report.plotting.samples import Mask, by_class
from genesift.report.plotting.sheet import FONT_SIZE, GREY, PALE, SMALL, Sheet, marker

MAX_SETS = 12
ACROSS = 3
_MAX_COUNTED_CLASSES = 5
_BAR_HEIGHT = 0.68


class _Panel(NamedTuple):
    title: str
    found: CutSet
    samples: Mask
    place: int


def caption(sets: Sequence[CutSet], ranks: range, significant: int) -> str:
    """How to read the figure of sets like these, with these ranks."""
    marks = (
        "Each cell counts the samples of each class. A bar's height is its count as a share of "
        "its class, and the tallest fills the cell."
        if _is_counted(sets[0])
        else "Each mark is a sample, and the dashed lines are the cuts that gave the score."
    )
    has_triple = any(found.values.shape[1] > 2 for found in sets)
    facets = " A triple has a panel for each state of its last gene." * has_triple
    some = f" Of {significant:,} significant, the first {len(ranks)} are shown."
    return (
        f"{marks}{facets} The p-values are family-wise, and a sample that lacks a value is left "
        f"out.{some * (significant > len(ranks))}"
    )


def draw_sets(sheet: Sheet, sets: Sequence[tuple[str, CutSet]], classes: Groups) -> None:
    """Each set under its title."""
    panels: list[_Panel] = []
    for title, found in sets:
        facets = _facets(found)
        place = panels[-1].place + 1 if panels else 0
        if place % ACROSS + len(facets) > ACROSS:
            place += -place % ACROSS
        for at, (subtitle, samples) in enumerate(facets):
            heading = "\n".join(filter(None, ["" if at else title, subtitle]))
            panels.append(_Panel(heading, found, samples, place + at))
    side = 1.65 if len(panels) > 1 else 2.6
    for title, found, samples, place in panels:
        row, column = divmod(place, ACROSS)
        axes = sheet.panel(side, side, column * (side + 0.65), row * (side + 0.85))
        (_counts if _is_counted(found) else _scatter)(axes, found, samples, classes)
        axes.set_title(title)
        across, up = (label(gene, side + 0.2, FONT_SIZE) for gene in found.values.columns[:2])
        axes.set(xlabel=across, ylabel=up)
    first, width = sheet.axes[0], side * min(len(panels), ACROSS)
    marks = [
        (classes.name(code), dot(classes.colour(code), marker(code)))
        for code in np.unique(classes.codes).tolist()
    ]
    entries = classes.patches() if _is_counted(sets[0][1]) else marks
    lines = max(panel.title.count("\n") for panel in panels if panel.place < ACROSS)
    key(first, entries, width=width, above=0.28 + 0.14 * lines)


def _is_counted(found: CutSet) -> bool:
    """Marks for genotypes would lie on top of each other."""
    return found.cuts.scheme == "given"


def _facets(found: CutSet) -> list[tuple[str, Mask]]:
    values = found.values.to_numpy()
    is_whole = ~np.isnan(values).any(axis=1)
    if values.shape[1] == 2:
        return [("", is_whole)]
    gene, states = label(found.values.columns[2], 1.2), found.cuts.apply(values)[2]
    present = np.unique(states[is_whole]).tolist()
    facets = []
    for at, state in enumerate(present):
        samples = is_whole & (states == state)
        level = "low" if at == 0 else "high" if at == len(present) - 1 else "middle"
        name = f"= {values[samples, 2][0]:g}" if _is_counted(found) else level
        facets.append((f"{gene} {name}", samples))
    return facets or [("", is_whole)]


def _scatter(axes: Axes, found: CutSet, samples: Mask, classes: Groups) -> None:
    values = found.values.to_numpy()[:, :2]
    # The panels of a triple have the same limits.
    axes.update_datalim(values[~np.isnan(values).any(axis=1)])
    x, y = values[samples].T
    by_class(axes, x, y, classes.take(np.flatnonzero(samples)))
    for gene, line in enumerate((axes.axvline, axes.axhline)):
        for cut in (found.cuts.lower[gene], found.cuts.upper[gene]):
            if cut < NO_CUT:
                line(cut, color=GREY, linestyle="--", linewidth=0.6, zorder=1)
    axes.locator_params(nbins=4)


def _counts(axes: Axes, found: CutSet, samples: Mask, classes: Groups) -> None:
    columns: list[Floats] = list(found.values.to_numpy().T[:2])
    levels = [np.unique(column[~np.isnan(column)]) for column in columns]
    cells = [np.searchsorted(own, it[samples]) for own, it in zip(levels, columns, strict=True)]
    sizes = np.bincount(classes.codes)
    counts = np.zeros((*map(len, levels), len(sizes)), dtype=np.int64)
    np.add.at(counts, (*cells, classes.codes[samples]), 1)
    shares = counts / np.maximum(sizes, 1)
    heights = _BAR_HEIGHT * shares / np.maximum(shares.max(axis=2, keepdims=True), 1e-12)
    width, bars, colours = 0.86 / len(sizes), [], []
    for x, y, code in product(*map(range, counts.shape)):
        left, bottom = x - 0.43 + code * width, y - 0.45
        right, top = left + 0.9 * width, bottom + heights[x, y, code]
        bars.append([(left, bottom), (right, bottom), (right, top), (left, top)])
        colours.append(classes.colour(code))
        if counts[x, y].any() and len(sizes) <= _MAX_COUNTED_CLASSES:
            size = min(SMALL, 12 * inches(axes)[0] / len(sizes))
            text = str(counts[x, y, code])
            axes.text((left + right) / 2, top, text, size=size, ha="center", va="bottom")
    axes.add_collection(PolyCollection(bars, facecolors=colours, linewidths=0))
    for axis, own, line in zip(
        (axes.xaxis, axes.yaxis), levels, (axes.axvline, axes.axhline), strict=True
    ):
        axis.set_ticks(range(len(own)), [f"{level:g}" for level in own])
        for border in range(len(own) + 1):
            line(border - 0.5, color=PALE, linewidth=0.6, clip_on=False)
    axes.set(xlim=(-0.5, len(levels[0]) - 0.5), ylim=(-0.5, len(levels[1]) - 0.5), frame_on=False)
    axes.tick_params(length=0)
