"""What `validate` and `train` share: their options and their tables."""

import click

from genesift._options import DRAWS_RULE, LDA_GENES, RANDOM_SPLITS, SIGNATURE_GENES
from genesift.cli.params import Count

TABLES = tuple(
    f"{name}.tsv"
    for name in "summary yardsticks turns splits calls confusion roc stability".split()  # noqa: SIM905
)

turns_option = click.option(
    "--turns", type=Count(), metavar="N", help=f"Random splits.  [default: {RANDOM_SPLITS}]"
)
draws_option = click.option(
    "--draws",
    type=Count(),
    metavar="N",
    help=f"GPAS's draws in each split.  [default: {DRAWS_RULE}]",
)

METHOD_DEFAULT = "[default: lda for that classifier, else s2n]"
TOP_DEFAULT = f"[default: {LDA_GENES:,} for --method lda, else {SIGNATURE_GENES}]"
