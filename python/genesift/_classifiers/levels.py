"""Each sample's overall level: its mean and SD over the genes.

Another platform, log base or unit changes those two. Setting them right for each sample, as a
z-score does, lets a model call it without seeing the rest of its cohort.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from genesift._core import lda as core
from genesift._runtime.compute import Compute
from genesift._stats.moments import class_means, class_squares
from genesift.matrix import Floats, Matrix

MIN_GENES = 20
"""With fewer genes, a sample's mean and SD say more of its class than of its scale."""
USUAL_SDS = 3.0
"""The half-width of the training range, in SDs of the training samples."""
SUBSET_SDS = 8.0, 5.0
"""The same for the error that absent genes add to the mean, and to the SD. These are wider because
the genes of a signature move together."""
MIN_TOLERANCE = 0.02


class SampleLevels(NamedTuple):
    """For each sample: the genes that it has, its level over those, and the level to expect."""

    genes: Floats
    mean: Floats
    sd: Floats
    usual_mean: Floats
    usual_sd: Floats

    @classmethod
    def of(cls, by_gene: Floats, means: Floats, variances: Floats, compute: Compute) -> Self:
        """`means` and `variances` describe the genes in the training samples."""
        found = core.sample_levels(by_gene, means, variances, compute.runner())
        genes, mean, variance, usual_mean, usual_variance = found.T
        sd, usual_sd = (np.sqrt(np.where(v > 0, v, np.nan)) for v in (variance, usual_variance))
        return cls(genes, mean, sd, usual_mean, usual_sd)

    def standardised(self, values: Floats) -> Floats:
        """Samples × some genes, as each sample's z-scores, put back on the usual level."""
        gain = (self.usual_sd / self.sd)[:, None]
        return np.asarray((values - self.mean[:, None]) * gain + self.usual_mean[:, None])


def z_scores(matrix: Matrix, part: Matrix, compute: Compute) -> Matrix:
    """Some genes of `matrix`, with each sample scaled to mean 0 and SD 1 over all of them."""
    zeros = np.zeros(len(matrix.genes))
    levels = SampleLevels.of(matrix.by_gene(), zeros, zeros + 1, compute)
    return replace(part, data=levels.standardised(part.values))


@dataclass(frozen=True)
class Levels:
    """The levels of the training samples, as averages from which any set of genes has its own.

    Attributes:
        means: The mean of each gene that preprocessing keeps.
        variances: The variance of each.
        centres: The samples' mean shift, in typical SDs of a gene, and their mean log ratio of SDs.
        spreads: The SDs of those two.
    """

    SHAPES: ClassVar = {"means": "A", "variances": "A", "centres": "2", "spreads": "2"}
    means: Floats
    variances: Floats
    centres: Floats
    spreads: Floats

    @classmethod
    def fit(cls, matrix: Matrix, compute: Compute) -> Self:
        one_class = np.zeros(len(matrix.samples), np.uint8)
        counts, means = class_means(matrix.values, one_class, 1)
        variances = class_squares(matrix.values, one_class, means) / np.maximum(counts, 1)
        genes = cls(means[0], variances[0], np.zeros(2), np.zeros(2))
        departures = np.nan_to_num(genes._departures(genes.measure(matrix.by_gene(), compute)))
        # The last bits of `log` vary between processors.
        centres, spreads = departures.mean(axis=1).round(6), departures.std(axis=1).round(6)
        return cls(means[0], variances[0], centres, spreads)

    def measure(self, by_gene: Floats, compute: Compute) -> SampleLevels:
        """The levels of a table with the training genes, which are NaN where it lacks them."""
        return SampleLevels.of(by_gene, self.means, self.variances, compute)

    def are_unusual(self, by_gene: Floats, compute: Compute) -> NDArray[np.bool_]:
        """Which samples lie outside the range of the training samples."""
        levels = self.measure(by_gene, compute)
        gene_sd = SampleLevels.of(by_gene, 0 * self.means, self.variances, compute).usual_sd
        subset_error = np.sqrt(1 / np.maximum(levels.genes, 1) - 1 / len(self.means))
        allowance = np.outer(SUBSET_SDS, subset_error)
        allowance[0] *= gene_sd / self._typical_sd
        tolerance = USUAL_SDS * self.spreads[:, None] + allowance + MIN_TOLERANCE
        outside = np.abs(self._departures(levels) - self.centres[:, None]) > tolerance
        return np.asarray(outside.any(axis=0))

    @property
    def _typical_sd(self) -> float:
        return float(np.sqrt(self.variances.mean())) or 1.0

    def _departures(self, levels: SampleLevels) -> Floats:
        shift = (levels.mean - levels.usual_mean) / self._typical_sd
        return np.array([shift, np.log(levels.sd / levels.usual_sd)])
