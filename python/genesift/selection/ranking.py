"""What every way of selecting genes returns to `select_genes`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from genesift.matrix import Floats, Indices
from genesift.pairs.discretised import CutSet


@dataclass(frozen=True)
class Ranking:
    """Genes from best to worst. Every array but `order` has one entry per gene of the matrix."""

    order: Indices
    score: Floats
    q_value: Floats
    """All NaN without permutations."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Further columns for the gene table."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further tables by name. `null` has `rank`, `observed`, `median` and `upper`: the k-th best
    score beside the median and 95th percentile of the k-th best under permuted labels."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    cut_sets: Sequence[CutSet] = ()
    """The values and cuts of the first rows of the table `sets`, for its figures."""
