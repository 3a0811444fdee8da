"""A network as an arc diagram, where every name has a line to itself."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from genesift.report.plotting.labels import LINE, key, name_axis
from genesift.report.plotting.sheet import GREY, INK, Sheet, colour

_MAX_PAIRS = 40


def arcs(sheet: Sheet, pairs: pd.DataFrame) -> None:
    """Draw `gene_a` to `gene_b`, as wide as their `support`, in the colour of their `module`."""
    pairs = pairs.head(_MAX_PAIRS)
    pairs = pairs.iloc[np.argsort(pairs["module"].replace(0, np.inf).to_numpy(), kind="stable")]
    edges = list(zip(pairs["gene_a"].tolist(), pairs["gene_b"].tolist(), strict=True))
    genes = _walk(edges)
    axes = sheet.panel(1.9, max(len(genes) * LINE * 1.15, 0.6))
    axes.set(xlim=(-0.03, 1.03), ylim=(len(genes) - 0.5, -0.5), xticks=[], frame_on=False)
    ends = np.array([[genes.index(gene) for gene in edge] for edge in edges])
    spans = np.abs(ends[:, 0] - ends[:, 1])
    angles = np.linspace(0, np.pi, 40)
    entries = {}
    for middle, span, support, module in zip(
        ends.mean(axis=1), spans, pairs["support"], pairs["module"], strict=True
    ):
        look = {"color": colour(module - 1)} if module else {"color": GREY, "dashes": (3, 1.5)}
        x, y = np.sin(angles) * (span / max(spans.max(), 8)) ** 0.7, np.cos(angles) * span / 2
        axes.plot(x, middle + y, linewidth=0.4 + 1.4 * support, zorder=2 + bool(module), **look)
        entries[f"Module {module}" if module else "Not significant"] = Line2D([], [], **look)
    axes.plot(np.zeros(len(genes)), np.arange(len(genes)), "o", color=INK, markersize=3, zorder=4)
    name_axis(axes, "left", genes)
    key(axes, entries)


def _walk(edges: list[tuple[object, object]]) -> list[object]:
    """The nodes depth first, which keeps connected ones together and arcs short."""
    order: list[object] = []

    def visit(node: object) -> None:
        if node not in order:
            order.append(node)
            for edge in edges:
                if node in edge:
                    visit(edge[edge[0] == node])

    for first, _ in edges:
        visit(first)
    return order
