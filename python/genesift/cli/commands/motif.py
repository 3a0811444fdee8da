"""`genesift motif`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from genesift import _options
from genesift.cli.params import Count, InputFile, InputPath, choice
from genesift.cli.run import Run, analysis_options

if TYPE_CHECKING:
    import pandas as pd

_ONLY_FOR = {
    "em": ("min_width", "max_width", "model", "controls", "shuffles", "mask_repeats"),
    "simple-consensus": ("beam", "background"),
}


def _shares(
    context: click.Context, option: click.Parameter, text: str | None
) -> list[float] | None:
    try:
        return None if text is None else [float(share) for share in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give four shares, such as 0.3,0.2,0.2,0.3.") from None


@click.command("motif")
@click.argument("sequences", type=InputFile())
@click.option("--genome", type=InputFile(), help="The FASTA file in which the regions lie.")
@click.option(
    "--upstream",
    type=Count(),
    help="Search this many bases before each row, by strand; 0 for the rows themselves.  "
    f"[default: {_options.UPSTREAM} for genes]",
)
@click.option(
    "--around",
    type=Count(),
    help="Search this many bases on each side of a row's summit or middle; 0 for whole rows.  "
    f"[default: {_options.AROUND_SUMMIT} for summits]",
)
@click.option(
    "--method",
    type=choice(_options.MotifMethod),
    default="em",
    help="em finds widths and significance; simple-consensus aligns one k-mer per sequence.",
)
@click.option(
    "--motifs",
    type=click.IntRange(1),
    metavar="T",
    help="The most motifs to report.  "
    f"[default: {_options.MOTIFS}; simple-consensus: {_options.CONSENSUS_MOTIFS}]",
)
@click.option(
    "--width",
    type=int,
    metavar="K",
    help=f"Width of every motif.  [default: found; simple-consensus: {_options.CONSENSUS_WIDTH}]",
)
@click.option("--min-width", type=int, help=f"Least width.  [default: {_options.MIN_MOTIF_WIDTH}]")
@click.option(
    "--max-width",
    type=int,
    help=f"Greatest width, up to 32.  [default: {_options.MAX_MOTIF_WIDTH}]",
)
@click.option(
    "--model",
    type=choice(_options.SiteModel),
    help="Zero or one site per sequence, or any number.  [default: zoops]",
)
@click.option(
    "--both-strands/--one-strand",
    default=None,
    help="Strands to search.  [default: both; one for RNA and simple-consensus]",
)
@click.option(
    "--controls", type=InputFile(), help="Sequences or regions over which a motif must be enriched."
)
@click.option(
    "--genes",
    type=InputFile(),
    help="A gene list or a clusters.tsv. Search these genes' records, with the rest as controls.",
)
@click.option(
    "--cluster",
    type=int,
    metavar="N",
    help="The cluster to take from --genes.  "
    f"[default: each of {_options.MIN_CLUSTER_PROMOTERS} genes or more]",
)
@click.option(
    "--gene-names",
    type=InputFile(),
    help="A table of ids and symbols, or a GTF, through which genes find their promoters.",
)
@click.option(
    "--known",
    type=InputFile(),
    help="Motifs that give ours their names: MEME, JASPAR or TRANSFAC.  [default: JASPAR CORE]",
)
@click.option("--taxon", type=choice(_options.Taxon), help="Use only this part of JASPAR.")
@click.option(
    "--shuffles",
    type=Count(),
    help="Shuffles that a significant motif must outscore.  "
    f"[default: {_options.MOTIF_SHUFFLES} for short sequences]",
)
@click.option(
    "--mask-repeats/--no-mask-repeats",
    default=None,
    help="Skip tandem repeats and repeat families; count long copies once.  [default: mask]",
)
@click.option("--beam", type=Count(), help="simple-consensus: alignments to keep.  [default: T]")
@click.option(
    "--background",
    metavar="A,C,G,T",
    callback=_shares,
    help="simple-consensus: the letters' shares.  "
    f"[default: {','.join(map(str, _options.CONSENSUS_BACKGROUND))}]",
)
@analysis_options(
    "motifs.tsv",
    "sites.tsv",
    "by_cluster.tsv",
    "motifs.meme",
    "motifs.jaspar",
    "motifs.transfac",
    "sites.bed",
)
def command(sequences: InputPath, method: str, run: Run, **options: Any) -> None:
    """Find and name the motifs that DNA or RNA sequences share.

    SEQUENCES is a FASTA file or, with --genome, regions: BED, narrowPeak, GTF or GFF3.
    """
    from genesift.io.motifs import FORMATS
    from genesift.motif import find_motifs, simple_consensus

    options = {name: value for name, value in options.items() if value is not None}
    for other, names in _ONLY_FOR.items():
        for name in names:
            if other != method and name in options:
                raise click.UsageError(f"--{name.replace('_', '-')} is for --method {other}.")
    with run:
        if "genes" in options:
            options["genes"] = _read_genes(options["genes"])
        if method == "simple-consensus" and "motifs" in options:
            options["keep"] = options.pop("motifs")
        find = find_motifs if method == "em" else simple_consensus
        result = find(sequences, **options, **run.keywords).result
        run.finish(
            result, {name: text(result) for name, text in FORMATS.items()} if run.folder else {}
        )


def _read_genes(path: InputPath) -> "pd.DataFrame":
    """The genes, with each cluster's gene set if the clustering's folder has them."""
    from genesift.io.genes import read_enriched_sets, read_gene_table
    from genesift.motif.genes import with_gene_sets

    file = Path(path)
    is_ours = file.name == "clusters.tsv"
    gene_sets = read_enriched_sets(file.with_name("gene_sets.tsv")) if is_ours else None
    return with_gene_sets(read_gene_table(path), gene_sets)
