"""Telling log-like values, linear intensities and counts apart."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from genesift.errors import DataError, LimitError, counted, listed, option_name
from genesift.matrix import Floats, Indices, Matrix, Table, as_matrix, extremes, name_order

Scale: TypeAlias = Literal["log", "linear", "counts"]

LARGEST_LOG = 30.0
"""log2 of a billion: few logged measurements are larger."""
LARGEST_BOUNDED = 100.0
"""Percentages and qPCR cycles stay under this, and need no logarithm either."""
MIN_GENES = 20
"""With fewer genes, a sample's total or mean says more of those genes than of the sample."""
BACKGROUND = 20.0
"""No scanner or mass spectrometer reads less than this."""
_MAX_CODES = 5
_MAX_MAGNITUDE = 1e140
_EXCERPT_CELLS, _EXCERPT_GENES, _EXCERPT_SAMPLES = 1 << 16, 200, 4000


def detect_scale(matrix: Table) -> Scale:
    """Whether a table holds "counts", "linear" intensities, or "log"-like values.

    "log" stands for all that needs no transform: logs, log ratios, standardised values,
    proportions and genotypes.

    Args:
        matrix: Samples × genes.

    Examples:
        >>> from genesift.preprocess import detect_scale
        >>> detect_scale([[0, 12, 5400], [3, 40, 870]])
        'counts'
    """
    table = as_matrix(matrix)
    return Distribution.of(table, name_order(table.genes)).scale


@dataclass(frozen=True, eq=False)
class Distribution:
    """How a table's values lie: their exact extremes, and an even spread of genes for the rest."""

    table: Matrix
    order: Indices
    """The table's genes in name order."""
    least: float
    greatest: float

    @classmethod
    def of(cls, table: Matrix, order: Indices) -> Distribution:
        if table.genotypes is not None:
            return cls(table, order, 0.0, 2.0)
        if table.sparse is None:
            return cls(table, order, *extremes(table.values))
        least, greatest = extremes(table.sparse.data[np.newaxis])
        if table.sparse.nnz < len(table.samples) * len(table.genes):
            least, greatest = min(least, 0.0), max(greatest, 0.0)
        return cls(table, order, least, greatest)

    @cached_property
    def excerpt(self) -> Matrix:
        """Enough genes to judge by. Of very many samples, too, an even spread will do."""
        samples, genes = self.table.shape
        rows = None
        if samples > _EXCERPT_SAMPLES:
            rows = name_order(self.table.samples)[:: -(-samples // _EXCERPT_SAMPLES)]
        step = max(genes // max(_EXCERPT_CELLS // samples, _EXCERPT_GENES), 1)
        return self.table.take(rows, self.order[::step])

    @cached_property
    def values(self) -> Floats:
        """The excerpt's values in rising order, without the missing ones."""
        ascending = np.sort(self.excerpt.values, axis=None)
        return ascending[: np.searchsorted(ascending, np.nan)]

    @cached_property
    def positive(self) -> Floats:
        return self.values[np.searchsorted(self.values, 0, "right") :]

    @cached_property
    def scale(self) -> Scale:
        least, greatest = self.least, self.greatest
        if greatest <= 2 or (least < 0 and greatest <= LARGEST_BOUNDED):
            return "log"
        positive = self.positive
        # A few stray values do not make a table of logs unlogged.
        is_bounded = (
            greatest <= LARGEST_BOUNDED or np.sum(positive > LARGEST_LOG) < len(positive) / 1000
        )
        if least < 0:
            is_centred = -self.values[self.values < 0].sum() >= positive.sum() / 2
            return "log" if is_bounded or is_centred else "linear"
        fractional = np.count_nonzero(positive > np.floor(positive))
        if not fractional:
            if greatest <= LARGEST_BOUNDED:
                return "counts" if self._are_small_counts() or self._are_skewed() else "log"
            return "linear" if least >= BACKGROUND and greatest >= 50 * least else "counts"
        if is_bounded and not self._are_skewed():
            return "log"
        # RSEM and Salmon split only the reads that fit several genes.
        return "counts" if least == 0 and fractional < len(positive) / 2 else "linear"

    def _are_small_counts(self) -> bool:
        """Whether whole values from 0 to 100 are shallow counts, and not codes, scores or logs."""
        if len(self.order) < MIN_GENES or _distinct(self.values) <= _MAX_CODES:
            return False
        return self.greatest > LARGEST_LOG or len(self.positive) <= len(self.values) / 2

    def _are_skewed(self) -> bool:
        """Whether small values have the long upper tail that a logarithm would have removed."""
        # The logs of single cells are skewed too, but they have zeros and stay small.
        if _distinct(self.values) <= 3 or (self.least == 0 and self.greatest <= BACKGROUND):
            return False
        without_strays = self.positive[: len(self.positive) * 999 // 1000]
        # A few large effects skew logs too, but their bulk lies well above zero.
        if not len(without_strays) or without_strays[len(without_strays) // 10] > 3:
            return False
        deviations = without_strays - without_strays.mean()
        squares = deviations**2
        return bool((squares * deviations).mean() > 2 * squares.mean() ** 1.5)

    @property
    def are_ratios(self) -> bool:
        """Whether unlogged values lie close about 1, as those of two-colour arrays do."""
        if self.scale != "linear" or self.least < 0 or len(self.positive) < 0.99 * len(self.values):
            return False
        low, median, high = np.quantile(self.positive, [0.25, 0.5, 0.75])
        return bool(1 / 3 < median < 3 and high < 8 * low)

    @property
    def is_floored(self) -> bool:
        """Whether values pile up at a positive floor. Counts may pile up at 1 by themselves."""
        pile = np.searchsorted(self.values, self.least, "right")
        is_natural = self.least <= 0 or (self.least == 1 and self.scale == "counts")
        return not is_natural and bool(pile >= max(3, len(self.values) / 50))

    def require_squarable(self) -> None:
        """Refuse values whose squares would overflow, or round to 0 and pass for no variation."""
        largest = max(-self.least, self.greatest)
        if largest and not 1 / _MAX_MAGNITUDE <= largest <= _MAX_MAGNITUDE:
            raise LimitError(
                f"The values of {self.table.source} reach {largest:.3g} in size, but the largest "
                f"must lie between {1 / _MAX_MAGNITUDE:g} and {_MAX_MAGNITUDE:g}. Multiply the "
                "table by a constant, or correct that cell."
            )

    def require_one_scale(self) -> None:
        """Refuse a table in which some samples are logged and others are not."""
        if self.greatest <= LARGEST_BOUNDED or not (self.positive > np.floor(self.positive)).any():
            return
        values = self.excerpt.by_sample()
        count = np.count_nonzero(values > 0, axis=1)
        ascending, each = np.sort(np.fmax(values, 0)), np.arange(len(values))
        middle, high = (ascending[each, -1 - count // part] for part in (2, 50))
        fractional = np.count_nonzero(ascending > np.floor(ascending), axis=1)
        logged = (high <= 40) & (middle >= high / 10) & (2 * fractional > count)
        logged &= count >= MIN_GENES
        unlogged = (count >= MIN_GENES) & (
            high > max(LARGEST_BOUNDED, 10 * high[logged].max(initial=0))
        )
        if logged.any() and unlogged.any():
            few, seem, rest = (
                (logged, "logged", "are not")
                if logged.sum() <= unlogged.sum()
                else (unlogged, "unlogged", "are logged")
            )
            raise DataError(
                f"The samples of {self.table.source} are on different scales: "
                f"{counted(int(few.sum()), 'sample seems', 'samples seem')} {seem} "
                f"({listed(self.excerpt.samples[few], 12)}), and the others {rest}. Put them all "
                f"on one scale, or choose a {option_name('transform')} if they are."
            )


def _distinct(ascending: Floats) -> int:
    return 1 + int(np.count_nonzero(np.diff(ascending)))
