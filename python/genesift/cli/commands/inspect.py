"""`genesift inspect`."""

from typing import Any

import click

from genesift import _options
from genesift.cli.params import choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options


@click.command("inspect")
@table_options(labels="optional")
@click.option("--json", is_flag=True, help="Print the findings as JSON.")
@click.option(
    "--format",
    type=choice(_options.TableFormat),
    default="tsv",
    help="Format of the clean table that -o writes; gct comes with a CLS file.",
)
@preprocessing_options(transform="none")
@analysis_options("samples.tsv", "expression.tsv", "expression.gct", "labels.tsv", "labels.cls")
def command(
    source: Source,
    preprocessing: dict[str, Any],
    run: Run,
    json: bool,
    format: _options.TableFormat,
) -> None:
    """Check a table and its labels, and write a clean copy."""
    from json import dumps

    from genesift.inspection import inspect_table

    with run:
        result = inspect_table(
            source.table,
            classes=source.classes,
            missing_words=source.missing_words,
            **source.options,
            **preprocessing,
        )
        text = dumps(result.to_json(), indent=2) + "\n" if json else result.summary()
        run.finish(result, result.files(format), stdout=text)
