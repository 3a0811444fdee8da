"""Clusters of genes or samples, as profiles and heat maps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from genesift.errors import counted
from genesift.matrix import Floats, Indices, Matrix
from genesift.report.plotting import values as calculate
from genesift.report.plotting.heatmap import MAX_GENES, Z_SCORE, Groups, Scale, heat_map, width_for
from genesift.report.plotting.labels import key
from genesift.report.plotting.sheet import BLUE, RED, Sheet

MAX_COLUMNS = 200
MAX_LINES = 100
MAX_PANELS = 9
MAX_ROWS = 400
_CANDIDATE_GENES = 2000
_MEMBER = "#a9b4bd"


@dataclass(frozen=True, eq=False)
class Profiles:
    """The members of some clusters, and the values by which they are shown.

    Attributes:
        matrix: The values that were clustered.
        of: "genes" or "samples".
        members: `id`, `cluster` (from 1) and `score`: cluster by cluster, the most central first.
        by_correlation: Whether only a profile's shape mattered, and not its level or spread.
        turned: Whether to turn over the members whose `score` is negative.
    """

    matrix: Matrix
    of: str
    members: pd.DataFrame
    by_correlation: bool = True
    turned: bool = False

    @cached_property
    def clusters(self) -> dict[int, Indices]:
        """Each cluster's rows in `members`."""
        groups: Any = self.members.groupby("cluster").indices
        return {int(number): rows for number, rows in groups.items()}

    @property
    def nouns(self) -> tuple[str, str]:
        """What a row is, and what a column is."""
        return ("gene", "sample") if self.of == "genes" else ("sample", "gene")

    @cached_property
    def columns(self) -> Indices:
        """For genes, the samples in order. For samples, the genes that set the clusters apart."""
        values = self.matrix.values
        if self.of == "genes":
            return calculate.evenly(len(values), MAX_COLUMNS)
        varied = calculate.most_variable(values, _CANDIDATE_GENES)
        groups = np.zeros(len(values), np.intp)
        groups[self.places] = self.members["cluster"]
        return varied[calculate.markers(values[:, varied], groups, MAX_GENES - 10)]

    @property
    def column_names(self) -> pd.Index:
        """The names of `columns`."""
        return (self.matrix.samples if self.of == "genes" else self.matrix.genes)[self.columns]

    @cached_property
    def names(self) -> pd.Index:
        """What each member is called: its symbol, if it has one."""
        ids = self.members["id"].astype(str)
        symbols = self.members.get("symbol", ids)
        return pd.Index(symbols.where(symbols != "", ids))

    @cached_property
    def places(self) -> Indices:
        """Where each member is in the matrix."""
        names = self.matrix.genes if self.of == "genes" else self.matrix.samples
        return names.get_indexer(pd.Index(self.members["id"]))

    @cached_property
    def scale(self) -> Scale:
        """One scale for all clusters."""
        if self.by_correlation or self.of == "samples":
            return Z_SCORE
        return Scale.covering(self.values(calculate.evenly(len(self.members), 2000)), "Value")

    def values(self, rows: Indices) -> Floats:
        """These rows of `members` × `columns`."""
        if self.of == "samples":
            values = self._samples[self.places[rows]]
        else:
            values = self.matrix.values.T[np.ix_(self.places[rows], self.columns)]
            values = calculate.z_scores(values) if self.by_correlation else values
        if self.turned:
            values *= np.where(self.members["score"].to_numpy()[rows] < 0, -1, 1)[:, None]
        return np.asarray(values)

    def mean(self, rows: Indices) -> Floats:
        """The mean profile of these rows."""
        blocks = (self.values(block) for block in np.array_split(rows, len(rows) // 5000 + 1))
        sums, counts = np.sum([(np.nansum(b, 0), (~np.isnan(b)).sum(0)) for b in blocks], axis=0)
        return np.asarray(sums / np.where(counts, counts, np.nan))

    def table(self, rows: Indices) -> pd.DataFrame:
        """`values`, with names."""
        return pd.DataFrame(self.values(rows), self.names[rows], self.column_names)

    def explained(self) -> str:
        """What the values are, for a caption."""
        count, samples = len(self.columns), len(self.matrix.samples)
        if self.of == "samples":
            text = (
                f"Shown on the {counted(count, 'gene')} whose means differ most between the "
                "groups, each scaled to mean 0 and SD 1 over all samples."
            )
        else:
            text = "Each gene is scaled to mean 0 and SD 1. " * self.by_correlation
            some = f"{count} evenly spaced of the {samples:,}" if count < samples else "The"
            text += f"{some} samples are in the table's order."
        return text + " Members with a negative correlation are turned over." * self.turned

    @cached_property
    def _samples(self) -> Floats:
        return calculate.z_scores(self.matrix.values[:, self.columns].T).T


def largest(sheet: Sheet, profiles: Profiles) -> None:
    """A panel of profiles for each of the largest clusters."""
    clusters = profiles.clusters
    numbers = sorted(sorted(clusters, key=lambda number: -len(clusters[number]))[:MAX_PANELS])
    size = (1.85, 1.1) if len(numbers) > 2 else (2.7, 1.6)
    panels = sheet.grid(len(numbers), size, (0.2, 0.34))
    for axes, number in zip(panels, numbers, strict=True):
        entries = _lines(axes, profiles, clusters[number])
        axes.set_title(f"Cluster {number} ({counted(len(clusters[number]), profiles.nouns[0])})")
    limits = [_usual_range(profiles, clusters[number]) for number in numbers]
    bottom = min(axes.get_position().y0 for axes in panels)
    for axes in panels:
        axes.set_ylim(np.min(limits), np.max(limits))
        if axes.get_position().x0 == 0:
            axes.set_ylabel(profiles.scale.name)
        else:
            axes.set_yticks([])
        if axes.get_position().y0 == bottom:
            axes.set_xlabel(counted(len(profiles.columns), profiles.nouns[1]))
    key(panels[0], entries, width=3, above=0.28)


def overview(sheet: Sheet, profiles: Profiles) -> None:
    """A heat map of all clusters, each with its share of the rows."""
    rows = calculate.evenly(len(profiles.members), MAX_ROWS)
    groups = Groups.of(profiles.members["cluster"].to_numpy()[rows])
    axes = heat_map(sheet, profiles.table(rows), profiles.scale, nouns=profiles.nouns, rows=groups)
    axes.set_ylabel(f"Cluster ({counted(len(profiles.members), profiles.nouns[0])} in all)")


def one(
    sheet: Sheet, profiles: Profiles, number: int, title: str, target: Floats | None = None
) -> None:
    """One cluster's profiles over its heat map. `target` is a line to set beside them."""
    rows = profiles.clusters[number]
    axes = sheet.panel(width_for(len(profiles.columns)), 1.4)
    entries = _lines(axes, profiles, rows)
    if target is not None:
        entries["Target"] = axes.plot(target, color=RED, linewidth=0.9, dashes=(3, 1))[0]
    axes.set(title=title, ylabel=profiles.scale.name)
    key(axes, entries, above=0.28 if title else 0.08)
    table = profiles.table(rows[calculate.evenly(len(rows), MAX_ROWS)])
    cells = heat_map(sheet, table, profiles.scale, nouns=profiles.nouns, top=1.52)
    if len(table) < len(rows):
        cells.set_ylabel(f"{len(table):,} of {counted(len(rows), profiles.nouns[0])}")


def _usual_range(profiles: Profiles, rows: Indices) -> tuple[float, float]:
    """The range of all but a few stray values, which would flatten every panel, and a margin."""
    values = profiles.values(rows[calculate.evenly(len(rows), MAX_LINES)])
    known = np.append(values[np.isfinite(values)], [0] * int(np.isnan(values).all()))
    low, high = np.quantile(known, [0.002, 0.998]).tolist()
    margin = (high - low or abs(high) or 1) / 12
    return low - margin, high + margin


def _lines(axes: Axes, profiles: Profiles, rows: Indices) -> dict[str, Line2D]:
    values = profiles.values(rows[calculate.evenly(len(rows), MAX_LINES)])
    x = np.broadcast_to(np.arange(values.shape[1]), values.shape)
    lines = list(np.stack([x, values], axis=2))
    look: dict[str, Any] = {"color": _MEMBER, "linewidth": 0.4}
    axes.add_collection(LineCollection(lines, rasterized=values.size > 500, **look))
    mean = axes.plot(profiles.mean(rows), color=BLUE, marker="o" if values.shape[1] == 1 else "")
    axes.set(xlim=(-0.5, values.shape[1] - 0.5), xticks=[])
    axes.locator_params("y", nbins=4)
    return {"Members": Line2D([], [], color=_MEMBER, linewidth=0.8), "Mean": mean[0]}
