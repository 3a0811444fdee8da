"""`genesift predict`."""

from pathlib import Path
from typing import Any

import click

from genesift import _options
from genesift.cli.params import InputFile, InputPath, choice
from genesift.cli.run import Run, analysis_options
from genesift.cli.source import Source, table_options
from genesift.io import MODEL


class _ModelFile(InputFile):
    """A model file, or the folder that `train` filled."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Path(value) / MODEL if Path(value).is_dir() else value, param, ctx)


@click.command("predict")
@click.argument("model", type=_ModelFile())
@table_options(labels="optional")
@click.option(
    "--transform",
    type=choice(_options.Transform),
    default="auto",
    help="auto repeats the model's transform; any other must be the model's.",
)
@click.option(
    "--anchors",
    type=InputFile(),
    help="Labels for a few of the samples. Their shift from training is subtracted from all.",
)
@click.option(
    "--covariates",
    type=InputFile(),
    help="A sample sheet with the batches and covariates that the model was adjusted for.",
)
@analysis_options("predictions.tsv", "metrics.tsv", "confusion.tsv", "roc.tsv")
def command(
    model: InputPath,
    source: Source,
    transform: str,
    anchors: InputPath | None,
    covariates: InputPath | None,
    run: Run,
) -> None:
    """Call new samples with a trained model.

    MODEL is the folder or the model.json that `train` wrote. Labels, if given, only measure the
    calls.
    """
    from genesift.classify import load_classifier
    from genesift.io.labels import read_labels, read_sheet

    with run:
        trained = load_classifier(model)
        if transform not in ("auto", own := trained.preprocessing.settings["transform"]):
            raise click.UsageError(
                f"{model} was trained with --transform {own}, and repeats that. Leave the option "
                "out."
            )
        labelled = source.labels or source.classes or (source.label_column and not anchors)
        X, y = source.read_with_labels() if labelled else (source.read(), None)
        result = trained.classify(
            X,
            y,
            anchors=read_labels(anchors, label_column=source.label_column) if anchors else None,
            covariates=read_sheet(covariates, samples=X.samples) if covariates else None,
        )
        run.finish(result)
