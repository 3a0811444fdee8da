"""Labels that name their samples, where scikit-learn goes by position."""

from typing import Any

import pandas as pd

from genesift import notes
from genesift.errors import DataError
from genesift.matrix import Table

_REMEDY = "scikit-learn pairs rows by position, so pass y.loc[X.index]."


def in_order_of(X: Table, y: Any) -> Any:
    """`y`, joined by name if it names the samples of `X` in another order."""
    if not (isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)) or X.index.equals(y.index):
        return y
    named = X.index.isin(y.index)
    if pd.api.types.is_numeric_dtype(X.index) or not named.any():
        return y
    if not (named.all() and y.index.is_unique):
        raise DataError(f"The labels name other samples than the table's rows. {_REMEDY}")
    notes.warn(f"The labels are joined by name here, but the rest of {_REMEDY}")
    return y.loc[X.index]
