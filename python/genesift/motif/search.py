"""One search by the default finder: its motifs, and the score from which they are significant."""

import math
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from genesift._core import motif as core
from genesift._options import MOTIF_SHUFFLES
from genesift._runtime.compute import Compute
from genesift.motif.result import Motif
from genesift.motif.sequences import Sequences
from genesift.motif.sites import aligned, site_table

if TYPE_CHECKING:
    from genesift._core.motif import Findings, Found

SIGNIFICANT = 3.0
"""The least significant score: odds of 20 to 1."""


class Outcome(NamedTuple):
    """What a search found."""

    motifs: list[Motif]
    findings: "Findings"
    shuffles: int
    threshold: float

    @property
    def has_more(self) -> bool:
        """Whether a significant motif remains."""
        return (self.findings["next_score"] or -math.inf) >= self.threshold


@dataclass(frozen=True)
class Search:
    """What the searches of one run share.

    Attributes:
        finder: The kernel, with its settings and controls.
        count: The most motifs of each search.
        shuffles: As the user gave it.
        has_controls: Whether the kernel has any.
        searches: How many there are, which all together should err as rarely as one.
    """

    finder: core.Finder
    count: int
    shuffles: int | None
    has_controls: bool
    searches: int

    def run(
        self, sequences: Sequences, excluded: list[int], cluster: int | None, compute: Compute
    ) -> Outcome:
        """Search the sequences, against the controls that are not at the `excluded` positions."""
        least = SIGNIFICANT + math.log(self.searches)
        findings = self.finder.find(
            sequences.codes,
            excluded,
            count=self.count,
            threshold=least,
            stop_at_weak=self.searches > 1,
            runner=compute.runner(),
        )
        found, shuffles = findings["motifs"], self.shuffles
        if shuffles is None:
            promising = any(each["score"] >= least for each in found)
            shuffles = MOTIF_SHUFFLES if promising and _is_short(sequences, findings) else 0
        null_scores = []
        if shuffles:
            runner = (compute if self.searches == 1 else compute.silent()).runner()
            null_scores = self.finder.shuffled_scores(sequences.codes, excluded, shuffles, runner)
        threshold = self._threshold(least, null_scores)
        motifs = [_motif(each, sequences, cluster, threshold, null_scores) for each in found]
        listed = [motif for motif in motifs if not (self.has_controls and _is_rarer(motif))]
        return Outcome(listed, findings, shuffles, threshold)

    def _threshold(self, least: float, null_scores: list[float]) -> float:
        """The least significant score: as far past the best shuffle as that is past the median."""
        scores = [score for score in null_scores if math.isfinite(score)]
        if not scores:
            return least
        threshold = least + 2 * max(scores) - median(scores)
        # Shuffles say nothing of how two sets of real sequences differ by chance.
        may_fall = len(null_scores) >= MOTIF_SHUFFLES and not self.has_controls
        return threshold if may_fall else max(threshold, least)


def _is_short(sequences: Sequences, findings: "Findings") -> bool:
    """Whether composition alone could pass for a motif, so that shuffles are needed.

    A short sequence is all but spelt by its pairs of letters, of which a small set's background
    knows little.
    """
    return median(map(len, sequences.codes)) < (20 if findings["order"] == 2 else 50)


def _is_rarer(motif: Motif) -> bool:
    """A significant motif is the denser, even if more controls have it by being longer."""
    return not motif.significant and motif.share < (motif.background_share or 0)


def _motif(
    found: "Found",
    sequences: Sequences,
    cluster: int | None,
    threshold: float,
    null_scores: list[float],
) -> Motif:
    places, score = found["sites"], found["score"]
    # The motif reads along the strand that holds most of its sites.
    if places[:, 2].mean() > 0.5:
        places[:, 2] ^= 1
    counts, codes = aligned(sequences, places, found["width"])
    sites = site_table(sequences, places, codes, found["site_scores"].astype(float) / math.log(2))
    as_good = sum(other >= score for other in null_scores)
    return Motif(
        counts=counts,
        sites=sites.sort_values(["sequence", "start"], ignore_index=True),
        score=score,
        significant=score >= threshold,
        p_value=(as_good + 1) / (len(null_scores) + 1) if null_scores else None,
        enrichment=found["enrichment"],
        share=len(set(places[:, 0].tolist())) / len(sequences),
        background_share=found["other_share"],
        cluster=cluster,
        alphabet=sequences.alphabet,
    )
