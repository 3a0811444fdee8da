"""The options of EM, which `discover` and `dncmix` share."""

import click

from genesift import _options
from genesift.cli.params import Count, Decorator, bundle, choice


def em_options(*, random_starts: bool = True) -> Decorator:
    """Give a command `em`, the keywords for its fits."""
    starts = [
        click.option(
            "--starts",
            type=Count(),
            default=_options.EM_STARTS,
            help="Random starts for each model.",
        ),
        click.option(
            "--init",
            type=choice(_options.Init),
            default=_options.INIT,
            help="How a random start divides the samples.",
        ),
    ]
    return bundle(
        "em",
        dict,
        click.option(
            "--prior/--no-prior",
            default=_options.EM_PRIOR,
            help="Shrink the variances and weights, or use plain maximum likelihood.",
        ),
        *(starts if random_starts else []),
        click.option(
            "--max-iter", type=Count(), default=_options.EM_MAX_ITER, help="The most EM iterations."
        ),
        click.option(
            "--tol",
            type=float,
            default=_options.EM_TOL,
            help="Stop when the objective changes by less than this for each sample.",
        ),
    )
