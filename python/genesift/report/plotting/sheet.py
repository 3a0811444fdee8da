"""A figure that is laid out in inches, in one style, and then cut to fit what was drawn.

Panels have fixed sizes, and the sheet grows around their labels, so that none runs off. That takes
one measuring pass, where matplotlib's layout engines take several at every save.
"""

from __future__ import annotations

import functools
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.transforms import Bbox

INK, GREY, PALE = "#1a1a1a", "#767676", "#c8c8c8"
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED, "#332288", "#999933", "#882255")
"""Okabe and Ito's colours, then three of Paul Tol's: both sets suit colour-blind readers."""
MARKERS = "osD^vP*X<>"

FONT_SIZE, SMALL = 8, 7
_MARGIN = 0.06
_RASTER_DPI = 200
_SVG_METADATA = ("Creator", "Date", "Format", "Type")
_CJK_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")
_is_styled = ContextVar("is_styled", default=False)


def colour(number: int) -> str:
    """The colour of a class. Past nine they repeat, but not together with the markers."""
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    """The marker of a class."""
    return MARKERS[number % len(MARKERS)]


@functools.cache
def _style() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        **{name: mpl.rcParamsDefault[name] for name in mpl.rcParamsDefault if name != "backend"},
        # DejaVu comes with matplotlib. A viewer that lacks it takes a narrower font, which fits.
        "font.family": ["sans-serif", *[name for name in _CJK_FONTS if name in installed][:1]],
        "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "genesift",
        "pdf.fonttype": 42,
        "savefig.dpi": _RASTER_DPI,
        "axes.titlesize": FONT_SIZE,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.titlepad": 5,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "legend.frameon": False,
        "legend.fontsize": SMALL,
        "legend.title_fontsize": SMALL,
        "legend.handlelength": 1.5,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.2,
        "legend.borderaxespad": 0,
        "legend.borderpad": 0,
        **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
        **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
        **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    }


@contextmanager
def styled() -> Iterator[None]:
    """Our style in place of the user's, which is back when the outermost block ends."""
    if _is_styled.get():
        yield
        return
    token = _is_styled.set(True)
    try:
        with mpl.rc_context(_style()), warnings.catch_warnings():
            # Text stays text, so the viewer's fonts supply what matplotlib's lack.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            yield
    finally:
        _is_styled.reset(token)


class Sheet(Figure):
    """A matplotlib figure that keeps its style whenever it is shown or saved."""

    def __init__(self) -> None:
        # On a figure of one square inch, positions are in inches until `fit`.
        super().__init__(figsize=(1, 1), dpi=144)

    def panel(self, width: float, height: float, left: float = 0, top: float = 0) -> Axes:
        """Axes of this size, this far right and down from the first."""
        return self.add_axes((left, -top - height, width, height))

    def grid(
        self, count: int, size: tuple[float, float], gap: tuple[float, float], across: int = 3
    ) -> list[Axes]:
        """Equal panels in reading order. Four make a square."""
        across = 2 if count == 4 else across
        return [
            self.panel(*size, column * (size[0] + gap[0]), row * (size[1] + gap[1]))
            for row, column in (divmod(place, across) for place in range(count))
        ]

    def fit(self) -> None:
        """Give the figure the size of its contents."""
        renderer = RendererAgg(1, 1, self.dpi)  # type: ignore[no-untyped-call]
        boxes = [box for axes in self.axes if (box := axes.get_tightbbox(renderer))]
        whole = Bbox(Bbox.union(boxes).get_points() / self.dpi).padded(_MARGIN)
        for axes in self.axes:
            axes.set_position(Bbox((axes.get_position().get_points() - whole.p0) / whole.size))
        self.set_size_inches(whole.width, whole.height)

    def svg(self) -> str:
        """The figure as SVG with editable text: the same bytes every time."""
        file = io.StringIO()
        self.savefig(file, format="svg", metadata=dict.fromkeys(_SVG_METADATA))
        return file.getvalue()

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with styled():
            super().savefig(*arguments, **keywords)

    def draw(self, renderer: RendererBase) -> None:
        with styled():
            super().draw(renderer)

    def _repr_svg_(self) -> str:
        return self.svg()
