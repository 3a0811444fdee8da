"""Samples that stand apart from the rest: a failed array, a shallow library, an unlogged column."""

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import counted, listed
from genesift.matrix import Floats, Indices, Matrix, name_order
from genesift.preprocess import detect_scale

_MAX_GENES, _MAX_CELLS, _MIN_GENES_STUDIED = 5000, 500_000, 100
_MIN_GENES, _MIN_SAMPLES = 20, 5
_MANY_SDS = 5.0
_MIN_CORRELATION_DIFFERENCE = 0.15
_MIN_TYPICAL_CORRELATION = 0.5
_MIN_MISSING_DIFFERENCE = 0.3
_FOLD = 10.0


def warn_of_outliers(matrix: Matrix) -> None:
    """Name the samples that `inspect` would call outlying."""
    table = sample_table(matrix)
    for reason, samples in table[table["outlier"] != ""].groupby("outlier")["sample"]:
        notes.warn(
            f"{counted(len(samples), 'outlying sample')} in {matrix.source} "
            f"({reason}): {listed(sorted(samples))}. Outlying samples are kept."
        )


def sample_table(matrix: Matrix) -> pd.DataFrame:
    """A row of statistics for each sample, with the reason in `outlier` if it stands apart."""
    missing, totals = _totals(matrix)
    table = pd.DataFrame({"sample": matrix.samples, "missing": missing, "total": totals})
    table[["median", "sd", "correlation"]] = np.nan
    samples, genes = matrix.shape
    studied = min(_MAX_GENES, _MAX_CELLS // samples)
    are_counts = False
    if matrix.genotypes is None and studied >= min(_MIN_GENES_STUDIED, genes):
        some = matrix.take(genes=name_order(matrix.genes)[:: -(-genes // studied)]).by_sample()
        table["median"], table["sd"] = _medians(some), pd.DataFrame(some.T).std()
        table["correlation"] = _correlation_with_the_rest(some)
        are_counts = detect_scale(some) == "counts"
    elif matrix.genotypes is None:
        some = matrix.take(name_order(matrix.samples)[:: -(-samples // _MIN_GENES_STUDIED)]).values
        are_counts = detect_scale(some) == "counts"
    reasons = np.full(samples, "", dtype=object)
    for flagged, reason in reversed(_tests(table, genes, are_counts=are_counts)):
        reasons[flagged.to_numpy()] = reason
    return table.assign(outlier=reasons)


def _totals(matrix: Matrix) -> tuple[Indices, Floats]:
    """Each sample's number of missing values, and the sum of the others."""
    if (calls := matrix.genotypes) is not None:
        return (calls < 0).sum(axis=1), calls.sum(axis=1, where=calls > 0, dtype=float)
    totals = (
        np.asarray(matrix.data @ np.ones(matrix.shape[1], matrix.data.dtype), dtype=float)
        if matrix.sparse is not None
        else matrix.values.sum(axis=1)
    )
    if not np.isnan(totals).any():
        return np.zeros(len(totals), dtype=np.intp), totals
    is_missing = np.isnan(matrix.values)
    return is_missing.sum(axis=1), matrix.values.sum(axis=1, where=~is_missing)


def _medians(rows: Floats) -> Floats:
    """`np.nanmedian` of each row, at a fraction of its cost."""
    ascending = np.sort(rows)
    present, each = (~np.isnan(ascending)).sum(axis=1), np.arange(len(ascending))
    medians: Floats = (ascending[each, (present - 1) // 2] + ascending[each, present // 2]) / 2
    return medians


def _correlation_with_the_rest(by_sample: Floats) -> Floats:
    """Each sample's correlation, in ranks, with the median sample."""
    ranks = pd.DataFrame(by_sample.T).rank(pct=True).to_numpy().T
    is_present = ~np.isnan(ranks)
    counts = is_present.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        own, typical = (
            np.where(
                is_present,
                each - np.where(is_present, each, 0).sum(axis=1, keepdims=True) / counts,
                0,
            )
            for each in (ranks, _medians(ranks.T))
        )
        spread = np.sqrt((own**2).sum(axis=1) * (typical**2).sum(axis=1))
        return np.where(
            (counts[:, 0] > 2) & (spread > 1e-9), (own * typical).sum(axis=1) / spread, np.nan
        )


def _tests(
    table: pd.DataFrame, genes: int, *, are_counts: bool
) -> list[tuple["pd.Series[bool]", str]]:
    """Which samples fail each test, the plainest reason first."""
    share = table["missing"] / genes
    tests = [(share == 1, "it has no values")]
    if genes < _MIN_GENES or len(table) < _MIN_SAMPLES:
        return tests
    tests.append(
        (share > share.median() + _MIN_MISSING_DIFFERENCE, "many of its values are missing")
    )
    if are_counts:
        shallow = table["total"] < table["total"].median() / _FOLD
        tests.append((shallow, "it has under a tenth of the usual reads"))
    elif table["sd"].notna().any():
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
