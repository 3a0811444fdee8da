"""What a normalised table remembers of its counts, for the tests that depth would mislead."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift._runtime.compute import Compute
from genesift.errors import option_name
from genesift.matrix import Design, Floats, Matrix
from genesift.notes import note, sent_to

MIN_DISPERSION = 0.01
MAX_PANEL = 500


class Depths(NamedTuple):
    """A log's variance is near `dispersion + scales[sample] / means[gene]`.

    Attributes:
        scales: What each sample's counts were multiplied by; infinity for an empty sample.
        means: Each gene's mean count after that.
        dispersion: The squared coefficient of variation that counting does not explain.
    """

    scales: Floats
    means: Floats
    dispersion: float


@dataclass(frozen=True, eq=False)
class Counts:
    """The `Depths` by name, so that they outlast `Matrix.take`, and a way back to the counts.

    Attributes:
        tolerance: The ratio of two classes' depths from which their states would differ.
        thinned: Makes the table again from counts that are thinned to a common depth.
    """

    scales: pd.Series[float]
    means: pd.Series[float]
    dispersion: float
    tolerance: float
    thinned: Callable[[Compute], Matrix] | None = None


@dataclass(frozen=True)
class Normalised(Matrix):
    """A table after `log-norm`."""

    counts: Counts = field(kw_only=True, repr=False)

    @classmethod
    def of(cls, matrix: Matrix, counts: Counts) -> Normalised:
        return cls(
            **{part.name: getattr(matrix, part.name) for part in fields(Matrix)}, counts=counts
        )


def dispersion(means: Floats, variances: Floats, scales: Floats) -> float:
    """The median, over the brighter half of the genes, of the variance beyond counting's."""
    if not (expressed := means > 0).any():
        return MIN_DISPERSION
    bright = means >= np.median(means[expressed])
    excess = (variances[bright] / means[bright] - np.nanmean(scales)) / means[bright]
    return float(np.fmax(MIN_DISPERSION, np.median(excess)))


def depths_of(matrix: Matrix) -> Depths | None:
    """The depths of the samples and genes of a table, if it went through `log-norm`."""
    if not isinstance(matrix, Normalised):
        return None
    counts = matrix.counts
    scales = counts.scales.reindex(matrix.samples).fillna(np.inf)
    means = np.fmax(counts.means.reindex(matrix.genes).to_numpy(), 1e-9)
    return Depths(np.asarray(scales, np.float64), np.asarray(means, np.float64), counts.dispersion)


def at_one_depth(matrix: Matrix, design: Design, compute: Compute) -> Matrix:
    """`matrix`, made again from thinned counts if its classes differ in depth.

    Scaling cannot hide that a shallow sample has more zeros and coarser steps, and states see both.
    """
    if not isinstance(matrix, Normalised) or matrix.counts.thinned is None:
        return matrix
    medians = _log_sizes(matrix).groupby(design.classes.codes).median()
    if not (ratio := 2 ** (medians.max() - medians.min())) >= matrix.counts.tolerance:
        return matrix
    note(f"The classes differ {ratio:.1f}-fold in depth, so states are cut from thinned counts.")
    with sent_to():
        thinned = matrix.counts.thinned(compute)
    return thinned.take(
        thinned.samples.get_indexer(matrix.samples), thinned.genes.get_indexer(matrix.genes)
    )


def common_shift(matrix: Matrix, design: Design, features: int) -> str | None:
    """A sentence for the finding, if normalising a small panel removed a difference of classes."""
    if not isinstance(matrix, Normalised) or features >= MAX_PANEL:
        return None
    sizes = _log_sizes(matrix)
    by_class = sizes.groupby(design.classes.codes)
    means = by_class.mean()
    if not (ratio := 2 ** (means.max() - means.min())) >= 1.2:
        return None
    from scipy.special import fdtrc

    between, within = len(means) - 1, sizes.count() - len(means)
    explained = float((by_class.count() * (means - sizes.mean()) ** 2).sum())
    left = float(((sizes - by_class.transform("mean")) ** 2).sum())
    if left > 0 and fdtrc(between, within, explained * within / (left * between)) > 0.05:
        return None
    high, low = (
        design.classes.names[means.index[int(at)]] for at in (means.argmax(), means.argmin())
    )
    return (
        f"The totals differ by class: they are {ratio:.1f} times as high in {high} as in {low}. "
        f"With only {features:,} features that may be a real common shift and not loading, and "
        f"normalising removed it. To keep it, name {option_name('reference_genes')}, or use "
        f"{option_name('transform', 'log2')} with {option_name('center_samples', False)}."
    )


def _log_sizes(matrix: Normalised) -> pd.Series[float]:
    return pd.Series(-np.log2(matrix.counts.scales.reindex(matrix.samples).to_numpy()))
