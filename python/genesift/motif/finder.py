"""The default motif finder: EM from many seeds, against a Markov background."""

from typing import get_args

import numpy as np

from genesift import _options, notes
from genesift._core import motif as core
from genesift._options import MAX_MOTIF_WIDTH, MIN_MOTIF_WIDTH, SiteModel, Taxon
from genesift._runtime import seeds
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io.gene_names import GeneNames
from genesift.io.text import FilePath
from genesift.motif.genes import Genes, Group, gene_groups
from genesift.motif.known import Known, collection_for
from genesift.motif.result import MotifList, MotifResult, with_matches
from genesift.motif.search import Outcome, Search
from genesift.motif.sequences import Regions, Sequences, SequencesLike
from genesift.result import left_out_table

BYTES_PER_LETTER = 28


def find_motifs(
    sequences: SequencesLike | FilePath,
    *,
    motifs: int = _options.MOTIFS,
    width: int | None = None,
    min_width: int | None = None,
    max_width: int | None = None,
    model: SiteModel | None = None,
    both_strands: bool | None = None,
    controls: SequencesLike | FilePath | None = None,
    genes: Genes | None = None,
    cluster: int | None = None,
    gene_names: GeneNames | None = None,
    genome: FilePath | None = None,
    upstream: int | None = None,
    around: int | None = None,
    known: Known | None = None,
    taxon: Taxon | None = None,
    shuffles: int | None = None,
    mask_repeats: bool = True,
    seed: int = _options.SEED,
    threads: int | None = None,
    progress: Progress = None,
) -> MotifList:
    """Find the motifs that DNA or RNA sequences share, with their widths, sites and names.

    Args:
        sequences: What `read_fasta` or `read_regions` returns, a dict by name, or a list of
            strings. Or a file: FASTA or, with `genome`, BED, narrowPeak, GTF or GFF3.
        motifs: The most motifs for each cluster. No two share a site; weak ones are marked.
        width: One width for every motif, from 4 to 32. By default each finds its own.
        min_width: The least width (default 6).
        max_width: The greatest width (default 24).
        model: "zoops" for zero or one site per sequence, or "any" for any number.
            The default is "zoops", unless there are under three sequences.
        both_strands: Whether sites may lie on the other strand. By default, unless it is RNA.
        controls: Sequences over which a motif must be enriched, given like `sequences`.
        genes: Search only the sequences of these genes, with the others as controls unless
            `controls` is given. A list of ids, or a clustering from `qt_clusters` or
            `kmeans_clusters` (the result, its `labels`, or a table with `id` and `cluster`).
        cluster: The cluster to take from `genes`. By default, each that has 10 promoters or more.
        gene_names: Symbols by id, or a file of them, through which genes find their promoters.
        genome: The FASTA file in which regions lie.
        upstream: The length of the promoters to take from regions; see `read_regions`.
        around: The bases to take on each side of a peak's summit; see `read_regions`.
        known: The motifs that give ours their names: a file in MEME, JASPAR or TRANSFAC format,
            or a dict of matrices by name. The default for DNA is JASPAR CORE.
        taxon: Use only this part of JASPAR, such as "vertebrates" or "fungi".
        shuffles: How many dinucleotide shuffles a significant motif must outscore. The default
            is 20 for very short sequences, and otherwise 0. With 20 or more, and no controls,
            they alone set the threshold, which is then usually lower.
        mask_repeats: Whether to skip tandem repeats and repeat families such as Alu, and to
            count long copies once.
        seed: The seed of every random choice.
        threads: Threads to use; by default all that this job may use.
        progress: True for a bar, or a function of (done, total).

    Returns:
        A list of `Motif`, the best first, whose `result` holds the tables and notes.

    Examples:
        >>> import numpy as np
        >>> import genesift as gs
        >>> flanks = np.random.default_rng(0).choice(list("ACGT"), (30, 2, 50))
        >>> peaks = ["".join([*left, "TGACGTCA", *right]) for left, right in flanks]
        >>> best = gs.find_motifs(peaks)[0]
        >>> best.consensus, len(best.sites), best.significant
        ('TGACGTCA', 30, True)
    """
    count = whole_number("motifs", motifs, 1, 1000)
    widths = _widths(width, min_width, max_width)
    one_of("model", model, (None, *get_args(SiteModel)))
    one_of("both_strands", both_strands, (None, True, False))
    if shuffles is not None:
        shuffles = whole_number("shuffles", shuffles, 0, 100_000)
    compute = Compute(seed, threads, progress)
    regions = Regions(genome, upstream, around, genes is not None)
    with notes.collect() as messages:
        given = regions.sequences(sequences, "the sequences")
        collection = collection_for(given.alphabet, known, taxon)
        left_out: dict[str, str] = {}
        groups = gene_groups(given, genes, cluster, gene_names, left_out)
        groups = _long_enough(given, groups, widths[0], left_out)
        chosen = given.take(sorted({at for group in groups for at in group.positions}))
        # With genes, the controls are all the sequences, less those of each search in turn.
        others = given if controls is None else regions.sequences(controls, "the controls")
        excluded = [group.positions if controls is None else [] for group in groups]
        control_count = _count_controls(others, excluded, widths[0], controls is not None)
        model = _model(model, min(len(group.positions) for group in groups))
        both_strands = given.alphabet == "ACGT" if both_strands is None else bool(both_strands)
        if given.alphabet == "ACGU" and not both_strands:
            notes.note("The sequences are RNA, so only the given strand is searched.")
        control_codes = others.codes if control_count else []
        letters = sum(map(len, chosen.codes + control_codes))
        require_memory(
            letters * BYTES_PER_LETTER,
            f"searching {letters:,} letters",
            "Use fewer or shorter sequences.",
        )

        finder = core.Finder(
            control_codes,
            widths=widths,
            both_strands=both_strands,
            any_number=model == "any",
            mask_repeats=bool(mask_repeats),
            key=seeds.key(compute.seed, "motif search"),
            runner=compute.silent().runner(),
        )
        search = Search(finder, count, shuffles, control_count > 0, len(groups))
        outcomes = [
            search.run(
                given.take(group.positions),
                own,
                group.cluster,
                compute.part(100 * done, 100, 100 * len(groups)),
            )
            for done, (group, own) in enumerate(zip(groups, excluded, strict=True))
        ]
        has_repeats = _note_masking(outcomes, chosen)
        strictest = max(outcomes, key=lambda outcome: outcome.threshold)
        if strictest.shuffles:
            made = counted(strictest.shuffles, "shuffle")
            notes.note(f"By {made}, scores from {strictest.threshold:.1f} count.")
    found = [motif for outcome in outcomes for motif in outcome.motifs]
    found.sort(key=lambda motif: -motif.score)
    shares = np.mean([outcome.findings["shares"] for outcome in outcomes], axis=0)
    result = MotifResult(
        motifs=with_matches(found, collection, compute),
        lengths=chosen.lengths.sort_index(),
        background=tuple(shares.tolist()),
        alphabet=given.alphabet,
        both_strands=both_strands,
        clusters={group.cluster: len(group.positions) for group in groups if group.cluster},
        gene_sets={
            each.cluster: each.gene_set for each in groups if each.cluster and each.gene_set
        },
        has_more=any(outcome.has_more for outcome in outcomes),
        has_repeats=has_repeats,
        parameters={
            "method": "em",
            "motifs": count,
            "min_width": widths[0],
            "max_width": widths[1],
            "model": model,
            "both_strands": both_strands,
            "sequences": len(chosen),
            "controls": control_count,
            "background_order": max(outcome.findings["order"] for outcome in outcomes),
            "mask_repeats": bool(mask_repeats),
            "shuffles": strictest.shuffles,
            "threshold": strictest.threshold,
            "known": collection and collection.title,
            "seed": compute.seed,
        },
        notes=tuple(messages),
        left_out=left_out_table(dict(sorted(left_out.items()))),
    )
    return MotifList(result)


def _widths(width: int | None, least: int | None, most: int | None) -> tuple[int, int]:
    if width is not None and (least is not None or most is not None):
        raise OptionError(
            f"{option_name('width')} fixes the width. Leave out the least and the greatest."
        )
    given = {"width": width, "min_width": least, "max_width": most}
    checked = {
        option: whole_number(option, value, 4, core.MAX_WIDTH)
        for option, value in given.items()
        if value is not None
    }
    if width is not None:
        return checked["width"], checked["width"]
    least = checked.get("min_width", min([MIN_MOTIF_WIDTH, *checked.values()]))
    most = checked.get("max_width", max(MAX_MOTIF_WIDTH, least))
    if least > most:
        raise OptionError(
            f"{option_name('min_width', least)} is more than {option_name('max_width', most)}."
        )
    return least, most


def _long_enough(
    sequences: Sequences, groups: list[Group], width: int, left_out: dict[str, str]
) -> list[Group]:
    """The groups, less the sequences that can hold no site, which are added to `left_out`."""
    wanted = sorted({at for group in groups for at in group.positions})
    short = {wanted[at] for at in sequences.take(wanted).shorter_than(width)}
    if len(short) == len(wanted):
        raise _too_short(sequences, width)
    if short:
        names = sorted(sequences.names[at] for at in short)
        left_out.update(dict.fromkeys(names, f"under {width} bases in a row"))
        notes.warn(
            f"Left out {counted(len(names), 'sequence')} with under {width} bases in a row: "
            f"{listed(names)}."
        )
    kept = ([at for at in group.positions if at not in short] for group in groups)
    return [group._replace(positions=own) for group, own in zip(groups, kept, strict=True) if own]


def _count_controls(
    others: Sequences, excluded: list[list[int]], width: int, are_given: bool
) -> int:
    """The least number of controls that a search has."""
    if max(map(len, excluded)) == len(others):
        return 0
    usable = set(range(len(others))).difference(others.shorter_than(width))
    count = min(len(usable.difference(own)) for own in excluded)
    if are_given and not count:
        raise _too_short(others, width)
    if len(excluded) > 1 and not are_given:
        notes.note(f"Each cluster was compared with the rest of the {len(usable):,} sequences.")
    elif count:
        notes.note(f"Motifs must be enriched over {counted(count, 'control sequence')}.")
    return count


def _too_short(sequences: Sequences, width: int) -> DataError:
    return DataError(
        f"Every one of {sequences.source} is shorter than the motif's width: none has {width} "
        f"bases in a row. Give longer sequences, or a smaller {option_name('width')}."
    )


def _model(model: SiteModel | None, sequences: int) -> SiteModel:
    if model == "zoops" and sequences < 2:
        raise DataError(
            f"One sequence cannot share a motif. Give more, or use {option_name('model', 'any')} "
            "to look for one that recurs within it."
        )
    if model is None and sequences < 3:
        notes.note(
            f"With only {counted(sequences, 'sequence')}, each may hold any number of sites."
        )
        return "any"
    return model or "zoops"


def _note_masking(outcomes: list[Outcome], sequences: Sequences) -> bool:
    """Say what was masked, and return whether it was enough to hide a motif."""
    findings = [outcome.findings for outcome in outcomes]
    keep = option_name("mask_repeats", False)
    if families := sum(each["families"] for each in findings):
        skipped = counted(families, "family", "families")
        notes.note(f"Skipped {skipped} of repeats: stretches that stay alike for 50 letters.")
    if any(each["families"] == core.MAX_FAMILIES for each in findings):
        notes.warn(
            f"The search ended at {core.MAX_FAMILIES} families of repeats. Give sequences in which "
            f"repeats are N, or use {keep}."
        )
    letters = sum(map(len, sequences.codes))
    tandem = sum(each["tandem_letters"] for each in findings)
    copied = sum(each["copied_letters"] for each in findings)
    for masked, what in (
        (tandem, "are tandem repeats, and were skipped"),
        (copied, "copy other stretches, and were counted once"),
    ):
        if masked > letters / 3:
            notes.warn(f"{masked:,} of {letters:,} letters {what}. Use {keep} to search them all.")
        elif masked:
            notes.note(f"{masked:,} of {letters:,} letters {what}.")
    return families > 0 or tandem + copied > letters / 20
