"""One self-contained page for any result, and its short form for a notebook."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from genesift import __version__, notes
from genesift.io.atomic import write_atomically
from genesift.report import PAGE
from genesift.report.commands import find_report, report_of
from genesift.report.content import Chart, drawn
from genesift.report.page.browser import MAX_CLUSTERS
from genesift.report.page.tables import shown
from genesift.report.plotting.sheet import styled
from genesift.result import Result

_NOTEBOOK_ROWS = 10


class Picture(NamedTuple):
    """A chart that has been drawn."""

    chart: Chart
    svg: str
    inches: float

    @classmethod
    def of(cls, chart: Chart) -> Picture:
        """Draw it."""
        sheet = drawn(chart.draw)
        return cls(chart, sheet.svg(), sheet.get_figwidth())

    @property
    def inline(self) -> Markup:
        """The SVG as part of a page, where its ids must not be those of another figure."""
        svg = self.svg[self.svg.index("<svg") :]
        # matplotlib escapes < and > in text, so only its own tags can match.
        tags = functools.partial(re.sub, r'( id="|href="#|url\(#)', rf"\1{self.chart.name}-")
        return Markup(re.sub(r"<[^>]*>", lambda tag: tags(tag[0]), svg))

    @property
    def address(self) -> str:
        """The SVG as an image, which notebooks show even where they strip markup."""
        return f"data:image/svg+xml;charset=utf-8,{quote(self.svg)}"


def report_files(
    result: Result,
    run: Mapping[str, Any] | None = None,
    messages: Iterable[notes.Note] | None = None,
) -> dict[str, str]:
    """The page and its figures, by file name. A figure that fails is left out, with a warning.

    Args:
        result: What to report.
        run: The `command_line`, `seed` and `inputs` of the command that made it.
        messages: That command's notes; by default, those of the result.
    """
    report, pictures = report_of(result), []
    with notes.collect() as failures, styled():
        for chart in report.shown:
            try:
                pictures.append(Picture.of(chart))
            except Exception as error:
                notes.warn(f'The figure "{chart.name}" could not be drawn ({error!r}).')
    browser, left_out = report.browser, result.left_out
    page = _template().render(
        title=report.title,
        finding=result.finding(),
        notes=list(dict.fromkeys([*(result.notes if messages is None else messages), *failures])),
        pictures=pictures,
        index=browser and shown("summary", "Clusters", browser.summary, MAX_CLUSTERS),
        browser=browser,
        tables=[shown(*table) for table in report.tables if len(table.rows)],
        methods=report.methods,
        parameters=result.parameters,
        reasons=left_out["reason"].value_counts().head(12).to_dict(),
        left_out=shown("left_out", "Left out", left_out),
        run=run,
        seed=result.parameters.get("seed", run and run["seed"]),
        version=__version__,
    )
    return {PAGE: page, **{f"{picture.chart.name}.svg": picture.svg for picture in pictures}}


def save_page(result: Result, path: str | PathLike[str]) -> None:
    """Write the page alone, whole or not at all."""
    write_atomically(path, report_files(result)[PAGE])


def notebook_view(result: Result) -> str:
    """The finding, any warnings, the main figure and the head of the main table."""
    charts = report.shown if (report := find_report(result)) else []
    main = list(result.tables().items())[:1]
    return _template().render(
        in_notebook=True,
        finding=result.finding(),
        notes=result.notes,
        pictures=[Picture.of(chart) for chart in charts[:1]],
        others=[chart.name for chart in charts[1:]],
        tables=[shown(name, name, table, _NOTEBOOK_ROWS) for name, table in main if len(table)],
    )


def chart_view(finding: str, chart: Chart) -> str:
    """One figure under one line of text, for a notebook."""
    return _template().render(in_notebook=True, finding=finding, pictures=[Picture.of(chart)])


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja")
