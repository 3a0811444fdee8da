"""Noticing samples that are not on the scale of the training table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats, Indices
from genesift.preprocess.blocks import blocks, sample_counts
from genesift.preprocess.scale import LARGEST_LOG, Scale

PER_MILLE = 1000


@dataclass(frozen=True, eq=False)
class ScaleGuard:
    """What the training table's values looked like before any step.

    A value is *diagnostic* if the other scale cannot give it: a negative one on a log scale,
    and one above `level` on a linear scale.

    Attributes:
        level: On a log scale, the value that none should pass; else the one that many should.
        rates: Per gene, the values in a thousand that were diagnostic. Whole numbers add up
            exactly in any order.
        least_ratio: The least ratio of those seen to those expected in a training sample.
    """

    scale: Scale
    level: float
    rates: Floats
    least_ratio: float

    @classmethod
    def fit(cls, values: Floats, order: Indices, scale: Scale, level: float) -> ScaleGuard:
        """Learn from genes × samples, keeping the genes in `order`."""
        rates = np.zeros(len(values))
        seen, expected = np.zeros((2, values.shape[1]))
        for genes in blocks(len(values), 1024):
            marked, missing = _diagnostic(values[genes], scale, level), np.isnan(values[genes])
            if not marked.any():
                continue
            present = values.shape[1] - (missing.sum(axis=1) if missing.any() else 0)
            rates[genes] = PER_MILLE * marked.sum(axis=1) // np.maximum(present, 1)
            seen += marked.sum(axis=0)
            expected += _expected(rates[genes], missing)
        ratios = PER_MILLE * seen[expected > 0] / expected[expected > 0]
        return cls(scale, level, rates[order], float(ratios.min()) if len(ratios) else 0.0)

    def off_scale(self, values: Floats, known: Indices) -> NDArray[np.bool_]:
        """Which samples of genes × samples are off; `known` places each gene in `rates`."""
        count = partial(sample_counts, values)
        seen = count(lambda part: _diagnostic(part, self.scale, self.level))
        if self.scale == "counts":
            # A shallow library has few large counts too, but they are whole.
            fractional = count(lambda part: part > np.floor(part))
            logged = (seen == 0) & (fractional > count(lambda part: part > 0) / 2)
            return np.asarray(logged | (count(lambda part: part < 0) > 0))
        expected = sum(
            _expected(self.rates[known[genes]], np.isnan(values[genes]))
            for genes in blocks(len(values))
        )
        fewest = self.least_ratio * expected / PER_MILLE
        if self.scale == "log":
            too_many = np.maximum(count(lambda part: part > 0) / 100, min(2, len(values)))
            unlogged = count(lambda part: part > self.level) >= too_many
            return np.asarray(unlogged | (fewest >= 10) & (seen == 0))
        return np.asarray((fewest >= 10) & (seen < fewest / 2) | (fewest >= 1) & (seen == 0))


def guard_level(scale: Scale, least: float, greatest: float, log_floor: float | None) -> float:
    """The `level` for a training table with these extremes."""
    if scale == "log":
        return greatest + max(greatest - least, 1.0)
    return max(LARGEST_LOG, log_floor or 0.0) if scale == "linear" else LARGEST_LOG


def _diagnostic(values: Floats, scale: Scale, level: float) -> NDArray[np.bool_]:
    return values < 0 if scale == "log" else values > level


def _expected(rates: Floats, missing: NDArray[np.bool_]) -> Floats:
    absent = np.einsum("g,gs->s", rates, missing) if missing.any() else 0.0
    return np.asarray(rates.sum() - absent)
