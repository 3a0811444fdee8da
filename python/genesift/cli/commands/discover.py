"""`genesift discover`: known and new classes, by DNC-MIX."""

from typing import Any

import click

from genesift import _options
from genesift.cli.mixture import em_options
from genesift.cli.params import Count, InputFile, InputPath
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options
from genesift.errors import OptionError


@click.command("discover")
@table_options(labels="optional")
@click.option("--train", type=InputFile(), help="A table of samples whose classes --labels gives.")
@click.option(
    "--components",
    metavar="M|A-B",
    help="The number of classes, known ones included, or a range.  [default: chosen by BIC]",
)
@click.option(
    "--top",
    type=Count(),
    help=f"Genes to use.  [default: {_options.DISCOVERY_GENES}, "
    f"or {_options.CLASSIFICATION_GENES} to classify only]",
)
@click.option("--sensitive", is_flag=True, help="Find more new classes, and more false ones.")
@click.option("--truth", type=InputFile(), help="TABLE's true classes, to score the result.")
@click.option("--truth-column", metavar="NAME", help="Their column, in --truth or in TABLE.")
@click.option(
    "--refits", type=Count(), default=_options.REFITS, help="Refits that measure stability."
)
@click.option("--trust-scale", is_flag=True, help="Skip the check that the tables share a scale.")
@em_options()
@preprocessing_options()
@analysis_options(
    "samples.tsv", "models.tsv", "classes.tsv", "genes.tsv", "parameters.tsv", "alternatives.tsv"
)
def command(
    source: Source,
    train: InputPath | None,
    truth: InputPath | None,
    truth_column: str | None,
    em: dict[str, Any],
    preprocessing: dict[str, Any],
    run: Run,
    **options: Any,
) -> None:
    """Find classes of samples, alone or beside known ones.

    With --train, each sample of TABLE goes to a known class or to a new one.
    """
    if train is None and (source.labels or source.label_column or source.classes):
        raise click.UsageError(
            "--labels gives the classes of the --train table. To score the classes found in "
            "TABLE against known ones, use --truth."
        )
    from genesift.mixture import discover_classes

    with run:
        if truth is None and truth_column is None:
            X = source.read()
        else:
            scoring = {"labels": truth, "label_column": truth_column, "label_sheet": None}
            scored = Source(source.table, needs_labels=True, classes=(), **source.options | scoring)
            try:
                X, options["truth"] = scored.read_with_labels()
            except OptionError as error:
                raise OptionError(str(error).replace("--label-column", "--truth-column")) from None
        if train is not None:
            options["train"], options["labels"] = source.read_with_labels(train)
        run.finish(discover_classes(X, **options, **em, **preprocessing, **run.keywords))
