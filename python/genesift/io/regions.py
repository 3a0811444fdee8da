"""The sequences of genomic regions and promoters, from BED, narrowPeak, GTF or GFF3 and a genome.

A sequence's name says where it lies, as in bedtools: `TP53::chr17:7687490-7687990(-)`.
"""

import re
from collections import Counter
from typing import NamedTuple, Self

import pandas as pd

from genesift import _options, notes
from genesift._runtime.checks import whole_number
from genesift._runtime.memory import require_memory
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io.features import Feature, read_features
from genesift.io.genome import Span, read_spans
from genesift.io.letters import reverse_complement
from genesift.io.text import FilePath

_BEDTOOLS = re.compile(r"(?:.*(?:::|\|))?([^:]+):([\d,]+)-([\d,]+)(?:\(([+.-]?)\)|(/rc))?")
_GALAXY = re.compile(r"[A-Za-z]+\d+_(chr.+)_(\d+)_(\d+)_([+-])()")


class Locus(NamedTuple):
    """Where a sequence lies. It starts from 0, and reads along the minus strand if `reverse`."""

    chromosome: str
    start: int
    end: int
    reverse: bool

    @classmethod
    def of(cls, name: str, length: int) -> Self | None:
        """The locus that a sequence's name gives, if it has the sequence's length."""
        if not (found := _BEDTOOLS.fullmatch(name) or _GALAXY.fullmatch(name)):
            return None
        chromosome, *ends, strand, reverse = found.groups()
        start, end = (int(number.replace(",", "") or 0) for number in ends)
        # bedtools counts from 0 and samtools from 1, and the length tells which this is.
        if end - length < 0 or start - (end - length) not in (0, 1):
            return None
        return cls(chromosome, end - length, end, strand == "-" or bool(reverse))


def read_regions(
    path: FilePath,
    genome: FilePath,
    *,
    upstream: int | None = None,
    around: int | None = None,
    for_genes: bool = False,
) -> "pd.Series[str]":
    """Read the sequences of regions, or the promoters of genes, from a genome.

    Args:
        path: A BED, narrowPeak, GTF or GFF3 file, plain or compressed.
        genome: A FASTA file, plain or compressed. Only the letters that are needed are kept.
        upstream: Take this many bases before each row's start, by strand; 0 takes the rows
            themselves. The default is 500 for GTF and GFF3, and otherwise 0.
        around: Take this many bases on each side of a peak's summit, or of a row's middle; 0 takes
            whole rows. The default is 100 where there is a summit or a single base.
        for_genes: Whether BED rows that have strands and differ in length are genes, so that
            `upstream` has its default of 500.

    Returns:
        The sequences, each along its own strand, by names such as `gene::chr1:100-600(+)`.

    Examples:
        >>> import pathlib, tempfile
        >>> import genesift as gs
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     genes, genome = pathlib.Path(folder, "genes.bed"), pathlib.Path(folder, "genome.fa")
        ...     _ = genes.write_text("chr1 0 6 CLN2 0 -"), genome.write_text(">chr1\\nTTACATGCGTAA")
        ...     gs.read_regions(genes, genome, upstream=4).to_dict()
        {'CLN2::chr1:6-10(-)': 'ACGC'}
    """
    upstream = None if upstream is None else whole_number("upstream", upstream, 0, 10**6)
    around = None if around is None else whole_number("around", around, 0, 10**6)
    if upstream and around:
        raise OptionError(f"Give {option_name('upstream')} or {option_name('around')}, not both.")
    features, are_genes = read_features(path)
    if upstream is None and around is None and (are_genes or _look_like_genes(features)):
        if are_genes or for_genes:
            upstream = _options.UPSTREAM
        else:
            notes.note(
                f"The rows of {path} are searched as they are. If they are genes, "
                f"{option_name('upstream', _options.UPSTREAM)} takes their promoters."
            )
    if upstream:
        spans = _promoters(features, upstream, path)
    else:
        spans = [_window(feature, around) for feature in features]
    letters = sum(end - start for start, end in spans)
    require_memory(4 * letters, f"reading {letters:,} letters", "Give fewer or shorter regions.")
    sequences = _fetched(features, spans, path, genome)
    index = pd.Index(list(sequences), name="name")
    series = pd.Series(list(sequences.values()), index=index, dtype=object, name="sequence")
    series.attrs["source"] = str(path)
    return series


def _look_like_genes(features: list[Feature]) -> bool:
    """Genes have strands and lengths of their own. Promoters that are already cut share one."""
    lengths = Counter(feature.end - feature.start for feature in features)
    stranded = sum(bool(feature.strand) and feature.summit is None for feature in features)
    return stranded > len(features) / 2 >= max(lengths.values())


def _promoters(features: list[Feature], upstream: int, path: FilePath) -> list[Span]:
    unstranded = [feature.name or feature.chromosome for feature in features if not feature.strand]
    if len(unstranded) > len(features) / 2:
        raise DataError(
            f"{option_name('upstream')} needs each gene's strand, but {path} gives none for "
            f"{listed(unstranded, 3)}. In BED, the sixth column is + or -."
        )
    if unstranded:
        notes.warn(f"Without a strand, these genes have no promoter: {listed(unstranded)}.")
    notes.note(
        f"Took the {upstream:,} bases upstream of {counted(len(features), 'gene')} in {path}. "
        f"{option_name('upstream', 0)} takes the rows themselves."
    )
    return [
        (feature.end, feature.end + upstream)
        if feature.strand == "-"
        else (max(feature.start - upstream, 0) if feature.strand else feature.start, feature.start)
        for feature in features
    ]


def _window(feature: Feature, around: int | None) -> Span:
    if around is None and (feature.summit is not None or feature.end - feature.start == 1):
        around = _options.AROUND_SUMMIT
    if not around:
        return feature.start, feature.end
    middle = (feature.start + feature.end) // 2 if feature.summit is None else feature.summit
    return max(middle - around, 0), middle + around


def _fetched(
    features: list[Feature], spans: list[Span], path: FilePath, genome: FilePath
) -> dict[str, str]:
    wanted: dict[str, list[Span]] = {}
    for feature, span in zip(features, spans, strict=True):
        wanted.setdefault(feature.chromosome, []).append(span)
    chromosomes = read_spans(genome, wanted)
    sequences, overhanging = {}, []
    for feature, span in zip(features, spans, strict=True):
        if not (chromosome := chromosomes.get(feature.chromosome)):
            continue
        if feature.end > chromosome.length:
            place = f"{feature.chromosome}:{feature.start}-{feature.end}"
            if feature.start >= chromosome.length:
                raise DataError(
                    f"In {path}, {place} lies past the end of its chromosome, which has "
                    f"{chromosome.length:,} bases in {genome}. Use the same assembly for both."
                )
            overhanging.append(place)
        letters = chromosome.letters.get(span, b"")
        name = f"{feature.name}::" * bool(feature.name)
        name += f"{chromosome.name}:{span[0]}-{span[0] + len(letters)}"
        name += f"({feature.strand})" * bool(feature.strand)
        letters = reverse_complement(letters) if feature.strand == "-" else letters
        sequences[name] = letters.decode("latin-1")
    if overhanging:
        notes.warn(f"These rows run past the end of their chromosome: {listed(overhanging, 3)}.")
    if absent := sorted(wanted.keys() - chromosomes.keys()):
        rows = counted(sum(len(wanted[name]) for name in absent), "row")
        notes.warn(
            f"Left out {rows} of {path} on chromosomes that {genome} lacks: {listed(absent)}."
        )
    return sequences
