"""`genesift validate`."""

from typing import Any

import click

from genesift import _options
from genesift.cli import held_out
from genesift.cli.design import DesignOptions, design_options
from genesift.cli.params import Count, Decorator, choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options, scheduler_option
from genesift.cli.source import Source, table_options


class _Several(click.ParamType):  # type: ignore[type-arg]  # not generic in click 8.2
    """Values of one type, separated by commas."""

    def __init__(self, each: Any) -> None:
        self._each, self.name = each, each.name

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        metavar: str | None = self._each.get_metavar(param, ctx)
        return metavar

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return [self._each.convert(part.strip(), param, ctx) for part in str(value).split(",")]


def _flattened(_context: click.Context, _option: click.Parameter, lists: Any) -> list[Any] | None:
    return [value for values in lists for value in values] or None


def _several(flag: str, each: Any, text: str, default_text: str = "", **more: Any) -> Decorator:
    return click.option(
        flag,
        type=_Several(each),
        multiple=True,
        callback=_flattened,
        help=f"{text} Repeat it, or use commas, for several.  {default_text}".strip(),
        **more,
    )


def _train_sizes(
    context: click.Context, option: click.Parameter, text: str | None
) -> list[int] | dict[str, int] | None:
    if text is None:
        return None
    parts = [part.rpartition("=") for part in text.split(",")]
    sizes = [Count().convert(size.strip(), option, context) for _, _, size in parts]
    names = [name.strip() for name, _, _ in parts]
    return dict(zip(names, sizes, strict=True)) if any(names) else sizes


@click.command("validate")
@table_options(labels="required")
@_several(
    "--method", choice(_options.SignatureMethod), "How to choose genes.", held_out.METHOD_DEFAULT
)
@_several(
    "--classifier",
    choice(_options.Classifier),
    "How to call samples.",
    default=[_options.CLASSIFIER],
)
@_several("--top", Count(), "Genes to choose.", held_out.TOP_DEFAULT)
@held_out.turns_option
@click.option(
    "--train-share",
    type=float,
    metavar="X",
    help=f"Share of each class to train on.  [default: {_options.TRAIN_SHARE}]",
)
@click.option(
    "--train-sizes",
    metavar="A,B",
    callback=_train_sizes,
    help="Samples of each class to train on: in the classes' sorted order, or as good=34,poor=26.",
)
@click.option("--folds", type=Count(), metavar="K", help="Use k-fold validation.")
@click.option("--repeats", type=Count(), metavar="N", help="Times to deal the folds.  [default: 1]")
@click.option("--leave-one-out", is_flag=True, help="Hold out each sample, or group, in turn.")
@design_options()
@held_out.draws_option
@preprocessing_options()
@scheduler_option
@analysis_options(*held_out.TABLES)
def command(
    source: Source,
    design: DesignOptions,
    preprocessing: dict[str, Any],
    scheduler: str | None,
    run: Run,
    **options: Any,
) -> None:
    """Measure how well a classifier calls held-out samples."""
    from genesift.validation import validate

    with run:
        X, y = source.read_with_labels(annotation=design.columns)
        assert y is not None
        options |= {**design.keywords(X.samples), "executor": run.executor(scheduler)}
        run.finish(validate(X, y, **options, **preprocessing, **run.keywords))
