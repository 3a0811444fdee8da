"""The default motif finder: EM from many seeds, against a Markov background."""

import math
from statistics import median
from typing import TYPE_CHECKING, get_args

import numpy as np

from genesift import _options, notes
from genesift._core import motif as core
from genesift._options import MAX_MOTIF_WIDTH, MIN_MOTIF_WIDTH, MOTIF_SHUFFLES, SiteModel
from genesift._runtime import seeds
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift.errors import DataError, OptionError, counted, listed, on_command_line, option_name
from genesift.motif.genes import Genes, split_promoters
from genesift.motif.result import Motif, MotifList, MotifResult, aligned
from genesift.motif.sequences import Sequences, SequencesLike, as_sequences
from genesift.result import left_out_table

if TYPE_CHECKING:
    from genesift._core.motif import Findings, Found

SIGNIFICANT = 3.0
"""The least significant score: odds of 20 to 1."""

BYTES_PER_LETTER = 24


def find_motifs(
    sequences: SequencesLike,
    *,
    motifs: int = _options.MOTIFS,
    width: int | None = None,
    min_width: int | None = None,
    max_width: int | None = None,
    model: SiteModel | None = None,
    both_strands: bool | None = None,
    controls: SequencesLike | None = None,
    genes: Genes | None = None,
    cluster: int | None = None,
    shuffles: int | None = None,
    mask_repeats: bool = True,
    seed: int = _options.SEED,
    threads: int | None = None,
    progress: Progress = None,
) -> MotifList:
    """Find the motifs that DNA or RNA sequences share, with their widths and sites.

    Args:
        sequences: What `read_fasta` returns, a dict by name, or plain strings.
        motifs: The most motifs to return. No two share a site; weak ones are marked.
        width: One width for every motif, from 4 to 32. By default each finds its own.
        min_width: The least width (default 6).
        max_width: The greatest width (default 24).
        model: "zoops" for zero or one site per sequence, or "any" for any number.
            The default is "zoops", unless there are under three sequences.
        both_strands: Whether sites may lie on the other strand. By default, unless it is RNA.
        controls: Sequences in which a motif must be rarer in order to count.
        genes: Search only the sequences of these genes, with the others as controls unless
            `controls` is given. A list of ids, or a clustering from `qt_clusters` or
            `kmeans_clusters` (the result, its `labels`, or a table with `id` and `cluster`).
        cluster: The cluster to take from `genes`.
        shuffles: How many dinucleotide shuffles a significant motif must outscore. The default
            is 20 for very short sequences, and otherwise 0. With 20 or more they alone set
            the threshold, which is then usually lower.
        mask_repeats: Whether to skip tandem repeats and repeat families such as Alu, and to
            count long exact copies once.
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
    runner = compute.runner()
    with notes.collect() as messages:
        chosen, others, left_out = split_promoters(as_sequences(sequences), genes, cluster)
        if controls is not None:
            others = as_sequences(controls, "the controls")
        chosen = _long_enough(chosen, widths[0], left_out)
        if len(others):
            others = _long_enough(others, widths[0], left_out)
            notes.note(f"Motifs must be rarer in {counted(len(others), 'control sequence')}.")
        model = _model(model, len(chosen))
        both_strands = chosen.alphabet == "ACGT" if both_strands is None else bool(both_strands)
        if chosen.alphabet == "ACGU" and not both_strands:
            notes.note("The sequences are RNA, so only the given strand is searched.")
        letters = sum(map(len, chosen.codes + others.codes))
        require_memory(
            letters * BYTES_PER_LETTER,
            f"searching {letters:,} letters",
            "Use fewer or shorter sequences.",
        )

        finder = core.Finder(
            chosen.codes,
            widths=widths,
            both_strands=both_strands,
            any_number=model == "any",
            mask_repeats=bool(mask_repeats),
            key=seeds.key(compute.seed, "motif search"),
        )
        findings = finder.find(others.codes, count, runner)
        found = sorted(findings["motifs"], key=lambda each: -each["score"])
        _note_masking(findings, chosen)
        if shuffles is None:
            promising = bool(found) and found[0]["score"] >= SIGNIFICANT
            shuffles = MOTIF_SHUFFLES if promising and _is_short(chosen, findings) else 0
        null_scores = finder.shuffled_scores(shuffles, runner) if shuffles else []
        threshold = _threshold(null_scores)
        if shuffles:
            notes.note(f"By {counted(shuffles, 'shuffle')}, scores from {threshold:.1f} count.")
    result = MotifResult(
        motifs=tuple(_motif(each, chosen, threshold, null_scores) for each in found),
        lengths=chosen.lengths.sort_index(),
        background=tuple(findings["shares"]),
        alphabet=chosen.alphabet,
        both_strands=both_strands,
        parameters={
            "method": "em",
            "motifs": count,
            "min_width": widths[0],
            "max_width": widths[1],
            "model": model,
            "both_strands": both_strands,
            "sequences": len(chosen),
            "controls": len(others),
            "background_order": findings["order"],
            "mask_repeats": bool(mask_repeats),
            "shuffles": shuffles,
            "threshold": threshold,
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


def _long_enough(sequences: Sequences, width: int, left_out: dict[str, str]) -> Sequences:
    """The sequences that can hold a site. The others are added to `left_out`."""
    fits = sequences.fit(width)
    if not any(fits):
        raise DataError(
            f"Every one of {sequences.source} is shorter than the motif's width: none has {width} "
            f"bases in a row. Give longer sequences, or a smaller {option_name('width')}."
        )
    if all(fits):
        return sequences
    short = sorted(sequences.where(not fit for fit in fits).names)
    left_out.update(dict.fromkeys(short, f"under {width} bases in a row"))
    notes.warn(
        f"Left out {counted(len(short), 'sequence')} with under {width} bases in a row: "
        f"{listed(short)}."
    )
    return sequences.where(fits)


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


def _note_masking(findings: "Findings", sequences: Sequences) -> None:
    if findings["families"]:
        passed = counted(findings["families"], "motif")
        notes.note(f"Passed over {passed} whose sites stay alike for 50 letters, as repeats do.")
    letters = sum(map(len, sequences.codes))
    for masked, what in (
        (findings["tandem_letters"], "are tandem repeats, and were skipped"),
        (findings["copied_letters"], "copy other stretches exactly, and were counted once"),
    ):
        if masked > letters / 3:
            keep = "--no-mask-repeats" if on_command_line.get() else "mask_repeats=False"
            notes.warn(f"{masked:,} of {letters:,} letters {what}. Use {keep} to search them all.")
        elif masked:
            notes.note(f"{masked:,} of {letters:,} letters {what}.")


def _is_short(sequences: Sequences, findings: "Findings") -> bool:
    """Whether composition alone could pass for a motif, so that shuffles are needed.

    A short sequence is all but spelt by its pairs of letters, of which a small set's background
    knows little.
    """
    return median(map(len, sequences.codes)) < (20 if findings["order"] == 2 else 50)


def _threshold(null_scores: list[float]) -> float:
    """The least significant score: past the best shuffle by as much as that is past the median."""
    scores = [score for score in null_scores if math.isfinite(score)]
    if not scores:
        return SIGNIFICANT
    threshold = SIGNIFICANT + 2 * max(scores) - median(scores)
    return threshold if len(null_scores) >= MOTIF_SHUFFLES else max(threshold, SIGNIFICANT)


def _motif(
    found: "Found", sequences: Sequences, threshold: float, null_scores: list[float]
) -> Motif:
    places, score = found["sites"], found["score"]
    # The motif reads along the strand that holds most of its sites.
    if places[:, 2].mean() > 0.5:
        places[:, 2] ^= 1
    counts, sites, _ = aligned(sequences, places, found["width"])
    sites["score"] = np.round(found["site_scores"].astype(float) / math.log(2), 3)
    as_good = sum(other >= score for other in null_scores)
    return Motif(
        counts=counts,
        sites=sites.sort_values(["sequence", "start"], ignore_index=True),
        score=score,
        significant=score >= threshold,
        p_value=(as_good + 1) / (len(null_scores) + 1) if null_scores else None,
        enrichment=found["enrichment"],
        alphabet=sequences.alphabet,
    )
