"""`genesift train`."""

from typing import Any

import click

from genesift import _options
from genesift.cli import held_out
from genesift.cli.design import DesignOptions, design_options
from genesift.cli.params import Count, choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options, scheduler_option
from genesift.cli.source import Source, table_options
from genesift.io import MODEL


@click.command("train")
@table_options(labels="required")
@click.option(
    "--method",
    type=choice(_options.SignatureMethod),
    help=f"How to choose genes.  {held_out.METHOD_DEFAULT}",
)
@click.option(
    "--classifier",
    type=choice(_options.Classifier),
    default=_options.CLASSIFIER,
    help="How to call samples.",
)
@click.option("--top", type=Count(), help=f"Genes to choose.  {held_out.TOP_DEFAULT}")
@held_out.turns_option
@design_options()
@held_out.draws_option
@preprocessing_options()
@scheduler_option
@analysis_options(MODEL, "genes.tsv", *held_out.TABLES, needs_folder=True)
def command(
    source: Source,
    design: DesignOptions,
    preprocessing: dict[str, Any],
    scheduler: str | None,
    run: Run,
    **options: Any,
) -> None:
    """Train a classifier, and save it as model.json."""
    from genesift.classify import train_classifier

    with run:
        X, y = source.read_with_labels(annotation=design.columns)
        assert y is not None
        options |= {**design.keywords(X.samples), "executor": run.executor(scheduler)}
        model = train_classifier(X, y, **options, **preprocessing, **run.keywords)
        run.finish(model, {MODEL: model.to_text()})
