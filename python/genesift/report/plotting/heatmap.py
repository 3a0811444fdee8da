"""Heat maps, each with its key."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from genesift.errors import counted
from genesift.matrix import Floats, Indices
from genesift.report.plotting.labels import LINE, key, name_axis
from genesift.report.plotting.sheet import COLOURS, GREY, INK, PALE, SMALL, Sheet, colour
from genesift.report.plotting.values import centred, evenly, markers, z_scores

MISSING = "#999999"
MAX_GENES = 50
_MAX_CELLS = 800
"""Along either side: more would be finer than the picture's pixels."""
_MAX_DIVIDERS = 30
_BAR = 0.09


class Scale(NamedTuple):
    """What the colours of a heat map mean."""

    name: str
    low: float
    high: float
    colours: str = "RdBu_r"

    @classmethod
    def covering(cls, values: Floats, name: str) -> Scale:
        """A scale for all but the extreme values; white is 0 if they lie on both sides of it."""
        known = values[np.isfinite(values)]
        low, high = np.quantile(known, [0.01, 0.99]).tolist() if len(known) else (0, 0)
        reach = max(-low, high)
        if min(-low, high) > reach / 5:
            return cls(name, -reach, reach)
        return cls(name, low, high if high > low else low + (abs(low) or 1), "viridis")

    def paint(self, values: Floats) -> Any:
        """The values as RGBA bytes."""
        colours = mpl.colormaps[self.colours].with_extremes(bad=MISSING)
        return colours((values - self.low) / (self.high - self.low), bytes=True)


Z_SCORE = Scale("z-score", -2.5, 2.5)


class Groups(NamedTuple):
    """The group of each row or column, as a position in `names`. One past the end is `rest`."""

    names: Sequence[Any]
    codes: Indices
    rest: str = "No class"
    colours: Sequence[str] = ()
    """In place of the usual colours of classes."""

    @classmethod
    def of(cls, labels: Any, names: Sequence[Any] | None = None) -> Groups:
        """Groups in the order of `names`, or sorted."""
        labels = pd.Index(labels, dtype=object)
        names = sorted(labels.dropna().unique()) if names is None else list(names)
        codes = pd.Index(names, dtype=object).get_indexer(labels)
        return cls(names, np.where(codes < 0, len(names), codes))

    def name(self, code: int) -> Any:
        """What a group is called."""
        return self.names[code] if code < len(self.names) else self.rest

    def colour(self, code: int) -> str:
        """A group's colour."""
        if code >= len(self.names):
            return MISSING
        return self.colours[code] if self.colours else colour(code)

    def patches(self) -> list[tuple[Any, Patch]]:
        """The groups that occur, as entries for a key."""
        return [(self.name(code), Patch(color=self.colour(code))) for code in np.unique(self.codes)]

    def take(self, positions: Indices) -> Groups:
        """The groups of these rows or columns."""
        return self._replace(codes=self.codes[positions])

    def runs(self) -> tuple[list[Any], Floats, Floats]:
        """The name and middle of each stretch of one group, and the borders between them."""
        starts = np.flatnonzero(np.diff(self.codes, prepend=-1))
        middles = (starts + np.append(starts[1:], len(self.codes)) - 1) / 2
        return (
            [self.name(code) for code in self.codes[starts]],
            middles,
            np.asarray(starts[1:] - 0.5),
        )


def width_for(columns: int) -> float:
    """The width of a heat map: room for every name, if that takes no more than a page."""
    return float(np.clip(columns * LINE, 2.2, 5.4))


def heat_map(
    sheet: Sheet,
    table: pd.DataFrame,
    scale: Scale,
    *,
    nouns: tuple[str, str] = ("gene", "sample"),
    columns: Groups | None = None,
    rows: Groups | None = None,
    top: float = 0,
    truth: Groups | None = None,
) -> Axes:
    """Draw a table as it stands. `columns` adds class bars, and `rows` names groups of rows.

    `truth` adds a second bar to that of `columns`.
    """
    down, across = (evenly(count, _MAX_CELLS) for count in table.shape)
    shown = table.iloc[down, across]
    values = shown.to_numpy(dtype=float)
    named = len(down) <= MAX_GENES + 10
    width, height = width_for(len(across)), max(len(down) * LINE, 0.5) if named else 4.2
    axes = sheet.panel(width, height, top=top)
    axes.imshow(scale.paint(values), aspect="auto", interpolation="nearest")
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.4)
    axes.set(xticks=[], yticks=[])

    if rows is not None:
        names, middles, borders = rows.take(down).runs()
        name_axis(axes, "left", names, middles)
        if len(borders) <= _MAX_DIVIDERS:
            axes.hlines(borders, -0.5, len(across) - 0.5, INK, linewidth=0.5)
    elif named:
        name_axis(axes, "left", shown.index)
    else:
        axes.set_ylabel(counted(len(table), nouns[0]))
    all_fit = len(across) * LINE * 0.9 <= width
    if columns is None or all_fit:
        name_axis(axes, "bottom", shown.columns, widest=1.4)
    if not all_fit:
        axes.set_xlabel(counted(table.shape[1], nouns[1]) + ", some named" * (columns is None))
    if columns is not None:
        class_bars(sheet, axes, columns.take(across), truth and truth.take(across), top=top)
    colour_key(sheet, scale, width + 0.15, top, missing=bool(np.isnan(values).any()))
    return axes


def genes_by_class(
    sheet: Sheet,
    values: pd.DataFrame,
    classes: Groups,
    scale: Scale = Z_SCORE,
    truth: Groups | None = None,
) -> None:
    """Samples × genes, with the samples by class and the genes by their highest class.

    The default scale shows z-scores, and any other the values as they are.
    """
    genes = markers(values.to_numpy(dtype=float), classes.codes, MAX_GENES)
    padded = [re.sub(r"[0-9]+", lambda run: run[0].zfill(12), str(name)) for name in values.index]
    samples = np.lexsort((np.array(padded), classes.codes))  # s2 before s10
    shown = values.iloc[samples, genes].T
    if scale is Z_SCORE:
        shown = pd.DataFrame(z_scores(shown.to_numpy(dtype=float)), shown.index, shown.columns)
    heat_map(
        sheet, shown, scale, columns=classes.take(samples), truth=truth and truth.take(samples)
    )


def centres(sheet: Sheet, means: pd.DataFrame, sds: Floats) -> None:
    """Classes × genes, in SDs from each gene's middle, for the genes where that is largest."""
    shifts = centred(means.to_numpy(dtype=float).T) / np.where(sds > 0, sds, 1)[:, None]
    genes = np.argsort(-np.ptp(shifts, axis=1), kind="stable")[:MAX_GENES]
    genes = genes[np.argsort(shifts[genes].argmax(axis=1), kind="stable")]
    table = pd.DataFrame(shifts[genes], means.columns[genes], means.index)
    heat_map(sheet, table, Z_SCORE._replace(name="SDs"), nouns=("gene", "group"))


def colour_key(sheet: Sheet, scale: Scale, left: float, top: float, *, missing: bool) -> None:
    """The scale's colours, and the grey of missing cells if there are any."""
    axes = sheet.panel(0.1, 0.9, left, top)
    ramp = scale.paint(np.linspace(scale.high, scale.low, 64)[:, None])
    axes.imshow(ramp, aspect="auto", extent=(0, 1, scale.low, scale.high))
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.4)
    axes.set_xticks([])
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10], integer=scale.high - scale.low >= 2)
    axes.yaxis.set(major_locator=ticks, ticks_position="right", label_position="right")
    axes.set_ylabel(scale.name, size=SMALL)
    if missing:
        place: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
        axes.add_patch(Rectangle((0, -0.3), 1, 0.11, color=MISSING, linewidth=0, **place))
        axes.text(1.6, -0.25, "missing", size=SMALL, va="center", **place)


def class_bars(
    sheet: Sheet, cells: Axes, classes: Groups, truth: Groups | None, *, top: float = 0
) -> None:
    """Above a heat map, a bar of its columns' classes, and under that one of their true classes."""
    box = cells.get_position()
    bar = sheet.panel(box.width, _BAR, box.x0, top - (1 if truth is None else 2) * (_BAR + 0.03))
    entries = classes.patches()
    if truth is not None:
        second = sheet.panel(box.width, _BAR, box.x0, top - _BAR - 0.03)
        paints = to_rgba_array([truth.colour(code) for code in truth.codes])
        second.imshow(paints[None], aspect="auto", interpolation="nearest")
        second.set(xticks=[], yticks=[], frame_on=False)
        for axes, name in ((bar, "Found"), (second, "True")):
            axes.set_ylabel(name, size=SMALL, rotation=0, ha="right", va="center")
        entries += truth.patches()
    names, middles, borders = classes.runs()
    if len(classes.names) <= len(COLOURS):
        paints = to_rgba_array([classes.colour(code) for code in classes.codes])
        key(bar, entries)
    else:
        stretch = np.searchsorted(borders, np.arange(len(classes.codes)))
        paints = to_rgba_array([GREY, PALE])[stretch % 2]
    bar.imshow(paints[None], aspect="auto", interpolation="nearest")
    bar.set(xticks=[], yticks=[], frame_on=False)
    if len(classes.names) > len(COLOURS):
        name_axis(bar, "top", names, middles, widest=1.4)
    if len(borders) <= _MAX_DIVIDERS:
        cells.vlines(borders, *cells.get_ylim(), INK, linewidth=0.5)
