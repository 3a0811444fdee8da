"""The samples by what is known of them: outcome, groups and nuisance terms."""

from __future__ import annotations

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from genesift.matrix import Design, Floats, Indices, Survival
from genesift.report.plotting.heatmap import Groups
from genesift.report.plotting.labels import key, label
from genesift.report.plotting.samples import DENSE, by_class, name_components
from genesift.report.plotting.sheet import PALE, Sheet
from genesift.report.plotting.values import principal_components

_MAX_LEVELS = 12
_MAX_PANELS = 4
_RANGES = 5


def outcome_groups(design: Design) -> Groups:
    """The classes; for a measure, its ranges."""
    codes = design.classes.codes.astype(np.intp)
    if design.measure is None:
        return Groups(design.classes.names, codes)
    if isinstance(design.measure, Survival):
        names = [f"Risk {code + 1}" for code in range(codes.max() + 1)]
        names[0], names[-1] = "Lowest risk", "Highest risk"
        return _ordered(names, codes)
    return _ranges(design.measure.values, codes)


def pca_by_design(sheet: Sheet, values: pd.DataFrame, design: Design) -> None:
    """The same two principal components, marked by the outcome and by each term of the design."""
    scores, shares = principal_components(values.to_numpy(dtype=float))
    rows = design.samples.get_indexer(values.index)
    colourings = _colourings(design)[:_MAX_PANELS]
    size = (3.1, 2.7) if len(colourings) == 1 else (2.4, 2.1)
    panels = sheet.grid(len(colourings), size, (0.7, 1.5), across=2)
    for axes, (title, groups) in zip(panels, colourings, strict=True):
        entries = by_class(axes, scores[:, 0], scores[:, 1], groups.take(rows))
        name_components(axes, shares)
        if axes is not panels[0]:  # Its key must fit under the panel above.
            title = f"{label(title)}{f', first {_MAX_LEVELS}' * (len(entries) > _MAX_LEVELS)}"
            entries = [(label(name, 1), mark) for name, mark in entries[:_MAX_LEVELS]]
        key(axes, entries, title=title and label(title, 3))
    if design.blocks is not None and is_joined(design):
        _join(panels[0], scores, design.blocks[rows])


def is_joined(design: Design) -> bool:
    """Whether lines join the pairs. More classes or samples would make a tangle."""
    is_plain = len(design.classes.names) == 2 and len(design.samples) <= DENSE
    return is_plain and design.blocks is not None


def _colourings(design: Design) -> list[tuple[str | None, Groups]]:
    found = [(design.measure.name if design.measure else None, outcome_groups(design))]
    for term in design.terms:
        if term.levels is None:
            ranks = pd.Series(term.values).rank(method="min").to_numpy() - 1
            found.append((term.name, _ranges(term.values, ranks * _RANGES // len(ranks))))
        else:
            found.append((term.name, Groups.of(term.shown())))
    if design.groups is not None and 0 < len(design.group_labels) <= _MAX_LEVELS:
        found.append((design.group_name, Groups.of(np.array(design.group_labels)[design.groups])))
    return found


def _ranges(values: Floats, order: ArrayLike) -> Groups:
    """Groups of numbers, each named by its least and greatest."""
    codes = np.unique(order, return_inverse=True)[1]
    ends = pd.Series(values).groupby(codes).agg(["min", "max"]).to_numpy()
    return _ordered(
        [" to ".join(dict.fromkeys(f"{end:.4g}" for end in row)) for row in ends], codes
    )


def _ordered(names: list[str], codes: Indices) -> Groups:
    paints = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(names)))
    return Groups(names, codes, colours=[to_hex(paint) for paint in paints])


def _join(axes: Axes, scores: Floats, blocks: Indices) -> None:
    """A line from each sample to the middle of its pair or block."""
    middles = pd.DataFrame(scores).groupby(blocks).transform("mean").to_numpy()
    lines = list(np.stack([scores, middles], axis=1))
    axes.add_collection(LineCollection(lines, colors=PALE, linewidths=0.6, zorder=0))
