"""The steps that change values. Each works in place, and does nothing without its profile.

A step that needs a sample's total, mean or SD keeps a profile of the training genes. With it, the
genes that a sample has stand in for those that it lacks: losing the brightest genes does not make
the rest look brighter.
"""

from collections.abc import Mapping

import numpy as np

from genesift.errors import DataError, listed, option_name
from genesift.matrix import Floats, Indices, in_memory_order
from genesift.notes import warn
from genesift.preprocess.blocks import (
    blocks,
    divided,
    gene_means,
    parts,
    sample_counts,
    sample_sums,
    sums_where_present,
)
from genesift.preprocess.options import Settings
from genesift.preprocess.workspace import Workspace

Profiles = Mapping[str, Floats]


def blank(work: Workspace, code: float | None) -> None:
    """Make the cells that hold `code` missing."""
    if code is not None:
        for part in parts(work.values):
            part[part == code] = np.nan


def clip(work: Workspace, settings: Settings) -> None:
    """Hold the values between the floor and the ceiling."""
    if "floor" in settings or "ceiling" in settings:
        for part in parts(work.values):
            np.clip(part, settings.get("floor"), settings.get("ceiling"), out=part)


def log_floor(values: Floats) -> float:
    """The level under which linear values are noise."""
    negative = np.concatenate([part[part < 0] for part in in_memory_order(values)])
    if len(negative) > 1 and negative.min() == negative.max() <= -99:
        warn(
            f"Every negative value is {negative[0]:g}, so it is floored and not taken for noise. "
            f"If it marks missing values, pass {option_name('missing_code', float(negative[0]))}."
        )
    elif len(negative):
        return max(1.0, -float(np.median(negative, overwrite_input=True)))
    least = min(part.min(where=part > 0, initial=np.inf) for part in in_memory_order(values))
    if least < 1 and all(part.all() for part in parts(values)):
        small = sample_counts(values, lambda part: part < 1).sum()
        if small >= sample_counts(values, lambda part: part > 0).sum() / 4:
            return float(least)  # ratios, where a value under 1 is as telling as one above
    return float(least) if 1 < least < np.inf else 1.0


def take_logs(work: Workspace, floor: float | None, profiles: Profiles) -> None:
    """Take log2 above a floor, if there is one, or else log-CPM."""
    if floor is not None:
        for part in parts(work.values):
            np.log2(np.maximum(part, floor, out=part), out=part)
    elif "count_shares" in profiles:
        _log_cpm(work.values, profiles["count_shares"], work.known)


def count_shares(values: Floats) -> Floats:
    """Each gene's share of all counts."""
    means = np.nan_to_num(gene_means(values))
    return means / (means.sum() or 1.0)


def _log_cpm(values: Floats, shares: Floats, known: Indices) -> None:
    """log2(counts per million + 1). A sample without counts becomes missing."""
    for part in parts(values):
        np.maximum(part, 0, out=part)
    totals, lacking = sample_sums(values), _incomplete(values, len(shares))
    totals[lacking] = divided(totals[lacking], sums_where_present(values, lacking, shares[known]))
    factors = divided(np.full_like(totals, 1e6), totals)
    for part in parts(values):
        part *= factors
        part += 1
        np.log2(part, out=part)


def reference_levels(values: Floats, references: Indices) -> Profiles:
    """Which genes are the references, and their means."""
    marks, levels = np.zeros((2, len(values)))
    marks[references], levels[references] = 1, np.nan_to_num(gene_means(values[references]))
    return {"references": marks, "reference_levels": levels}


def subtract_references(work: Workspace, profiles: Profiles) -> None:
    """Subtract the median of how far each sample's reference genes lie above their means."""
    if "references" in profiles:
        rows = np.flatnonzero(profiles["references"][work.known])
        excess = work.values[rows] - profiles["reference_levels"][work.known[rows], None]
        if (lacking := np.isnan(excess).all(axis=0)).any():
            raise DataError(
                f"{work.matrix.source} has no value of a reference gene for "
                f"{listed(work.matrix.samples[work.samples[lacking]])}. Remove such samples, or "
                f"name more {option_name('reference_genes')}."
            )
        work.values[...] -= np.nanmedian(excess, axis=0)


def gene_levels(values: Floats) -> Floats:
    """How far each gene lies above its samples' means."""
    means = _sample_means(values)
    levels = gene_means(values, lambda block: block - means)
    levels -= np.nansum(levels) / max(np.isfinite(levels).sum(), 1)
    return np.nan_to_num(levels)


def floor_levels(values: Floats, floor: float) -> Floats | None:
    """The logged floor, and its place in an average centred sample; None if it cut nothing."""
    logged = np.log2(floor) + 1e-12
    if sum(np.count_nonzero(part <= logged) for part in in_memory_order(values)) < 2:
        return None
    return np.array([logged, logged - np.nanmean(_sample_means(values))])


def center_samples(work: Workspace, profiles: Profiles) -> None:
    """Subtract each sample's mean.

    Floored cells keep one level in all samples. Shifted, every silent gene would be a copy of the
    samples' means, and pass for a marker or a member of one large cluster.
    """
    if "levels" not in profiles:
        return
    values, levels, floors = work.values, profiles["levels"], profiles.get("floors")
    means = _sample_means(values)
    lacking = _incomplete(values, len(levels))
    means[lacking] -= _means_where_present(values, lacking, levels[work.known])
    for part in parts(values):
        if floors is None:
            part -= means
            continue
        logged, centred = floors
        floored = part <= logged
        part -= means
        np.maximum(part, centred, out=part)
        np.putmask(part, floored, centred)


def standard_moments(values: Floats) -> tuple[Floats, Floats]:
    """Each gene's mean and mean square once the samples are standardised."""
    means = _sample_means(values)
    sds = np.sqrt(_sample_variances(values, means))
    first = gene_means(values, lambda block: divided(block - means, sds))
    second = gene_means(values, lambda block: divided(block - means, sds) ** 2)
    return np.nan_to_num(first), np.nan_to_num(second, nan=1.0)


def standardise(work: Workspace, profiles: Profiles) -> None:
    """Give each sample mean 0 and SD 1. A constant sample becomes zeros."""
    if "standard_means" not in profiles:
        return
    values, known = work.values, work.known
    first, second = profiles["standard_means"], profiles["standard_squares"]
    means = _sample_means(values)
    variances = _sample_variances(values, means)
    lacking = _incomplete(values, len(first))
    shift = np.zeros_like(means)
    shift[lacking] = _means_where_present(values, lacking, first[known])
    spread = _means_where_present(values, lacking, second[known]) - shift[lacking] ** 2
    variances[lacking] = divided(variances[lacking], spread)
    # The sample SD, with divisor n − 1, of a sample that has every gene.
    correction = np.sqrt(len(first) / max(len(first) - 1, 1))
    sds = np.sqrt(variances) * correction
    divisors = np.where(sds > 1e-12 * np.abs(means), sds, np.inf)
    for part in parts(values):
        part -= means
        part /= divisors
        part += shift / correction


def hold_constants(work: Workspace, profiles: Profiles) -> None:
    """Give a gene that was constant in training one value again."""
    if "constant" in profiles:
        rows = np.flatnonzero(profiles["constant"][work.known])
        levels = profiles["constant_levels"][work.known[rows], None]
        work.values[rows] = np.where(np.isnan(work.values[rows]), np.nan, levels)


def center_genes(work: Workspace, profiles: Profiles) -> None:
    """Subtract each gene's training mean."""
    if "gene_means" in profiles:
        for genes in blocks(len(work.genes)):
            work.values[genes] -= profiles["gene_means"][work.known[genes], None]


def _incomplete(values: Floats, genes: int) -> Indices:
    """The samples that lack some of `genes` genes."""
    return np.flatnonzero(_counts(values) < genes)


def _counts(values: Floats) -> Floats:
    return (len(values) - sample_counts(values, np.isnan)).astype(np.float64)


def _sample_means(values: Floats) -> Floats:
    return divided(sample_sums(values), _counts(values))


def _sample_variances(values: Floats, means: Floats) -> Floats:
    return divided(sample_sums(values, lambda genes: (values[genes] - means) ** 2), _counts(values))


def _means_where_present(values: Floats, samples: Indices, weights: Floats) -> Floats:
    return divided(sums_where_present(values, samples, weights), _counts(values)[samples])
