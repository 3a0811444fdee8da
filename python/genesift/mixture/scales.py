"""Noticing test samples on another scale, which a mixture would take for a new class."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._stats.moments import varying
from genesift.errors import DataError, option_name
from genesift.matrix import Floats, Matrix
from genesift.preprocess import detect_scale

# With fewer genes, a sample's level and spread say more of its class than of its scale.
MIN_TO_COMPARE = 20
MAX_TO_COMPARE = 4000
# Natural logs are 0.69 of log2.
MIN_STRETCH = 0.25
MIN_SCATTER = 2.0
REFUSED_SHARE = 0.75


def require_same_kind(train: Matrix, test: Matrix) -> None:
    """Refuse a logged table beside one that is not."""
    logged = [detect_scale(table) == "log" for table in (train, test)]
    if logged[0] != logged[1]:
        first, second = (train, test) if logged[0] else (test, train)
        raise DataError(
            f"{first.source} seems to be on a log scale, but {second.source} does not, so the "
            "test samples would pass for new classes. Give both tables on one scale, or use "
            f"{option_name('trust_scale', True)} if they are."
        )


def compare_scales(train: Floats, test: Floats) -> tuple[NDArray[np.bool_], bool]:
    """Which test samples have most genes shifted or stretched, and whether the whole table has.

    A class changes some genes; another unit, log base or normalisation changes them all.
    """
    seen = np.flatnonzero(varying(train))
    if len(seen) < MIN_TO_COMPARE:
        return np.zeros(len(test), dtype=np.bool_), False
    seen = seen[:: -(-len(seen) // MAX_TO_COMPARE)]
    profile = np.nanmean(train[:, seen], axis=0)
    seen, profile = seen[np.argsort(profile, kind="stable")], np.sort(profile)
    gene_sd = np.median(np.nanstd(train[:, seen], axis=0))
    usual, tested = (
        pd.DataFrame([_against(profile, sample[seen]) for sample in table])
        for table in (train, test)
    )
    shifts, usual_sd = tested - usual.median(), usual.std().to_numpy()
    least = np.array([gene_sd / 2, MIN_STRETCH, np.log(MIN_SCATTER)])
    # Where genes do not differ in level, as with log ratios, a slope measures only noise.
    if np.ptp(np.quantile(profile, [0.25, 0.75])) < gene_sd * max(0.5, 4 / np.sqrt(len(train))):
        least[1] = np.inf
    samples = (shifts.abs() > np.fmax(least, 3 * usual_sd)).any(axis=1)
    # Many samples that lean the same way need not lean as far as a lone one.
    leaning = shifts * np.sign(shifts.median()) > usual_sd * (0.5 + 2.5 / np.sqrt(len(test)))
    table = (shifts.median().abs() > least) & (leaning.mean() >= REFUSED_SHARE)
    return samples.to_numpy(), bool(table.any())


def _against(profile: Floats, sample: Floats) -> tuple[float, float, float]:
    """A sample's shift, slope and log scatter about the rising training profile.

    Each holds while a good third of the genes change for a reason of their own.
    """
    profile, sample = profile[~np.isnan(sample)], sample[~np.isnan(sample)]
    if len(sample) < MIN_TO_COMPARE:
        return np.nan, np.nan, np.nan
    half, shifts = len(sample) // 2, np.sort(sample - profile)
    densest = np.argmin(shifts[half:] - shifts[:-half])
    low, high = shifts[densest], shifts[densest + half]
    rise, run = sample[half:] - sample[:-half], profile[half:] - profile[:-half]
    slope = np.median(rise[run > 0] / run[run > 0]) if run.any() else np.nan
    return (low + high) / 2, slope, np.log(high - low) if high > low else np.nan


def another_scale(train: Matrix, test: Matrix) -> DataError:
    """The error for a table that fails `compare_scales`."""
    return DataError(
        f"The samples of {test.source} differ from those of {train.source} in their level or "
        "spread over most genes, as with another log base or normalisation, and would pass for "
        f"new classes. Normalise both tables alike, or use {option_name('standardise', True)}. If "
        f"the difference is real, use {option_name('trust_scale', True)}."
    )
