"""The gene sets that change with the outcome."""

import numpy as np
import pandas as pd

from genesift._runtime.compute import Compute
from genesift._stats.significance import benjamini_hochberg
from genesift.annotation import Membership, competitive_test
from genesift.errors import DataError
from genesift.matrix import Design, Floats, Indices, Matrix
from genesift.selection import moderated


def changed_sets(
    membership: Membership, matrix: Matrix, design: Design, compute: Compute
) -> pd.DataFrame:
    """The sets, best first. With three classes or more, each `class` is set against the rest."""
    test = moderated.fit_genes(matrix, design, compute, plain=True)
    scores = test.score[None] if test.markers is None else test.markers[1]
    tested = np.flatnonzero(~np.isnan(scores).any(axis=0))
    freedom = int(test.residual_df[tested].max(initial=0))
    if not freedom:
        raise DataError("Gene sets cannot be tested without replicates to show their correlation.")
    z = scores if test.hazard_ratio is not None else _normal_deviates(scores, test.df)

    def residuals_of(genes: Indices) -> Floats:
        return moderated.residuals(matrix.take(genes=tested[genes]), design, compute)

    table = competitive_test(membership, matrix.genes[tested], z[:, tested], residuals_of, freedom)
    table.insert(3, "q_value", benjamini_hochberg(table["p_value"]))
    contrast = table.pop("contrast")
    if len(scores) > 1:
        table["class"] = pd.Index(design.classes.names)[contrast]
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def _normal_deviates(t: Floats, df: Floats) -> Floats:
    from scipy.special import ndtri, stdtr

    tail = np.maximum(stdtr(df, -np.abs(t)), np.finfo(float).tiny)
    return np.asarray(-np.sign(t) * ndtri(tail))
