"""`genesift qt`."""

from functools import partial
from typing import Any

import click

from genesift.cli.correlation import correlation_options
from genesift.cli.params import Count
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options


@click.command("qt")
@table_options()
@click.option(
    "--rule",
    type=click.Choice(["radius", "diameter"], case_sensitive=False),
    default="radius",
    show_default=True,
    help="Members reach the threshold with a centre (radius) or with each other (diameter).",
)
@correlation_options("Shuffled tables for an automatic threshold.  [default: up to 10]")
@click.option(
    "--min-size",
    type=Count(),
    default=2,
    show_default=True,
    metavar="N",
    help="The fewest members of a cluster.",
)
@preprocessing_options()
@analysis_options("clusters.tsv", "summary.tsv", "clusters.gmt", "clusters.cdt")
def command(
    source: Source,
    rule: str,
    correlation: dict[str, Any],
    min_size: int,
    preprocessing: dict[str, Any],
    run: Run,
) -> None:
    """Cluster genes or samples by a correlation threshold."""
    from genesift.io.clusters import write_cdt, write_gmt
    from genesift.qt import qt_clusters

    with run:
        options = {**correlation, **preprocessing, **run.keywords}
        result = qt_clusters(source.read(), rule=rule, min_size=min_size, **options)
        listed = result.clusters.set_index("id")["cluster"]
        files = {
            "clusters.gmt": partial(write_gmt, listed),
            "clusters.cdt": partial(write_cdt, listed, result.matrix, result.of),
        }
        run.finish(result, files)
