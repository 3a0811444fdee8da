"""Motifs for other programs: MEME, JASPAR, TRANSFAC and BED.

Every format is made from the integer counts of the reported sites, so they all agree.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.io.tsv import as_text

GENOME_COLUMNS = ["chromosome", "genome_start", "genome_end", "genome_strand"]
"""Where sites lie in the genome, if their sequences' names tell."""


class Motif(Protocol):
    """What the formats need of a motif."""

    @property
    def counts(self) -> NDArray[np.int64]: ...
    @property
    def sites(self) -> pd.DataFrame: ...
    @property
    def pattern(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def significant(self) -> bool | None: ...


class MotifResult(Protocol):
    """What the formats need of a search."""

    @property
    def motifs(self) -> Sequence[Motif]: ...
    @property
    def alphabet(self) -> str: ...
    @property
    def background(self) -> Sequence[float]: ...
    @property
    def both_strands(self) -> bool: ...


def meme_text(result: MotifResult) -> str:
    """MEME's minimal format. E is e^−score, at most 1, and is not MEME's own E-value."""
    shares = zip(result.alphabet, result.background, strict=True)
    lines = ["MEME version 4", "", f"ALPHABET= {result.alphabet}", ""]
    if result.alphabet == "ACGT":
        lines += ["strands: + -" if result.both_strands else "strands: +", ""]
    lines += [
        "Background letter frequencies",
        " ".join(f"{a} {share:.6f}" for a, share in shares),
        "",
    ]
    for name, motif in _named(result):
        sites = len(motif.sites)
        # Enough digits for a reader to get the counts back.
        digits = max(6, len(str(sites)) + 1)
        lines += [
            f"MOTIF {name} {motif.pattern}",
            f"letter-probability matrix: alength= 4 w= {len(motif.counts)} nsites= {sites} "
            f"E= {_e_value(motif)}",
            *(" ".join(f"{count / sites:.{digits}f}" for count in row) for row in motif.counts),
            "",
        ]
    return _joined(lines)


def jaspar_text(result: MotifResult) -> str:
    """JASPAR's count matrices. The format has T for U."""
    lines = []
    for name, motif in _named(result):
        lines.append(f">{name} {motif.pattern}")
        for letter, counts in zip("ACGT", motif.counts.T, strict=True):
            lines.append(f"{letter}  [{''.join(f' {count:5d}' for count in counts)} ]")
    return _joined(lines)


def transfac_text(result: MotifResult) -> str:
    """TRANSFAC's count matrices. The format has T for U."""
    lines = []
    for name, motif in _named(result):
        lines += [f"AC  {name}", "XX", f"ID  {name}", "XX", f"DE  {motif.pattern}", "XX"]
        lines.append("P0 " + "".join(f" {letter:>6}" for letter in "ACGT"))
        rows = zip(motif.counts, motif.pattern.replace("U", "T"), strict=True)
        for number, (counts, code) in enumerate(rows, 1):
            lines.append(f"{number:02d} {''.join(f' {count:6d}' for count in counts)}      {code}")
        lines += ["XX", "//"]
    return _joined(lines)


def bed_text(result: MotifResult) -> str:
    """The sites as BED6: in the genome if their place is known, or else within their sequences.

    The score is ten times the site's bits.
    """
    lines = []
    for name, motif in _named(result):
        sites = motif.sites.assign(score=(motif.sites["score"] * 10).clip(0, 1000).round())
        places = ["sequence", "start", "end", "strand"]
        rows = sites[places].to_numpy().tolist()
        if GENOME_COLUMNS[0] in sites:
            mapped = zip(rows, sites[GENOME_COLUMNS].to_numpy().tolist(), strict=True)
            rows = [within if pd.isna(place[0]) else place for within, place in mapped]
        for (sequence, start, end, strand), score in zip(rows, sites["score"], strict=True):
            sequence = as_text("_".join(sequence.split()))
            lines.append(f"{sequence}\t{start}\t{end}\t{name}\t{score:.0f}\t{strand}")
    return _joined(lines)


FORMATS: dict[str, Callable[[MotifResult], str]] = {
    "motifs.meme": meme_text,
    "motifs.jaspar": jaspar_text,
    "motifs.transfac": transfac_text,
    "sites.bed": bed_text,
}
"""Each file's name, and the function that makes its text."""


def _named(result: MotifResult) -> Iterator[tuple[str, Motif]]:
    return ((f"motif_{rank}", motif) for rank, motif in enumerate(result.motifs, 1))


def _e_value(motif: Motif) -> str:
    """Written from its logarithm, as it is often too small for a float."""
    if motif.significant is None or motif.score <= 0:
        return "1"
    exponent, fraction = divmod(-motif.score / math.log(10), 1)
    return f"{10**fraction:.2f}e{exponent:.0f}"


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
