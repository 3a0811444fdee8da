"""The option that `select`, `qt` and `kmeans` share to test gene sets."""

import click

from genesift.cli.params import InputFile

GENE_SETS = "gene_sets.tsv"
TRAITS = "traits.tsv"

gene_sets_option = click.option(
    "--gene-sets", type=InputFile(), help="A GMT file of gene sets to test, by id or by symbol."
)
