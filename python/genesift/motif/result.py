"""Motifs, their sites, and the result that holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import _options
from genesift._runtime.compute import Compute
from genesift.errors import counted, option_name
from genesift.io.motifs import GENOME_COLUMNS
from genesift.motif.known import Collection, Match
from genesift.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SITE_COLUMNS = ["sequence", "start", "end", "strand", "site", "score"]

MATCH_LEVEL = 0.05
"""The greatest p-value of a known motif that gives one of ours its name."""

_IUPAC = "-ACMGRSVTWYHKDBN"  # by the sum of A = 1, C = 2, G = 4 and T = 8


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Motif:
    """One motif.

    Attributes:
        counts: How many sites have A, C, G and T (or U) in each column: width × 4 integers.
            `counts[::-1, ::-1]` is the other strand.
        sites: One row for each: `sequence`; `start` (from 0) and `end` (exclusive) on the given
            strand; `strand`; the `site` as the motif reads; its log likelihood ratio, `score`, in
            bits. If the sequences' places in a genome are known, also `chromosome`,
            `genome_start`, `genome_end` and `genome_strand`.
        score: From `find_motifs`, the evidence for it, as the natural log of the odds. From
            `simple_consensus`, the information content in bits.
        significant: Whether the score is more than chance gives; None if that was not tested.
        p_value: The share of shuffles that score as well, if any were made.
        enrichment: How many times as dense its matches are as in the controls, if there are any.
        share: The share of the sequences that have a site.
        background_share: The same among the controls or, without any, among shuffles.
        cluster: The cluster in whose promoters it was found, if any.
        matches: The known motifs that are most like it, the best first, significant or not.
        alphabet: "ACGT", or "ACGU" for RNA.
    """

    counts: NDArray[np.int64]
    sites: pd.DataFrame
    score: float
    significant: bool | None = None
    p_value: float | None = None
    enrichment: float | None = None
    share: float = 1.0
    background_share: float | None = None
    cluster: int | None = None
    matches: Sequence[Match] = ()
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

    @property
    def core(self) -> slice:
        """The columns without the flanks that allow three letters or four."""
        definite = [at for at, code in enumerate(self.pattern) if code not in "BDHVN"]
        return slice(definite[0], definite[-1] + 1) if len(definite) > 3 else slice(0, self.width)

    @property
    def known(self) -> list[str]:
        """The names of the `matches` that chance would not give (p ≤ 0.05)."""
        names = (match.name for match in self.matches if match.p_value <= MATCH_LEVEL)
        return list(dict.fromkeys(names))

    @property
    def known_p_value(self) -> float | None:
        """The p-value of the best of the `matches`."""
        return self.matches[0].p_value if self.matches else None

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
        return f"<Motif {headline(self)}: {sites}, score {self.score:.1f}{weak}>"


def headline(motif: Motif) -> str:
    """A motif in a few letters: `ACGCGT (like MBP1)`."""
    return motif.pattern[motif.core] + "".join(f" (like {name})" for name in motif.known[:1])


def with_matches(
    motifs: Sequence[Motif], collection: Collection | None, compute: Compute
) -> tuple[Motif, ...]:
    """The motifs, each with the known ones that are most like its core."""
    if collection is None or not motifs:
        return tuple(motifs)
    cores = [motif.core for motif in motifs]
    matrices = [motif.counts[core] for motif, core in zip(motifs, cores, strict=True)]
    is_dna = motifs[0].alphabet == "ACGT"
    found = collection.matches(matrices, is_dna, _options.KNOWN_MATCHES, compute.silent())
    return tuple(
        replace(motif, matches=[each._replace(offset=each.offset + core.start) for each in matches])
        for motif, core, matches in zip(motifs, cores, found, strict=True)
    )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MotifResult(Result):
    """The motifs of one search, with what their figures and files need.

    Attributes:
        motifs: The motifs, the best first.
        lengths: The length of each sequence searched, by the name that the sites use.
        background: The share of A, C, G and T (or U) that the motifs were measured against.
        alphabet: "ACGT", or "ACGU" for RNA.
        both_strands: Whether sites were sought on the other strand too.
        clusters: The number of sequences searched in each cluster, if there were clusters.
        gene_sets: The best gene set of each cluster that has one.
        has_more: Whether a significant motif remains beyond the number asked for.
        has_repeats: Whether a family of repeats, or over 5% of the letters, was masked.
    """

    motifs: Sequence[Motif]
    lengths: "pd.Series[int]"
    background: tuple[float, ...]
    alphabet: str
    both_strands: bool
    clusters: Mapping[int, int] = field(default_factory=dict)
    gene_sets: Mapping[int, str] = field(default_factory=dict)
    has_more: bool = False
    has_repeats: bool = False

    def tables(self) -> dict[str, pd.DataFrame]:
        """`motifs`; `sites`, whose `motif` column is the rank; and `by_cluster`, for several."""
        fields = ["width", "pattern", "significant", "p_value", "enrichment", "cluster", "known"]
        fields += ["known_p_value", "share", "background_share"]
        rows = [
            [rank, motif.consensus, motif.score, len(motif.sites)]
            + [_cell(getattr(motif, name)) for name in fields]
            for rank, motif in enumerate(self.motifs, 1)
        ]
        motifs = pd.DataFrame(rows, columns=["rank", "consensus", "score", "sites", *fields])
        numbers = ("p_value", "enrichment", "known_p_value", "background_share")
        sites = [motif.sites.assign(motif=rank) for rank, motif in enumerate(self.motifs, 1)]
        every_site = pd.concat(sites, ignore_index=True) if sites else pd.DataFrame()
        places = [column for column in GENOME_COLUMNS if column in every_site]
        tables = {
            "motifs": motifs.astype({"cluster": "Int64", **dict.fromkeys(numbers, "float64")}),
            "sites": every_site.reindex(columns=["motif", *SITE_COLUMNS, *places]),
        }
        if len(self.clusters) > 1:
            tables["by_cluster"] = self._by_cluster()
        return tables

    def _by_cluster(self) -> pd.DataFrame:
        rows = []
        for cluster, size in self.clusters.items():
            own = [each for each in self.motifs if each.cluster == cluster and each.significant]
            rows.append(
                [cluster, size, self.gene_sets.get(cluster, ""), "; ".join(map(headline, own))]
            )
        table = pd.DataFrame(rows, columns=["cluster", "sequences", "gene_set", "motifs"])
        return table if self.gene_sets else table.drop(columns="gene_set")

    def finding(self) -> str:
        """How many motifs count, and the best of them."""
        searched = counted(len(self.lengths), "sequence")
        if len(self.clusters) > 1:
            searched = f"the promoters of {len(self.clusters):,} clusters"
        keep = option_name("mask_repeats", False)
        masked = f" Repeats were masked; {keep} searches them too." * self.has_repeats
        if not self.motifs:
            return f"No motif was found in {searched}.{masked}"
        best = self.motifs[0]
        if best.significant is None:
            return (
                f"The best alignment of {searched} is {best.consensus}, with {best.score:.2f} bits."
            )
        significant = [motif for motif in self.motifs if motif.significant]
        if not significant:
            is_keenest = self.parameters["shuffles"] or self.parameters["controls"]
            return (
                f"No significant motif was found in {searched}. The best, "
                f"{best.pattern[best.core]}, scores {best.score:.1f}, which chance could give."
                + ("" if is_keenest else " A shuffle test may be keener.")
                + masked
            )
        found = f"Found {counted(len(significant), 'significant motif')} in"
        option = option_name("motifs", self.parameters["motifs"] + 3)
        more = f" More remain, which {option} would list." * self.has_more
        if len(self.clusters) < 2:
            return f"{found} {searched}. The best is {self._described(significant[0])}.{more}"
        leaders: dict[int | None, Motif] = {}
        for motif in significant:
            leaders.setdefault(motif.cluster, motif)
        examples = " ".join(
            f"{self._cluster_name(motif)} has {self._described(motif)}."
            for motif in list(leaders.values())[:3]
        )
        return f"{found} {len(leaders):,} of {len(self.clusters):,} clusters. {examples}{more}"

    def _cluster_name(self, motif: Motif) -> str:
        gene_set = self.gene_sets.get(motif.cluster or 0)
        return f"Cluster {motif.cluster}" + (f" ({gene_set})" if gene_set else "")

    def _described(self, motif: Motif) -> str:
        others = "the controls" if self.parameters["controls"] else "their shuffles"
        return (
            f"{headline(motif)}, in {percent(motif.share)} of the sequences and "
            f"{percent(motif.background_share or 0)} of {others}"
        )


def percent(share: float) -> str:
    """A share to two figures: `33%`, `4.7%`."""
    return f"{share:.0%}" if share >= 0.1 or not share else f"{100 * share:.2g}%"


def _cell(value: object) -> object:
    return ",".join(value) if isinstance(value, list) else value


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
