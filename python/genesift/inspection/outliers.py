"""Samples that stand apart from the rest: a failed array, a shallow library, an unlogged column."""

import numpy as np
import pandas as pd

from genesift.matrix import Floats, Matrix, name_order
from genesift.preprocess import Scale
from genesift.preprocess.blocks import blocks

_MAX_GENES = 5000
_MIN_GENES, _MIN_SAMPLES = 20, 5
_MANY_SDS = 5.0
_MIN_CORRELATION_DIFFERENCE = 0.15
_MIN_TYPICAL_CORRELATION = 0.5
_MIN_MISSING_DIFFERENCE = 0.3
_FOLD = 10.0


def sample_table(matrix: Matrix, scale: Scale) -> pd.DataFrame:
    """A row of statistics for each sample, with the reason in `outlier` if it stands apart."""
    everyone = np.arange(len(matrix.samples))
    stride = -(-len(matrix.genes) // _MAX_GENES)
    some = matrix.take(genes=name_order(matrix.genes)[::stride]).by_sample()
    bands = [some[samples] for samples in blocks(len(some))]
    rows = (
        row
        for samples in blocks(len(some), 16)
        for row in matrix.take(everyone[samples]).by_sample()
    )
    missing, totals = zip(*((np.isnan(row).sum(), np.nansum(row)) for row in rows), strict=True)
    table = pd.DataFrame(
        {
            "sample": matrix.samples,
            "missing": missing,
            "total": totals,
            "median": _medians(some),
            "sd": np.concatenate([pd.DataFrame(band.T).std() for band in bands]),
            "correlation": _correlation_with_the_rest(some),
        }
    )
    reasons = [""] * len(table)
    for flagged, reason in reversed(_tests(table, len(matrix.genes), scale)):
        for sample in np.flatnonzero(flagged):
            reasons[sample] = reason
    return table.assign(outlier=reasons)


def _medians(rows: Floats) -> Floats:
    """`np.nanmedian` of each row, at a fraction of its cost."""
    medians = np.empty(len(rows))
    for span in blocks(len(rows), 64):
        ascending = np.sort(rows[span])
        present, each = (~np.isnan(ascending)).sum(axis=1), np.arange(len(ascending))
        medians[span] = (ascending[each, (present - 1) // 2] + ascending[each, present // 2]) / 2
    return medians


def _shares_below(values: Floats) -> Floats:
    """Each value's rank, as a share of the values present. Ties get their mean rank."""
    shares, present = np.full(len(values), np.nan), ~np.isnan(values)
    _, places, ties = np.unique(values[present], return_inverse=True, return_counts=True)
    shares[present] = (np.cumsum(ties) - (ties - 1) / 2)[places] / len(places)
    return shares


def _correlation_with_the_rest(by_sample: Floats) -> Floats:
    """Each sample's correlation, in ranks, with the median sample."""
    ranks = np.empty_like(by_sample)
    for own, values in zip(ranks, by_sample, strict=True):
        own[:] = _shares_below(values)
    typical = _medians(ranks.T)
    correlations = np.full(len(ranks), np.nan)
    for sample, own in enumerate(ranks):
        present = ~np.isnan(own)
        if present.sum() > 2 and np.ptp(own[present]) and np.ptp(typical[present]):
            correlations[sample] = np.corrcoef(own[present], typical[present])[0, 1]
    return correlations


def _tests(table: pd.DataFrame, genes: int, scale: Scale) -> list[tuple["pd.Series[bool]", str]]:
    """Which samples fail each test, the plainest reason first."""
    share = table["missing"] / genes
    tests = [(share == 1, "it has no values")]
    if genes < _MIN_GENES or len(table) < _MIN_SAMPLES:
        return tests
    tests.append(
        (share > share.median() + _MIN_MISSING_DIFFERENCE, "many of its values are missing")
    )
    if scale == "counts":
        shallow = table["total"] < table["total"].median() / _FOLD
        tests.append((shallow, "it has under a tenth of the usual reads"))
    else:
        spread, usual = table["sd"], table["sd"].median()
        odd = (spread > usual * _FOLD) | (spread < usual / _FOLD)
        tests.append((odd, "it is on another scale"))
    correlation = table["correlation"].dropna()
    # Log ratios have no typical profile to differ from.
    if len(correlation) and (usual := correlation.median()) >= _MIN_TYPICAL_CORRELATION:
        sd = 1.4826 * (correlation - usual).abs().median()
        least = usual - max(_MANY_SDS * sd, _MIN_CORRELATION_DIFFERENCE)
        tests.append((table["correlation"] < least, "it correlates poorly with the others"))
    return tests
