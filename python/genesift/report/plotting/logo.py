"""Sequence logos."""

import functools
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from numpy.typing import NDArray

from genesift.matrix import Floats
from genesift.report.plotting.sheet import BLUE, GREEN, ORANGE, RED

Counts: TypeAlias = NDArray[np.int64] | Floats

_COLOURS = (GREEN, BLUE, ORANGE, RED)
_MIN_BITS = 0.015
"""A flatter letter is a hairline."""


def letter_heights(counts: Counts) -> Floats:
    """Width × 4: each letter's share of its column's information, in bits."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    bits = 2 + (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1, keepdims=True)
    return np.asarray(shares * bits)


def logo(axes: Axes, counts: Counts, alphabet: str) -> None:
    """Stack each column's letters, the commonest on top."""
    heights = letter_heights(counts)
    order = np.argsort(heights, axis=1, kind="stable")
    tops = np.take_along_axis(heights, order, axis=1).cumsum(axis=1)
    bottoms = np.take_along_axis(tops, np.argsort(order, axis=1), axis=1) - heights
    for code, letter in enumerate(alphabet):
        corners, steps = _outline(letter)
        shapes = [
            Path(corners * (0.92, heights[at, code]) + (at + 0.54, bottoms[at, code]), steps)
            for at in np.flatnonzero(heights[:, code] >= _MIN_BITS)
        ]
        if shapes:
            axes.add_artist(PathPatch(Path.make_compound_path(*shapes), fc=_COLOURS[code], lw=0))
    width = len(counts)
    axes.set(xlim=(0.4, width + 0.6), ylim=(0, 2), yticks=[0, 1, 2])
    axes.set_xticks(sorted({1, *range(5, width + 1, 5), *([width] if width % 5 > 1 else [])}))


@functools.cache
def _outline(letter: str) -> tuple[Floats, NDArray[np.uint8]]:
    """The letter, stretched to fill the unit square."""
    path = TextPath(
        (0, 0), letter, size=1, prop=FontProperties(family=["DejaVu Sans"], weight="bold")
    )
    box = path.get_extents()
    return (np.asarray(path.vertices) - box.p0) / box.size, np.asarray(path.codes)
