"""`log-norm`: a size factor for each sample, from the genes that vary least, and a logarithm."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from genesift._core import preprocess as core
from genesift.errors import DataError, counted, listed
from genesift.matrix import Floats, Indices
from genesift.notes import note, warn
from genesift.preprocess.blocks import divided
from genesift.preprocess.scale import MIN_GENES
from genesift.preprocess.workspace import Ranges, Workspace

MIN_STABLE = 10
_ROUNDS = 3
_DETECTED_IN = 0.9
_MAX_SHARE = 0.05
_SHALLOW = 0.05


@dataclass(frozen=True, eq=False)
class LogNorm:
    """What `log-norm` learns from the training samples.

    Attributes:
        unit: The value of one count.
        levels: Per training gene, its usual level if it measures size, and otherwise 0.
        by_totals: Whether sizes are ratios of totals, as in a sparse table, and not medians.
        base: The size to which every sample is scaled.
    """

    unit: float
    levels: Floats
    by_totals: bool
    base: float = 1.0

    @classmethod
    def fit(
        cls, work: Workspace, genes: Ranges, references: Indices | None
    ) -> tuple[LogNorm, Floats]:
        """Learn from a table with these ranges. Also returns each sample's scale."""
        unit, levels, by_totals = _unit(genes), np.zeros(len(work.genes)), False
        if references is not None:
            levels[references] = _levels(work, references, unit)
        elif len(levels) >= MIN_GENES:
            candidates = _candidates(work, genes)
            by_totals = _is_sparse(genes, len(candidates))
            if len(candidates) < MIN_STABLE:  # as where most cells are missing
                candidates = np.flatnonzero(genes.above)
            levels = _modest_shares(work) if by_totals else _stable_levels(work, candidates, unit)
        unscaled = cls(unit, np.nan_to_num(levels), by_totals)
        sizes = unscaled.sizes(work)
        if np.isnan(sizes).all():
            raise DataError(f"No sample of {work.matrix.source} has counts to normalise by.")
        fitted = replace(unscaled, base=float(np.nanquantile(sizes, _SHALLOW)))
        fitted._describe(sizes, "reference" if references is not None else "stable")
        return fitted, fitted.base / sizes

    def scales(self, work: Workspace) -> Floats:
        """What to multiply each sample of a later table by, from the genes that it has."""
        had, has = len(np.flatnonzero(self.levels)), len(np.flatnonzero(self.levels[work.known]))
        if had and not has:
            raise DataError(
                f"{work.matrix.source} has none of the {counted(had, 'gene')} by which the "
                "training samples were normalised. Give the whole table."
            )
        if has < min(had, MIN_STABLE):
            warn(
                f"{work.matrix.source} has only {has} of the {counted(had, 'gene')} by which the "
                "training samples were normalised, so its size factors are rough."
            )
        return self.base / self.sizes(work)

    def sizes(self, work: Workspace) -> Floats:
        """Each sample's size factor; NaN for one without counts."""
        levels = self.levels[work.known]
        if not levels.any():
            return np.ones(len(work.samples))
        sizes = np.full(len(work.samples), np.nan)
        if not self.by_totals:
            stable = np.flatnonzero(levels)
            sizes = core.median_ratios(
                *work.rows(stable), levels[stable], self.unit / 2, work.runner
            )
        # A sample that is mostly zeros has no useful median.
        if (lacking := np.isnan(sizes)).any():
            sizes[lacking] = work.relative_totals(levels)[lacking]
        sizes[~(sizes > 0)] = np.nan
        if len(empty := work.matrix.samples[work.samples[np.isnan(sizes)]]):
            warn(f"No counts in {counted(len(empty), 'sample')} ({listed(empty)}): now missing.")
        return sizes

    def well_expressed(self, genes: Ranges, means: Floats) -> NDArray[np.bool_]:
        """Which genes have enough counts to analyse, given their means at the common depth."""
        kept = genes.above >= np.clip(genes.present // 2, 1, 3) if self.by_totals else means >= 1
        return kept if kept.any() else ~kept

    def _describe(self, sizes: Floats, kind: str) -> None:
        if not self.levels.any():
            note(
                f"Took log2 with no size factors, which need {MIN_GENES} genes or reference genes."
            )
            return
        low, high = np.nanquantile(sizes / np.nanmedian(sizes), [0, 1])
        genes = counted(
            len(np.flatnonzero(self.levels)), "gene" if self.by_totals else f"{kind} gene"
        )
        note(
            f"Divided by size factors from {'the totals of ' * self.by_totals}{genes} "
            f"({low:.2g} to {high:.3g} times their median), and took log2."
        )


def _unit(genes: Ranges) -> float:
    """The step from zero to the next value: 1 for counts, whatever they were multiplied by."""
    # One failed library gives every gene a zero, so it takes more to show that a gene is faint.
    steps = genes.least_above[(genes.above > 0) & (genes.above < 0.75 * genes.present)]
    return float(np.median(steps) if len(steps) >= MIN_GENES else min(1, genes.least_above.min()))


def _candidates(work: Workspace, genes: Ranges) -> Indices:
    """The genes that are detected, and short of saturation, in nearly all samples."""
    measured, needed = genes.above.copy(), _DETECTED_IN * genes.present
    ceiling = genes.greatest.max()
    saturated = np.flatnonzero((genes.greatest == ceiling) & (measured >= needed))
    if len(saturated):
        values, rows = work.rows(saturated)
        measured[saturated] -= np.count_nonzero(values[rows] == ceiling, axis=1)
    return np.flatnonzero((measured >= needed) & (2 * genes.present >= len(work.samples)))


def _is_sparse(genes: Ranges, candidates: int) -> bool:
    zeros = 1 - genes.above.sum() / max(genes.present.sum(), 1)
    return bool(0 < zeros < 1 and candidates < (200 if zeros >= 0.5 else 20))


def _levels(work: Workspace, genes: Indices, unit: float) -> Floats:
    return core.levels(*work.rows(genes), unit / 2, np.ones(len(work.samples)), work.runner)[:, 0]


def _modest_shares(work: Workspace) -> Floats:
    """Each gene's mean share of the reads, or 0 if it takes enough to sway the totals."""
    totals = work.relative_totals(np.ones(len(work.genes))) * len(work.genes)
    shares = np.nan_to_num(work.moments(divided(np.ones_like(totals), totals))[0])
    return np.where(shares <= max(_MAX_SHARE, np.median(shares[shares > 0])), shares, 0)


def _stable_levels(work: Workspace, candidates: Indices, unit: float) -> Floats:
    """The levels of the quarter of the candidates that vary least beside the sizes; else 0.

    A plain median of ratios is off when many genes change in one direction.
    """
    (values, rows), levels = work.rows(candidates), _levels(work, candidates, unit)
    stable = np.arange(len(candidates))
    for _ in range(_ROUNDS if len(candidates) else 0):
        sizes = core.median_ratios(values, rows[stable], levels[stable], unit / 2, work.runner)
        variances = core.levels(values, rows, unit / 2, sizes, work.runner)[:, 1]
        stable = _lowest(np.nan_to_num(variances, nan=np.inf), max(MIN_STABLE, len(rows) // 4))
    return np.bincount(candidates[stable], levels[stable], len(work.genes)).astype(np.float64)


def _lowest(scores: Floats, count: int) -> Indices:
    """The places of the `count` lowest scores, and of any that tie with the last."""
    last = min(count, len(scores)) - 1
    return np.flatnonzero(scores <= np.partition(scores, last)[last])
