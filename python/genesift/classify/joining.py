"""One value per sample, by name or by position."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.errors import DataError
from genesift.labels import Labels
from genesift.matrix import Matrix


def joined(matrix: Matrix, y: Labels) -> NDArray[Any]:
    """The value of `y` for each sample of `matrix`; NaN where it has none."""
    if isinstance(y, Mapping | pd.Series) and not isinstance(matrix.samples, pd.RangeIndex):
        y = pd.Series(y).reindex(matrix.samples)
    values = np.asarray(y, dtype=object)
    if values.shape != (len(matrix.samples),):
        raise DataError(f"There are {values.size:,} values for {len(matrix.samples):,} samples.")
    return values
