"""Motifs, their sites, and the result that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.errors import counted
from genesift.motif.sequences import Sequences
from genesift.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SITE_COLUMNS = ["sequence", "start", "end", "strand", "site", "score"]

_IUPAC = "-ACMGRSVTWYHKDBN"  # by the sum of A = 1, C = 2, G = 4 and T = 8


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Motif:
    """One motif.

    Attributes:
        counts: How many sites have A, C, G and T (or U) in each column: width × 4 integers.
            `counts[::-1, ::-1]` is the other strand.
        sites: One row for each: `sequence`; `start` (from 0) and `end` (exclusive) on the given
            strand; `strand`; the `site` as the motif reads; its log likelihood ratio, `score`, in
            bits.
        score: From `find_motifs`, a lower bound on the natural log of the Bayes factor. From
            `simple_consensus`, the information content in bits.
        significant: Whether the score is more than chance gives; None if that was not tested.
        p_value: The share of shuffles that score as well, if any were made.
        enrichment: How many times as dense its matches are as in the controls, if there are any.
        alphabet: "ACGT", or "ACGU" for RNA.
    """

    counts: NDArray[np.int64]
    sites: pd.DataFrame
    score: float
    significant: bool | None = None
    p_value: float | None = None
    enrichment: float | None = None
    alphabet: str = "ACGT"

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.counts)

    @property
    def consensus(self) -> str:
        """The most common letter of each column."""
        return "".join(self.alphabet[letter] for letter in self.counts.argmax(axis=1))

    @property
    def pattern(self) -> str:
        """The consensus in IUPAC codes: the fewest letters that hold most of each column."""
        order = np.argsort(-self.counts, axis=1, kind="stable")
        held = np.take_along_axis(self.counts, order, axis=1).cumsum(axis=1) / len(self.sites)
        sizes = (held >= [0.7, 0.85, 0.95, 0]).argmax(axis=1) + 1
        codes = (_IUPAC[(1 << best[:size]).sum()] for best, size in zip(order, sizes, strict=True))
        return "".join(codes).replace("T", self.alphabet[3])

    def plot(self) -> "Figure":
        """Draw the logo, and for DNA its reverse complement."""
        from genesift.report.commands.motif import logo_chart
        from genesift.report.content import drawn

        return drawn(logo_chart(self).draw)

    def _repr_html_(self) -> str:
        from genesift.report.commands.motif import logo_chart
        from genesift.report.page import chart_view

        return chart_view(self.pattern, logo_chart(self))

    def __repr__(self) -> str:
        sites = counted(len(self.sites), "site")
        weak = ", not significant" if self.significant is False else ""
        return f"<Motif {self.pattern}: {sites}, score {self.score:.1f}{weak}>"


def aligned(
    sequences: Sequences, places: NDArray[np.int64], width: int
) -> tuple[NDArray[np.int64], pd.DataFrame, NDArray[np.uint8]]:
    """The counts, unscored table and codes of sites given as rows (sequence, start, reverse)."""
    windows = b"".join(sequences.codes[row][at : at + width] for row, at, _ in places.tolist())
    codes = np.frombuffer(windows, np.uint8).reshape(-1, width)
    codes = np.where(places[:, 2:], 3 - codes[:, ::-1], codes)
    counts = np.stack([(codes == letter).sum(axis=0) for letter in range(4)], axis=1)
    spelt = np.frombuffer(sequences.alphabet.encode(), np.uint8)[codes].tobytes().decode()
    table = {
        "sequence": [sequences.names[row] for row in places[:, 0].tolist()],
        "start": places[:, 1],
        "end": places[:, 1] + width,
        "strand": ["+-"[reverse] for reverse in places[:, 2].tolist()],
        "site": [spelt[at : at + width] for at in range(0, len(spelt), width)],
    }
    return counts, pd.DataFrame(table), codes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MotifResult(Result):
    """The motifs of one search, with what their figures and files need.

    Attributes:
        motifs: The motifs, the best first.
        lengths: The length of each sequence searched, by the name that the sites use.
        background: The share of A, C, G and T (or U) that the motifs were measured against.
        alphabet: "ACGT", or "ACGU" for RNA.
        both_strands: Whether sites were sought on the other strand too.
    """

    motifs: Sequence[Motif]
    lengths: "pd.Series[int]"
    background: tuple[float, ...]
    alphabet: str
    both_strands: bool

    def tables(self) -> dict[str, pd.DataFrame]:
        """`motifs`, and `sites`, whose `motif` column is the rank."""
        fields = ["width", "pattern", "significant", "p_value", "enrichment"]
        rows = [
            [
                rank,
                motif.consensus,
                motif.score,
                len(motif.sites),
                *(getattr(motif, name) for name in fields),
            ]
            for rank, motif in enumerate(self.motifs, 1)
        ]
        motifs = pd.DataFrame(rows, columns=["rank", "consensus", "score", "sites", *fields])
        sites = [motif.sites.assign(motif=rank) for rank, motif in enumerate(self.motifs, 1)]
        every_site = pd.concat(sites, ignore_index=True) if sites else pd.DataFrame()
        return {
            "motifs": motifs.astype({"p_value": float, "enrichment": float}),
            "sites": every_site.reindex(columns=["motif", *SITE_COLUMNS]),
        }

    def finding(self) -> str:
        """How many motifs count, and the best of them."""
        searched = counted(len(self.lengths), "sequence")
        if not self.motifs:
            return f"No motif was found in {searched}."
        best = self.motifs[0]
        if best.significant is None:
            return (
                f"The best alignment of {searched} is {best.consensus}, with {best.score:.2f} bits."
            )
        if not best.significant:
            return (
                f"No significant motif was found in {searched}. "
                f"The best, {best.pattern}, scores {best.score:.1f}, which chance could give."
                + ("" if self.parameters["shuffles"] else " A shuffle test may be keener.")
            )
        found = counted(sum(bool(motif.significant) for motif in self.motifs), "significant motif")
        holders = counted(best.sites["sequence"].nunique(), "sequence")
        denser = (
            f", {best.enrichment:.1f} times as dense as in the controls" if best.enrichment else ""
        )
        return (
            f"Found {found} in {searched}. The best is {best.pattern} (score {best.score:.1f}), "
            f"with {len(best.sites):,} sites in {holders}{denser}."
        )


class MotifList(list[Motif]):
    """A list of motifs, the best first. Its `result` holds the tables, parameters and notes."""

    def __init__(self, result: MotifResult) -> None:
        super().__init__(result.motifs)
        self.result = result

    def plot(self, name: str | None = None, number: int | None = None) -> "Figure":
        """Draw a figure of `result`; see `Result.plot`."""
        return self.result.plot(name, number)

    def _repr_html_(self) -> str:
        return self.result._repr_html_()
