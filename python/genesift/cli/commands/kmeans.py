"""`genesift kmeans`."""

from typing import Any

import click
from click.core import ParameterSource

from genesift import _options
from genesift.cli.annotation import GENE_SETS, TRAITS, gene_sets_option
from genesift.cli.params import Count, InputFile, InputPath, choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options


@click.command("kmeans")
@table_options(labels="sheet")
@click.option("-k", type=Count(), metavar="K", help="Number of clusters.")
@click.option("--of", type=choice(_options.Axis), default="genes", help="What to cluster.")
@click.option("--centroids", type=InputFile(), help="Starting centroids, one to a line.")
@click.option(
    "--starts",
    type=Count(),
    default=_options.KMEANS_STARTS,
    help="Without --centroids, take the best of this many k-means++ starts.",
)
@click.option(
    "--max-iter",
    type=Count(),
    metavar="N",
    help="Stop after N iterations.  [default: when nothing changes]",
)
@click.option(
    "--tol",
    "--threshold",
    type=float,
    default=_options.KMEANS_TOLERANCE,
    help="Stop once an iteration lowers the distortion by no more than this.",
)
@click.option(
    "--plain", is_flag=True, help="Print the distortion, the centroids and each cluster's rows."
)
@gene_sets_option
@preprocessing_options()
@analysis_options(
    "clusters.tsv",
    "centroids.tsv",
    "summary.tsv",
    "iterations.tsv",
    "clusters.gmt",
    "clusters.cdt",
    GENE_SETS,
    TRAITS,
)
def command(
    source: Source,
    preprocessing: dict[str, Any],
    run: Run,
    of: _options.Axis,
    centroids: InputPath | None,
    plain: bool,
    **options: Any,
) -> None:
    """Split genes or samples into K clusters around their means."""
    if options["k"] is None and centroids is None:
        raise click.UsageError("Give the number of clusters with -k, or --centroids.")
    from genesift.io.centroids import read_centroids
    from genesift.io.clusters import cluster_files
    from genesift.kmeans import kmeans_clusters

    origin = click.get_current_context().get_parameter_source("transform")
    if origin is ParameterSource.DEFAULT:
        # The call has its own default, which depends on the centroids.
        del preprocessing["transform"]
        preprocessing |= {"transform": "none"} if plain else {}
    with run:
        start = read_centroids(centroids, of) if centroids else None
        X, sheet = source.read_with_sheet()
        result = kmeans_clusters(
            X, labels=sheet, of=of, centroids=start, **options, **preprocessing, **run.keywords
        )
        files = cluster_files(result.members.set_index("id")["cluster"], result.matrix, of)
        run.finish(result, files, stdout=result.plain() if plain else None)
