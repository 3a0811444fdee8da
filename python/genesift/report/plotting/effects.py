"""How genes follow an outcome: a volcano plot, markers, survival curves and scatter plots."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from genesift.matrix import Continuous, Floats, Survival
from genesift.report.plotting.labels import LINE, dot, key, label, name_axis, name_points, width_of
from genesift.report.plotting.samples import dots
from genesift.report.plotting.sheet import BLUE, GREY, INK, RED, Sheet

MAX_NAMED = 10
_PIXELS = 300
_SMALL_PANEL, _GAP = (1.6, 1.35), (0.5, 0.7)


def volcano(
    sheet: Sheet,
    change: Floats,
    p_values: Floats,
    kinds: Mapping[str, tuple[NDArray[np.bool_], str, str]],
    names: Mapping[int, Any],
    axis: str,
) -> None:
    """Each gene's p-value against its effect.

    `kinds` gives the genes, colour and marker of each entry of the key, and `names` the names to
    write, by position.
    """
    axes = sheet.panel(3.6, 3.0)
    height = -np.log10(np.maximum(p_values, np.finfo(float).tiny))
    # Most genes lie on top of others, and drawing them all would take longer than the test did.
    spots = _steps(change) + 1j * _steps(height)
    entries = {}
    for name, (own, paint, shape) in kinds.items():
        if own.any():
            drawn = np.flatnonzero(own)[np.unique(spots[own], return_index=True)[1]]
            dots(axes, change[drawn], height[drawn], paint, shape)
            entries[f"{name} ({own.sum():,})"] = dot(paint, shape)
    axes.axvline(0, color=GREY, linewidth=0.4, zorder=0)
    axes.set(xlabel=label(axis, 4), ylabel="−log10 p-value")
    axes.margins(0.08, 0.1)
    axes.set_ylim(bottom=0)
    axes.locator_params(nbins=6)
    key(axes, entries)
    name_points(axes, change, height, names)


def _steps(values: Floats) -> Floats:
    """The values in units of about a pixel."""
    reach = np.abs(values[np.isfinite(values)]).max(initial=0)
    return np.nan_to_num(np.rint(values * _PIXELS / (reach or 1)), posinf=0, neginf=0)


def marker_bars(sheet: Sheet, panels: Mapping[str, tuple[pd.Series, str]]) -> None:
    """For each title, the log2 fold changes by gene, in the given colour."""
    rows = max(len(changes) for changes, _ in panels.values())
    names = [label(name, 1.2) for changes, _ in panels.values() for name in changes.index]
    size, gap = (1.2, 1.15 * LINE * rows), (max(map(width_of, names)) + 0.35, 0.65)
    reach = 1.05 * max(changes.max() for changes, _ in panels.values())
    grid = sheet.grid(len(panels), size, gap)
    for axes, (title, (changes, paint)) in zip(grid, panels.items(), strict=True):
        axes.hlines(range(len(changes)), 0, changes, paint, linewidth=6)
        axes.set(xlim=(0, reach), ylim=(rows - 0.4, -0.6), title=label(title, 1.7))
        axes.set_xlabel("log2 fold change")
        axes.locator_params("x", nbins=4)
        name_axis(axes, "left", changes.index, widest=1.2)


def survival_curve(outcome: Survival) -> tuple[Floats, Floats]:
    """Kaplan and Meier's estimate: each distinct time, and the share without an event after it."""
    times, hazards = outcome.hazards()
    return times, np.cumprod(1 - hazards, dtype=float)


def kaplan_meier(sheet: Sheet, values: pd.DataFrame, outcome: Survival) -> None:
    """A panel for each column of samples × genes, with the samples split at its median."""
    panels = _gene_panels(sheet, values, outcome.name)
    for axes, gene in zip(panels, values.to_numpy(dtype=float).T, strict=True):
        median = np.nanmedian(gene)
        is_high = gene > median if (gene > median).any() else gene >= median
        entries = {}
        for name, half, paint in (("High", is_high, RED), ("Low", ~is_high, BLUE)):
            if len(samples := np.flatnonzero(half & ~np.isnan(gene))):
                own = outcome.take(samples)
                times, shares = survival_curve(own)
                curve = axes.step([0, *times], [1, *shares], where="post", color=paint, lw=1)
                censored = np.isin(times, own.time[~own.event])
                axes.plot(times[censored], shares[censored], "|", color=paint, ms=3, mew=0.4)
                entries[f"{name} ({len(samples):,})"] = curve[0]
        axes.set(xlim=(0, None), ylim=(0, 1.04), yticks=[0, 0.5, 1])
        axes.legend(entries.values(), entries, loc=(0.03, 0.03))
        if axes.get_position().x0 == 0:
            axes.set_ylabel("Share without an event")


def against_outcome(sheet: Sheet, values: pd.DataFrame, outcome: Continuous) -> None:
    """A panel for each column of samples × genes, with its least-squares line."""
    panels = _gene_panels(sheet, values, outcome.name)
    for axes, gene in zip(panels, values.to_numpy(dtype=float).T, strict=True):
        x, y = outcome.values[~np.isnan(gene)], gene[~np.isnan(gene)]
        dots(axes, x, y, BLUE)
        if np.ptp(x):
            axes.plot(*np.polynomial.Polynomial.fit(x, y, 1).linspace(2), color=INK, linewidth=0.8)
        if axes.get_position().x0 == 0:
            axes.set_ylabel("Value")


def _gene_panels(sheet: Sheet, values: pd.DataFrame, axis: str) -> list[Axes]:
    panels = sheet.grid(values.shape[1], _SMALL_PANEL, _GAP)
    for axes, name in zip(panels, values.columns, strict=True):
        axes.set(title=label(name, 1.4), xlabel=label(axis, 1.4))
        axes.locator_params(nbins=4)
    return panels
