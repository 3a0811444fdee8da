"""Samples that stand apart from the rest: a failed array, a shallow library, an unlogged column."""

import numpy as np
import pandas as pd

from genesift.matrix import Floats, Matrix, name_order
from genesift.preprocess import Scale

_MOST_GENES = 5000
_FEWEST_GENES, _FEWEST_SAMPLES = 20, 5
_MANY_SDS = 5.0
_LEAST_CORRELATION_GAP = 0.15
_LEAST_TYPICAL_CORRELATION = 0.5
_LEAST_MISSING_GAP = 0.3
_FOLD = 10.0


def sample_table(matrix: Matrix, scale: Scale) -> pd.DataFrame:
    """A row of statistics for each sample, with the reason in `outlier` if it stands apart."""
    stride = -(-len(matrix.genes) // _MOST_GENES)
    some = pd.DataFrame(matrix.take(genes=name_order(matrix.genes)[::stride]).by_gene())
    missing = np.array([np.isnan(values).sum() for values in matrix.values])
    table = pd.DataFrame(
        {
            "sample": matrix.samples,
            "missing": missing,
            "total": [np.nansum(values) for values in matrix.values],
            "median": some.median().to_numpy(),
            "sd": some.std().to_numpy(),
            "correlation": _correlation_with_the_rest(some),
        }
    )
    reasons = [""] * len(table)
    for flagged, reason in reversed(_tests(table, len(matrix.genes), scale)):
        for sample in np.flatnonzero(flagged):
            reasons[sample] = reason
    return table.assign(outlier=reasons)


def _correlation_with_the_rest(by_gene: pd.DataFrame) -> Floats:
    """Each sample's correlation, in ranks, with the median sample."""
    ranks = by_gene.rank(pct=True)
    typical = ranks.median(axis=1).to_numpy()
    correlations = np.full(ranks.shape[1], np.nan)
    for sample, own in enumerate(ranks.to_numpy().T):
        present = ~np.isnan(own)
        if present.sum() > 2 and np.ptp(own[present]) and np.ptp(typical[present]):
            correlations[sample] = np.corrcoef(own[present], typical[present])[0, 1]
    return correlations


def _tests(table: pd.DataFrame, genes: int, scale: Scale) -> list[tuple["pd.Series[bool]", str]]:
    """Which samples fail each test, the plainest reason first."""
    share = table["missing"] / genes
    tests = [(share == 1, "it has no values")]
    if genes < _FEWEST_GENES or len(table) < _FEWEST_SAMPLES:
        return tests
    tests.append((share > share.median() + _LEAST_MISSING_GAP, "many of its values are missing"))
    if scale == "counts":
        shallow = table["total"] < table["total"].median() / _FOLD
        tests.append((shallow, "it has under a tenth of the usual reads"))
    else:
        spread, usual = table["sd"], table["sd"].median()
        odd = (spread > usual * _FOLD) | (spread < usual / _FOLD)
        tests.append((odd, "it is on another scale"))
    correlation = table["correlation"].dropna()
    # Log ratios have no typical profile to differ from.
    if len(correlation) and (usual := correlation.median()) >= _LEAST_TYPICAL_CORRELATION:
        sd = 1.4826 * (correlation - usual).abs().median()
        least = usual - max(_MANY_SDS * sd, _LEAST_CORRELATION_GAP)
        tests.append((table["correlation"] < least, "it correlates poorly with the others"))
    return tests
