"""`genesift qt`."""

from typing import Any

import click

from genesift import _options
from genesift.cli.annotation import GENE_SETS, TRAITS, gene_sets_option
from genesift.cli.correlation import correlation_options
from genesift.cli.params import Count, choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options


@click.command("qt")
@table_options(labels="sheet")
@click.option(
    "--rule",
    type=choice(_options.QtRule),
    default=_options.QT_RULE,
    help="Members reach the threshold with a centre (radius) or with each other (diameter).",
)
@correlation_options("Shuffled tables for an automatic threshold.  [default: up to 10]")
@click.option(
    "--min-size",
    type=Count(),
    metavar="N",
    help="The fewest members of a cluster.  "
    f"[default: {_options.MIN_CLUSTER_SIZE}, or up to {_options.MIN_MODULE_SIZE} with auto]",
)
@gene_sets_option
@preprocessing_options()
@analysis_options(
    "clusters.tsv",
    "summary.tsv",
    "clusters.gmt",
    "clusters.cdt",
    "thresholds.tsv",
    GENE_SETS,
    TRAITS,
)
def command(
    source: Source,
    correlation: dict[str, Any],
    preprocessing: dict[str, Any],
    run: Run,
    **options: Any,
) -> None:
    """Cluster genes or samples by a correlation threshold."""
    from genesift.io.clusters import cluster_files
    from genesift.qt import qt_clusters

    with run:
        options |= {**correlation, **preprocessing, **run.keywords}
        X, sheet = source.read_with_sheet()
        result = qt_clusters(X, labels=sheet, **options)
        listed = result.clusters.set_index("id")["cluster"]
        run.finish(result, cluster_files(listed, result.matrix, result.of))
