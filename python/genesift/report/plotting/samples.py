"""Figures with a mark for each sample."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from genesift.errors import counted
from genesift.matrix import Floats
from genesift.report.plotting.heatmap import Groups, width_for
from genesift.report.plotting.labels import LINE, dot, key, name_axis
from genesift.report.plotting.sheet import INK, Sheet, marker
from genesift.report.plotting.values import principal_components

DENSE = 300
"""More marks than this become a picture inside the SVG, which keeps it small and quick."""

Mask = NDArray[np.bool_]
Entries = list[tuple[Any, Artist]]
Emphasis = tuple[str, Mask] | None
"""What a look means, and the samples that have it."""


def by_class(axes: Axes, x: Any, y: Any, classes: Groups, hollow: Mask | None = None) -> Entries:
    """A mark for each sample, with its class's colour and shape. Returns the entries for a key."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    hollow = np.zeros(len(x), bool) if hollow is None else hollow
    is_dense = len(x) > DENSE
    style: dict[str, Any] = {
        "linestyle": "",
        "markersize": 2.2 if is_dense else 4,
        "rasterized": is_dense,
    }
    entries: Entries = []
    for code in np.unique(classes.codes).tolist():
        own = {"color": classes.colour(code), "marker": marker(code), **style}
        filled, empty = (classes.codes == code) & ~hollow, (classes.codes == code) & hollow
        axes.plot(x[filled], y[filled], mec="white", mew=0.3, **own)
        if empty.any():
            axes.plot(x[empty], y[empty], mfc="none", mew=0.7, **own)
        entries.append((classes.name(code), dot(classes.colour(code), marker(code))))
    return entries


def dots(axes: Axes, x: Any, y: Any, colour: str, shape: str = "o", size: float = 2.5) -> Artist:
    """Small marks, such as one for each gene."""
    style: dict[str, Any] = {"color": colour, "markersize": size, "mew": 0}
    return axes.plot(x, y, shape, rasterized=len(x) > DENSE, **style)[0]


def ring(axes: Axes, x: Any, y: Any) -> Artist:
    """Circle some marks."""
    is_dense = len(x) > DENSE
    return axes.plot(x, y, "o", color=INK, ms=7.5, mfc="none", mew=0.6, rasterized=is_dense)[0]


def _marks(
    axes: Axes, x: Floats, y: Floats, classes: Groups, hollow: Emphasis, ringed: Emphasis
) -> Entries:
    entries = by_class(axes, x, y, classes, hollow[1] if hollow else None)
    if hollow and hollow[1].any():
        entries.append((hollow[0], dot(INK, mfc="none", mew=0.7)))
    if ringed and ringed[1].any():
        entries.append((ringed[0], ring(axes, x[ringed[1]], y[ringed[1]])))
    return entries


def pca(
    sheet: Sheet,
    values: Floats,
    classes: Groups,
    hollow: Emphasis = None,
    ringed: Emphasis = None,
    truth: Groups | None = None,
) -> None:
    """Samples × genes on their first two principal components, and again by `truth`."""
    scores, shares = principal_components(values)
    views = [classes] if truth is None else [classes, truth]
    for axes, groups in zip(sheet.grid(len(views), (3.1, 2.7), (0.7, 0)), views, strict=True):
        entries = _marks(axes, scores[:, 0], scores[:, 1], groups, hollow, ringed)
        name_components(axes, shares)
        if len(entries) > 1:
            key(axes, entries)


def name_components(axes: Axes, shares: Floats) -> None:
    """Label the axes of the first two principal components."""
    axes.set_xlabel(f"PC1 ({shares[0]:.0%} of variance)")
    axes.set_ylabel(f"PC2 ({shares[1]:.0%} of variance)")
    axes.locator_params(nbins=6)


def per_sample(
    sheet: Sheet,
    measures: pd.DataFrame,
    classes: Groups,
    *,
    shares: bool = True,
    hollow: Emphasis = None,
    ringed: Emphasis = None,
    truth: Groups | None = None,
) -> None:
    """A panel for each column of samples × measures, with the samples in order of class.

    `shares` says that the measures run from 0 to 1. With `truth`, that gives the marks their
    colours, and lines divide the classes.
    """
    order = np.lexsort((*(-measures.to_numpy(dtype=float).T[::-1]), classes.codes))
    places = np.argsort(order).astype(float)
    panels = sheet.grid(measures.shape[1], (width_for(len(order)), 1.3), (0, 0.2), across=1)
    for axes, (name, values) in zip(panels, measures.items(), strict=True):
        entries = _marks(
            axes, places, values.to_numpy(dtype=float), truth or classes, hollow, ringed
        )
        if truth is not None:
            for border in classes.take(order).runs()[2]:
                axes.axvline(border, color=INK, linewidth=0.5)
        axes.set(ylabel=name, xticks=[])
        if shares:
            axes.set(ylim=(0, 1.07), yticks=[0, 0.5, 1])
        name_samples(axes, measures.index[order], write=axes is panels[-1])
    if len(entries) > 1:
        key(panels[0], entries)


def name_samples(axes: Axes, samples: pd.Index, *, write: bool = True) -> None:
    """Set the x axis to these samples, and write all their names or else their number."""
    room = max(0.7, len(samples) / 80)
    axes.set(xlim=(-room, len(samples) - 1 + room), xticks=[])
    if write and (len(samples) + 1) * LINE * 0.9 <= width_for(len(samples)):
        name_axis(axes, "bottom", samples, widest=1.4)
    elif write:
        axes.set_xlabel(counted(len(samples), "sample"))
