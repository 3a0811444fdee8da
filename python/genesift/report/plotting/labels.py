"""Users' names on a figure: as typed, shortened if they must be, and never on top of each other."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, ScaledTranslation
from numpy.typing import ArrayLike

from genesift.matrix import Floats
from genesift.report.plotting.sheet import GREY, INK, SMALL

LINE = 0.115
"""The inches that a line of small text needs."""
WIDEST = 2.2
_MAX_ENTRIES = 40
_MAX_RISE = 3
"""The lines that a name may stand above or below its point."""

# XML cannot hold most of these, and the rest would break the line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@functools.cache
def _ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.15
    font = get_font(findfont("DejaVu Sans"))
    font.set_size(100, 72)
    known = font.get_char_index(ord(letter))
    return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100 if known else 1.15


def width_of(text: str, size: float = SMALL) -> float:
    """The width of a line of text, in inches."""
    return sum(map(_ems, text)) * size / 72


def label(name: object, widest: float = WIDEST, size: float = SMALL) -> str:
    """A name as one line. A long one loses its middle, since names often differ at the end."""
    text = _CONTROLS.sub(" ", str(name))
    shown, kept = text, min(len(text) // 2, 60)
    while kept > 1 and width_of(shown, size) > widest:
        kept -= 1
        shown = f"{text[:kept]}…{text[-kept:]}"
    return shown


def inches(axes: Axes) -> tuple[float, float]:
    """The width and height of a panel, while its sheet is being drawn."""
    box = axes.get_position()
    return box.width, box.height


def name_axis(
    axes: Axes,
    side: Literal["left", "bottom", "top"],
    names: Iterable[object],
    places: ArrayLike | None = None,
    *,
    widest: float = WIDEST,
) -> float:
    """Write names along a side whose limits are set, and return the inches that they take.

    They stand at 0, 1, 2 and so on, or at `places`. Along the top or bottom they turn if they must.
    A name that would touch the one before is skipped. Plain texts are used, as ticks cost five
    times as much.
    """
    names = list(names)
    at = np.arange(len(names)) if places is None else np.asarray(places, dtype=float)
    is_left = side == "left"
    low, high = axes.get_ylim() if is_left else axes.get_xlim()
    offsets = at * inches(axes)[is_left] / abs(high - low)
    shown: list[int] = []
    for index, offset in enumerate(offsets.tolist()):
        if not shown or abs(offset - offsets[shown[-1]]) >= 0.9 * LINE:
            shown.append(index)
    texts = [label(names[index], widest) for index in shown]
    widths = np.array([width_of(text) for text in texts])
    is_level = is_left or (np.diff(offsets[shown]) >= (widths[1:] + widths[:-1]) / 2 + 0.05).all()

    style: dict[str, Any] = {"size": SMALL, "rotation_mode": "anchor"}
    if is_left:
        axes.set_yticks([])
        style.update(ha="right", va="center")
        base, nudge = axes.get_yaxis_transform(), (-0.04, 0.0)
    else:
        axes.set_xticks([])
        base, nudge = axes.get_xaxis_transform(), (0.0, 0.04 if side == "top" else -0.04)
        if is_level:
            style.update(ha="center", va="bottom" if side == "top" else "top")
        else:
            style.update(ha="left" if side == "top" else "right", va="center", rotation=90)
    transform = base + ScaledTranslation(*nudge, axes.figure.dpi_scale_trans)
    # Measuring is slow, and these three reach as far as all the names do.
    outermost = {*texts[:1], *texts[-1:], max(texts, key=width_of, default="")}
    for place, text in zip(at[shown].tolist(), texts, strict=True):
        x, y = (0, place) if is_left else (place, side == "top")
        axes.text(x, y, text, transform=transform, in_layout=text in outermost, **style)
    depth = LINE if is_level and not is_left else float(widths.max(initial=0))
    if side != "top":
        (axes.yaxis if is_left else axes.xaxis).labelpad = 72 * depth + 7
    return depth + 0.04


def dot(colour: str, marker: str = "o", **style: Any) -> Line2D:
    """A marker for a key."""
    return Line2D([], [], color=colour, marker=marker, linestyle="", **style)


def key(
    axes: Axes,
    entries: Mapping[Any, Artist] | Sequence[tuple[Any, Artist]],
    *,
    width: float | None = None,
    above: float = 0.08,
    title: str | None = None,
) -> None:
    """A legend above a panel, where it hides nothing, in as many columns as fit `width` inches."""
    pairs = list(entries.items() if isinstance(entries, Mapping) else entries)[:_MAX_ENTRIES]
    texts = [label(name, 2.6) for name, _ in pairs]
    needs = np.array([width_of(text) + 0.31 for text in texts])
    room = (width or inches(axes)[0]) + 0.3
    across = next(
        (
            count
            for count in range(len(texts), 1, -1)
            if sum(column.max() for column in np.array_split(needs, count)) <= room
        ),
        1,
    )
    corner = (0, 1 + above / inches(axes)[1])
    handles = [handle for _, handle in pairs]
    legend = axes.legend(
        handles, ["-"] * len(texts), loc=corner, ncols=across, title=title, alignment="left"
    )
    # Set afterwards, or matplotlib would drop a name that starts with an underscore.
    for text, wording in zip(legend.get_texts(), texts, strict=True):
        text.set_text(wording)


def name_points(axes: Axes, x: Floats, y: Floats, names: Mapping[int, object]) -> None:
    """Ring the points at some positions, and write each name nearby where it hides least."""
    size = np.array(inches(axes))
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    points = (np.column_stack([x, y]) - limits[:, 0]) / np.ptp(limits, axis=1) * size
    named = list(names)
    axes.plot(x[named], y[named], "o", color=INK, ms=3.6, mfc="none", mew=0.5)
    taken = [Bbox([point - 0.03, point + 0.03]) for point in points[named]]
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.3, "shrinkA": 0, "shrinkB": 2}
    for point, name in zip(points[named], names.values(), strict=True):
        text = label(name, 1.6)
        near = points[np.abs(points[:, 1] - point[1]) < (_MAX_RISE + 1) * LINE]
        places = []
        for rise, side in itertools.product(range(-_MAX_RISE, _MAX_RISE + 1), (1, -1)):
            start = point + np.array([side * (0.05 + 0.06 * bool(rise)), rise * LINE])
            left = start[0] - width_of(text) * (side < 0)
            box = Bbox.from_bounds(left, start[1] - 0.45 * LINE, width_of(text), 0.9 * LINE)
            if (box.p0 > 0).all() and box.y1 < size[1] and not box.count_overlaps(taken):
                hidden = box.padded(0.02).count_contains(near)
                places.append((hidden + abs(rise) / 2, rise, side, start, box))
        if places:
            _, rise, side, start, box = min(places, key=lambda place: place[0])
            taken.append(box)
            axes.annotate(
                text,
                point / size,
                start / size,
                xycoords="axes fraction",
                size=SMALL,
                ha="left" if side > 0 else "right",
                va="center",
                arrowprops={**line, "patchA": None, "relpos": (side < 0, 0.5)} if rise else None,
            )


def callouts(axes: Axes, x: Floats, y: Floats, names: Sequence[object]) -> None:
    """Name some points in a column right of the panel, each joined to its point by a hairline."""
    axes.autoscale_view()
    low, high = axes.get_ylim()
    step = 1.15 * LINE / inches(axes)[1]
    order = np.argsort(y, kind="stable")
    ladder = step * np.arange(len(order))
    # Halfway between pushing crowded names up and pushing them down, within the panel.
    wanted = (y[order] - low) / (high - low) - ladder
    rising, falling = np.maximum.accumulate(wanted), np.minimum.accumulate(wanted[::-1])[::-1]
    heights = np.clip((rising + falling) / 2, step / 2, 1 - step * len(order)) + ladder
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.3, "relpos": (0, 0.5), "shrinkA": 0}
    for point, height in zip(order.tolist(), heights.tolist(), strict=True):
        axes.annotate(
            label(names[point], 1.6),
            (x[point], y[point]),
            (1.04, height),
            textcoords="axes fraction",
            size=SMALL,
            va="center",
            arrowprops={**line, "patchA": None},
        )
