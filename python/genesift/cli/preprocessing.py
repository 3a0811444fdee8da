"""The transform and filter options that the commands share."""

import math
from contextlib import suppress
from typing import Any

import click

from genesift import _options
from genesift.cli.params import Count, Decorator, InputFile, bundle, choice


def preprocessing_options(transform: _options.Transform = "auto") -> Decorator:
    """Give a command `preprocessing`, the keywords for its method; `transform` is the default."""
    return bundle(
        "preprocessing",
        _those_set,
        click.option(
            "--transform",
            type=choice(_options.Transform),
            default=transform,
            help="auto leaves logs alone, and gives counts, TPM and intensities log-norm.",
        ),
        click.option(
            "--reference-genes",
            type=InputFile(),
            help="Normalise by the genes in this list, such as housekeeping genes.",
        ),
        click.option(
            "--missing-code",
            metavar="X",
            help="Take this number or word for a missing value.  [default: one like -999]",
        ),
        _number("--floor", "Raise lower values to X."),
        _number("--ceiling", "Lower higher values to X."),
        click.option(
            "--genes",
            type=InputFile(),
            help="Keep the genes in this list, after normalising on all.",
        ),
        _number("--min-present", "Keep genes with at least this share of values (0 to 1)."),
        _number("--min-fold", "Keep genes whose max/min exceeds X."),
        _number("--min-range", "Keep genes whose max - min exceeds X."),
        _number("--over", "Keep genes that exceed X in --over-in samples or more."),
        click.option("--over-in", type=Count(), metavar="K", help="See --over.  [default: 1]"),
        _number("--min-sd", "Keep genes with an SD of at least X, after the transform."),
        _number("--min-cv", "Keep genes with an SD/mean of at least X."),
        _number("--max-cv", "Keep genes with an SD/mean of at most X."),
        click.option(
            "--most-variable",
            type=Count(),
            metavar="N",
            help="Keep the N genes with the highest SD, after the transform.",
        ),
        click.option(
            "--center-samples/--no-center-samples",
            default=None,
            help="Subtract each sample's mean.  [default: only after log2]",
        ),
        _switch("--standardise", "--standardize", text="Give each sample mean 0 and SD 1."),
        _switch("--center-genes/--no-center-genes", text="Subtract each gene's mean."),
    )


def _number(flag: str, text: str) -> Decorator:
    return click.option(flag, type=float, metavar="X", help=text)


def _switch(*flags: str, text: str) -> Decorator:
    return click.option(*flags, is_flag=True, default=None, help=text)


def _those_set(**options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    # A word for missing values is for the reader of the table.
    with suppress(ValueError):
        if math.isfinite(code := float(given.pop("missing_code", ""))):
            given["missing_code"] = code
    for name in given.keys() & {"genes", "reference_genes"}:
        from genesift.io.genes import read_genes

        given[name] = read_genes(given[name])
    return given
