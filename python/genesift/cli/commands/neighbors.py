"""`genesift neighbors`."""

import re
from typing import Any

import click

from genesift import _options
from genesift.cli.correlation import correlation_options
from genesift.cli.params import InputFile, InputPath
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options


class Numbers(click.types.StringParamType):
    """Numbers parted by commas, semicolons or spaces. NA, or nothing, leaves one out."""

    name = "numbers"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        numbers: list[float | None] = []
        text = str(value).replace("−", "-").strip("[](),; \t\r\n")
        for word in re.split(r"\s*[,;]\s*|\s+", text):
            try:
                numbers.append(None if word.lower() in ("", "na", "nan") else float(word))
            except ValueError:
                self.fail(f"{word!r} is not a number; write as in --vector=-1,-1,1,1.", param, ctx)
        return numbers


@click.command("neighbors")
@click.option("--around", metavar="ID", help="The gene or sample to search around.")
@click.option("--vector", type=Numbers(), help="A number per sample, as in --vector=-1,-1,1,1.")
@click.option("--vector-file", type=InputFile(), help="A numeric CLS file with the vector.")
@click.option("--profile", metavar="NAME", help="The profile to use from --vector-file.")
@table_options(labels="optional")
@click.option("--positive", metavar="CLASS", help="The class in --labels to set against the rest.")
@click.option("--continuous", is_flag=True, help="Use the numbers in --labels as the vector.")
@click.option("--inverse", is_flag=True, help="Find those with the opposite pattern.")
@correlation_options(
    f"Shuffled targets for an automatic threshold.  [default: {_options.NEIGHBOR_PERMUTATIONS}]"
)
@preprocessing_options()
@analysis_options("neighbors.tsv")
def command(
    source: Source,
    around: str | None,
    vector: Any,
    vector_file: InputPath | None,
    profile: str | None,
    continuous: bool,
    correlation: dict[str, Any],
    preprocessing: dict[str, Any],
    run: Run,
    **choices: Any,
) -> None:
    """List what correlates with one gene, one sample or a class vector."""
    from genesift.io.labels import read_class_vector
    from genesift.qt import find_neighbors

    targets = sum(given is not None for given in (around, vector, vector_file))
    if targets + bool(source.labels or source.label_column or source.classes) > 1:
        raise click.UsageError("Give only one of --around, --vector, --vector-file and --labels.")
    if profile is not None and vector_file is None:
        raise click.UsageError("--profile needs --vector-file.")
    if continuous and targets:
        raise click.UsageError("--continuous needs --labels.")
    with run:
        X, labels = (source.read(), None) if targets else source.read_with_labels()
        if vector_file is not None:
            vector = read_class_vector(vector_file, profile)
        elif continuous:
            vector, labels = labels, None
        options = {**choices, **correlation, **preprocessing, **run.keywords}
        run.finish(find_neighbors(X, around, vector=vector, labels=labels, **options))
