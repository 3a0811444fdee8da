"""Gene sets that are shifted in a ranking: the CAMERA test (Wu and Smyth 2012)."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from genesift.annotation.gene_sets import Membership
from genesift.errors import DataError
from genesift.matrix import Floats, Indices


def competitive_test(
    membership: Membership,
    genes: pd.Index,
    z: Floats,
    residuals_of: Callable[[Indices], Floats],
    freedom: int,
) -> pd.DataFrame:
    """Compare each set's mean score with that of the other genes, allowing for its correlation.

    Args:
        membership: The sets.
        genes: The genes that were tested.
        z: Contrasts × genes: their statistics as normal deviates.
        residuals_of: Gives the linear model's residuals of some of `genes`, as genes × samples.
        freedom: The residual degrees of freedom.

    Returns:
        A row for each `contrast` and each `set` that has from 2 to all but 2 of the genes.
    """
    from scipy.special import stdtr

    columns = membership.columns_of(genes)
    known = np.flatnonzero(columns >= 0)
    if not len(known):
        raise DataError(f"None of the genes that could be tested is in {membership.source}.")
    in_set = membership.members[:, columns[known]]
    in_set.sort_indices()
    sizes = np.diff(in_set.indptr)
    tested = np.flatnonzero((sizes >= 2) & (sizes <= len(genes) - 2))
    in_set, inside = in_set[tested], sizes[tested]
    total, outside = len(genes), len(genes) - inside

    residuals = np.nan_to_num(residuals_of(known))
    variances = np.maximum((residuals**2).sum(axis=1) / freedom, 1e-8)
    sums = in_set @ (residuals / np.sqrt(variances)[:, None])
    inflation = (sums**2).sum(axis=1) / (freedom * inside)

    means = (in_set @ z[:, known].T).T / inside
    shift = total / outside * (means - z.mean(axis=1)[:, None])
    squares = total * z.var(axis=1)[:, None] - shift**2 * inside * outside / total
    t = shift / np.sqrt(squares / (total - 2) * (np.maximum(inflation, 1) / inside + 1 / outside))
    return pd.DataFrame(
        {
            "set": np.tile(membership.names[tested], len(z)),
            "genes": np.tile(inside.astype(np.int64), len(z)),
            "p_value": 2 * stdtr(min(freedom, total - 2), -np.abs(t.ravel())),
            "direction": np.where(t.ravel() > 0, "up", "down"),
            "correlation": np.tile((inflation - 1) / (inside - 1), len(z)),
            "contrast": np.repeat(np.arange(len(z)), len(tested)),
        }
    )
