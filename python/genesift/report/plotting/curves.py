"""Curves and histograms, chiefly of real scores beside those of chance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, StrMethodFormatter

from genesift.matrix import Floats
from genesift.report.plotting.labels import key
from genesift.report.plotting.sheet import BLUE, INK, PALE, Sheet

PANEL = (3.1, 2.2)


def rank_axis(axes: Axes, ranks: int) -> None:
    """A logarithmic x axis from rank 1."""
    axes.set(xscale="log", xlim=(0.9, max(ranks, 2) * 1.05), xlabel="Rank")
    steps = (1, 2, 5) if ranks < 100 else (1,)
    axes.xaxis.set(
        major_locator=FixedLocator([step * 10**power for power in range(8) for step in steps]),
        minor_locator=NullLocator(),
        major_formatter=StrMethodFormatter("{x:,.0f}"),
    )


def whole_ticks(axes: Axes) -> None:
    """Only whole numbers on the x axis."""
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def against_chance(
    sheet: Sheet,
    shuffled: tuple[str, Floats],
    real: tuple[str, Floats] | None,
    line: tuple[str, float],
    labels: Mapping[str, str],
) -> None:
    """Histograms of shuffled and real scores, each as shares of its own total, and a line."""
    known = {name: v[np.isfinite(v)] for name, v in filter(None, (shuffled, real))}
    bins = np.histogram_bin_edges(np.concatenate([*known.values(), [line[1]]]), 50 if real else 25)
    axes = sheet.panel(*PANEL)
    looks: list[dict[str, Any]] = [{"fill": True, "color": PALE}, {"color": BLUE, "lw": 1.2}]
    entries: dict[str, Any] = {
        name: axes.stairs(100 * np.histogram(values, bins)[0] / max(len(values), 1), bins, **look)
        for (name, values), look in zip(known.items(), looks, strict=False)
    }
    entries[line[0]] = axes.axvline(line[1], color=INK, linestyle="--", linewidth=0.9)
    axes.set(**labels)
    axes.locator_params(nbins=6)
    key(axes, entries)
