"""What a report holds. Nothing is drawn until it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from genesift._runtime.checks import one_of, whole_number
from genesift.errors import OptionError
from genesift.report.plotting.sheet import Sheet, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Chart(NamedTuple):
    """A figure: its name in `plot` and in the folder, its legend, and how to draw it."""

    name: str
    title: str
    caption: str
    draw: Callable[[Sheet], object]
    is_shown: bool = True
    """False if nothing in it is significant, so that only `plot`, given its name, draws it."""


class Numbered(NamedTuple):
    """Figures of one kind, such as one per cluster, numbered from 1 to `last`."""

    last: int
    draw: Callable[[Sheet, int], object]


class Table(NamedTuple):
    """A table for the page, named as in `Result.tables`."""

    name: str
    title: str
    rows: pd.DataFrame


class Browser(NamedTuple):
    """An index of clusters, and the data from which the page draws the one that is clicked."""

    summary: pd.DataFrame
    noun: str
    data: Callable[[], str]


@dataclass(frozen=True)
class Report:
    """A result's title, figures (the main one first), tables and methods paragraph."""

    title: str
    charts: Sequence[Chart]
    tables: Sequence[Table]
    methods: str
    numbered: Mapping[str, Numbered] = field(default_factory=dict)
    browser: Browser | None = None

    @property
    def shown(self) -> list[Chart]:
        """The figures of the page and the folder."""
        return [chart for chart in self.charts if chart.is_shown]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the shown and the numbered figures."""
        numbered = (name for name, series in self.numbered.items() if series.last)
        return (*(chart.name for chart in self.shown), *numbered)

    def plot(self, name: str | None = None, number: int | None = None) -> Figure:
        """See `Result.plot`."""
        charts, series = {chart.name: chart for chart in self.charts}, self.numbered
        if not charts:
            raise OptionError("This result has nothing to draw.")
        name = (self.shown or self.charts)[0].name if name is None else name
        one_of("name", name, dict.fromkeys([*self.names, *charts]))
        if name in series:
            place = whole_number("number", 1 if number is None else number, 1, series[name].last)
            return drawn(lambda sheet: series[name].draw(sheet, place))
        if number is not None:
            raise OptionError(f'The figure "{name}" takes no number.')
        return drawn(charts[name].draw)


def drawn(draw: Callable[[Sheet], object]) -> Sheet:
    """A finished figure."""
    with styled():
        sheet = Sheet()
        draw(sheet)
        sheet.fit()
    return sheet
