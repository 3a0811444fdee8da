"""`genesift pairs`."""

from typing import Any

import click

from genesift import _options
from genesift.cli.design import DesignOptions, design_options
from genesift.cli.params import Count, choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options, scheduler_option
from genesift.cli.source import Source, table_options


@click.command("pairs")
@table_options(labels="required")
@click.option(
    "--permutations",
    type=Count(),
    default=_options.PAIR_PERMUTATIONS,
    metavar="P",
    help="Label permutations for the p-values; 0 skips them.",
)
@click.option("--top", type=Count(), default=_options.TOP_PAIRS, metavar="N", help="Pairs to list.")
@click.option(
    "--states",
    type=choice(_options.StateScheme),
    default="auto",
    help="How the three states are cut. auto keeps genotypes, and otherwise uses kmeans.",
)
@click.option(
    "--offset",
    type=float,
    metavar="X",
    help="What a three-state score loses against the median split.  [default: measured]",
)
@design_options(outcomes=True)
@scheduler_option
@preprocessing_options()
@analysis_options("pairs.tsv", "null.tsv")
def command(
    source: Source,
    design: DesignOptions,
    preprocessing: dict[str, Any],
    run: Run,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Find pairs of genes that tell the classes apart only together."""
    from genesift.pairs import find_pairs

    with run:
        executor = run.executor(scheduler)
        X, y = source.read_with_labels(annotation=design.columns)
        assert y is not None
        options |= design.keywords(X.samples)
        run.finish(find_pairs(X, y, executor=executor, **options, **preprocessing, **run.keywords))
