"""The options that `qt` and `neighbors` share."""

from typing import Any

import click

from genesift import _options
from genesift.cli.params import Count, Decorator, bundle, choice


class Threshold(click.types.StringParamType):
    """A correlation, or the name of a rule that chooses one."""

    name = "threshold"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return float(value)
        except ValueError:
            return str(value).lower()


def correlation_options(shuffled: str) -> Decorator:
    """Give a command `correlation`, the keywords for its method; `shuffled` is help text."""
    return bundle(
        "correlation",
        dict,
        click.option(
            "--of",
            type=choice(_options.Axis),
            default="genes",
            help="What to compare. For samples, genes are centred unless --no-center-genes.",
        ),
        click.option(
            "--threshold",
            type=Threshold(),
            default="auto",
            metavar="T",
            help="The least correlation: 0 to 1, auto, noise (the noise floor) or butte.",
        ),
        click.option(
            "--similarity",
            type=choice(_options.Similarity),
            default=_options.SIMILARITY,
            help="jackknife is the least r with any one value left out.",
        ),
        click.option("--absolute", is_flag=True, help="Count negative correlations too."),
        click.option(
            "--min-overlap",
            type=Count(),
            metavar="N",
            help="The fewest values that a pair must share.  [default: half]",
        ),
        click.option("--permutations", type=Count(), metavar="P", help=shuffled),
    )
