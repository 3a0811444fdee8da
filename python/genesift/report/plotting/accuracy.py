"""How well calls agree with the true classes: ROC curves and the confusion matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from genesift.report.plotting.heatmap import Scale, colour_key
from genesift.report.plotting.labels import label, name_axis
from genesift.report.plotting.sheet import GREY, INK, PALE, SMALL, Sheet

MAX_CURVES = 6
_MAX_WRITTEN = 12
"""The most classes whose confusion matrix has room for its counts."""


def roc_panels(sheet: Sheet, classes: Sequence[Any]) -> list[Axes]:
    """An empty panel for each class against the rest."""
    side = 2.4 if len(classes) == 1 else 1.5
    panels = sheet.grid(len(classes), (side, side), (0.5, 0.7))
    for axes, name in zip(panels, classes, strict=True):
        axes.plot([0, 1], [0, 1], color=PALE, linewidth=0.6)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set(title=f"{label(name, side - 0.75)} vs the rest", xlabel="False positive rate")
        if axes.get_position().x0 == 0:
            axes.set_ylabel("True positive rate")
    return panels


def roc_line(axes: Axes, corners: pd.DataFrame, **look: Any) -> Line2D:
    """One curve, from a result's `roc` table."""
    return axes.plot(corners["false_positive_rate"], corners["true_positive_rate"], **look)[0]


def confusion(sheet: Sheet, cells: pd.DataFrame) -> None:
    """A result's `confusion` table, shaded by the share of each true class."""
    names = cells["class"].unique().tolist()
    counts = cells["calls"].to_numpy().reshape(len(names), -1)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side, scale = np.clip(0.42 * len(names), 1.5, 4.4), Scale("% of true class", 0, 100, "Blues")
    axes = sheet.panel(side, side)
    axes.imshow(scale.paint(shares), aspect="auto", interpolation="nearest")
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.4)
    if len(names) <= _MAX_WRITTEN:
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 55 else INK
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=ink, size=SMALL)
    name_axis(axes, "left", names, widest=1.4)
    name_axis(axes, "bottom", cells["called"].unique().tolist(), widest=1.4)
    axes.set(xlabel="Class called", ylabel="True class")
    colour_key(sheet, scale, side + 0.15, 0, missing=False)
