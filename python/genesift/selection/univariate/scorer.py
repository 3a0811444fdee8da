"""A kernel's scores on one table, under any labellings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from genesift._core import univariate as core
from genesift._runtime.compute import Compute
from genesift._stats.permutations import Labellings
from genesift.matrix import Floats

SCORES_AT_ONCE = 4_000_000
"""Each batch reads the table again, which costs as much as scoring fifteen labellings."""
MIN_PERMUTATIONS_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class Scorer:
    """A statistic of the kernel, bound to genes × samples.

    With two classes, a positive score means higher in the second; with a measure, rising with it.
    A ratio with no spread to divide by is ±10⁶, and too few values in a class give NaN.

    Attributes:
        kernel: The statistic's name in Rust.
        by_gene: The table.
        contrasts: 1 to compare all classes at once, or their number for each against the rest.
        s0: What SAM adds to the scatter.
    """

    kernel: str
    by_gene: Floats
    contrasts: int = 1
    s0: float = 0.0

    def scores(self, labellings: Labellings, compute: Compute) -> Floats:
        """Labellings × contrasts × genes."""
        count, samples = labellings.shape
        if self.contrasts > 1:
            is_member = labellings[:, None] == np.arange(self.contrasts)[:, None]
            labellings = is_member.view(np.uint8).reshape(-1, samples)
        scores = core.scores(self.by_gene, labellings, self.kernel, self.s0, compute.runner())
        return scores.reshape(count, self.contrasts, -1)

    def batch_size(self, copies: int) -> int:
        """How many labellings to score at once, given that their scores are copied."""
        genes, samples = self.by_gene.shape
        by_scores = SCORES_AT_ONCE // (copies * max(genes * self.contrasts, samples))
        return max(by_scores, MIN_PERMUTATIONS_AT_ONCE)


def strength(scores: Floats) -> Floats:
    """… × genes, from … × contrasts × genes: how far each score is from no difference."""
    if scores.shape[-2] == 1:
        return np.abs(scores[..., 0, :])
    return np.asarray(np.maximum(np.fmax.reduce(scores, axis=-2), 0.0))


def leading(scores: Floats, ranks: int) -> Floats:
    """The highest scores along the last axis, in order, with -∞ for NaN."""
    negated = -np.fmax(scores, -np.inf)
    if ranks < scores.shape[-1]:
        negated.partition(ranks)
    return -np.sort(negated[..., :ranks])
