"""SIMPLE_CONSENSUS: a beam search for the most informative alignment of one k-mer per sequence."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from genesift import _options, notes
from genesift._core import motif as core
from genesift._runtime.checks import real_number, switch, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.io.gene_names import GeneNames
from genesift.io.text import FilePath
from genesift.motif.genes import Genes, gene_groups
from genesift.motif.known import Known, collection_for
from genesift.motif.result import Motif, MotifList, MotifResult, with_matches
from genesift.motif.sequences import Regions, Sequences, SequencesLike
from genesift.motif.sites import aligned, site_table
from genesift.result import left_out_table


def simple_consensus(
    sequences: SequencesLike | FilePath,
    width: int = _options.CONSENSUS_WIDTH,
    keep: int = _options.CONSENSUS_MOTIFS,
    *,
    beam: int | None = None,
    background: Iterable[float] | Mapping[str, float] = _options.CONSENSUS_BACKGROUND,
    both_strands: bool = False,
    genes: Genes | None = None,
    cluster: int | None = None,
    gene_names: GeneNames | None = None,
    genome: FilePath | None = None,
    upstream: int | None = None,
    around: int | None = None,
    known: Known | None = None,
    taxon: _options.Taxon | None = None,
    seed: int = _options.SEED,
    threads: int | None = None,
    progress: Progress = None,
) -> MotifList:
    """Align one k-mer from each sequence, in the order given, keeping the best few as it goes.

    Args:
        sequences: Sequences, or a file of sequences or regions; see `find_motifs`.
        width: k, the width of the motif, up to 100.
        keep: T, how many motifs are returned, and how many are kept after each sequence.
        beam: How many to keep after each sequence, if more than `keep`.
        background: The shares of A, C, G and T, in that order or by letter.
        both_strands: Whether sites after the first may lie on the other strand.
        genes: Align only the sequences of these genes; see `find_motifs`.
        cluster: The cluster to take from `genes`.
        gene_names: As in `find_motifs`.
        genome: As in `find_motifs`.
        upstream: As in `find_motifs`.
        around: As in `find_motifs`.
        known: As in `find_motifs`.
        taxon: As in `find_motifs`.
        seed: Has no effect, as the method makes no random choice.
        threads: Threads to use; by default all that this job may use.
        progress: True for a bar, or a function of (done, total).

    Returns:
        A list of `Motif`, the best first, each scored by its information content in bits.

    Examples:
        >>> import genesift as gs
        >>> sequences = ["TTACGCAT", "GACGCTTA", "ATTACGGA", "CATACGCA"]
        >>> best = gs.simple_consensus(sequences, width=4, keep=3)[0]
        >>> best.consensus, best.sites["start"].tolist()
        ('ACGC', [2, 1, 3, 3])
    """
    width = whole_number("width", width, 1, 100)
    keep = whole_number("keep", keep, 1, 100_000)
    beam = keep if beam is None else whole_number("beam", beam, keep, 1_000_000)
    shares = _shares(background)
    both_strands = switch("both_strands", both_strands)
    compute = Compute(seed, threads, progress)
    with notes.collect() as messages:
        given = Regions(genome, upstream, around, genes is not None).sequences(
            sequences, "the sequences"
        )
        collection = collection_for(given.alphabet, known, taxon)
        left_out: dict[str, str] = {}
        group, *others = gene_groups(given, genes, cluster, gene_names, left_out)
        if others:
            raise OptionError(
                "SIMPLE_CONSENSUS aligns one cluster at a time. "
                f"Pick one with {option_name('cluster')}."
            )
        chosen = given.take(group.positions)
        _check_alignable(chosen, width)
        require_memory(
            len(chosen) * (32 * beam + (200 + 2 * width) * keep)
            + 32 * width * beam
            + 40 * sum(map(len, chosen.codes)),
            f"keeping {beam:,} alignments of {len(chosen):,} sequences",
            "Keep fewer.",
        )
        found = core.simple_consensus(
            chosen.codes,
            width=width,
            beam=beam,
            keep=keep,
            shares=shares,
            both_strands=both_strands,
            runner=compute.runner(),
        )
    motifs = [_motif(bits, places, chosen, shares, width, group.cluster) for bits, places in found]
    result = MotifResult(
        motifs=with_matches(motifs, collection, compute),
        lengths=chosen.lengths,
        background=shares,
        alphabet=chosen.alphabet,
        both_strands=both_strands,
        parameters={
            "method": "simple-consensus",
            "motifs": keep,
            "width": width,
            "beam": beam,
            "background": list(shares),
            "both_strands": both_strands,
            "sequences": len(chosen),
            "known": collection and collection.title,
        },
        notes=tuple(messages),
        left_out=left_out_table(left_out),
    )
    return MotifList(result)


def _shares(background: Iterable[float] | Mapping[str, float]) -> tuple[float, ...]:
    values: list[object] = []
    if isinstance(background, Mapping):
        by_letter = {
            str(letter).upper().replace("U", "T"): share for letter, share in background.items()
        }
        values = [by_letter.get(letter) for letter in "ACGT"]
    elif isinstance(background, Iterable):
        values = list(background)
    shares = tuple(real_number("background", value, 1e-6, 1) for value in values)
    if len(shares) != 4 or abs(sum(shares) - 1) > 0.021:
        raise OptionError(
            f"{option_name('background')} must be the four shares of A, C, G and T, which add up "
            "to 1."
        )
    return shares


def _check_alignable(sequences: Sequences, width: int) -> None:
    if len(sequences) < 2:
        raise DataError(
            f"An alignment needs two sequences or more, but {sequences.source} gave one."
        )
    if short := sequences.take(sequences.shorter_than(width)).names:
        raise DataError(
            f"Every sequence must hold a site, but in {sequences.source} these are shorter than "
            f"the width, with under {width} bases in a row: {listed(short)}. "
            f"Remove them, or use a smaller {option_name('width')}."
        )


def _motif(
    bits: float,
    places: NDArray[np.int64],
    sequences: Sequences,
    shares: tuple[float, ...],
    width: int,
    cluster: int | None,
) -> Motif:
    counts, codes = aligned(sequences, places, width)
    ratios = (counts / len(places) / shares)[np.arange(width), codes]
    sites = site_table(sequences, places, codes, np.log2(ratios).sum(axis=1))
    return Motif(
        counts=counts, sites=sites, score=bits, cluster=cluster, alphabet=sequences.alphabet
    )
