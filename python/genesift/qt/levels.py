"""How clusters change with the threshold, and the level that `auto` takes."""

import math

import numpy as np
import pandas as pd

from genesift._runtime.compute import Compute
from genesift.qt.rows import Rows

MAX_ROWS = 5000
"""A larger table is judged by so many of its rows, which keeps the trials cheap."""
STEP = 5
"""Hundredths between the thresholds that are tried."""
HIGHEST = 90
SAFE = math.sqrt(0.5)
"""Two rows that correlate this well with a third cannot correlate negatively."""


def try_thresholds(rows: Rows, floor: float, min_size: int, compute: Compute) -> pd.DataFrame:
    """The radius rule's clusters at the noise floor, and at each step above it."""
    profiles, count = rows.signed_sample(MAX_ROWS)
    steps = [level / 100 for level in range(STEP, HIGHEST + 1, STEP) if level / 100 > floor]
    trials = []
    for threshold in (floor, *steps):
        _, sizes, lowest = profiles.clusters(
            False, threshold, min_size, 0, compute.silent().runner()
        )
        lowest_pair = lowest.min() if len(lowest) else np.nan
        trials.append(
            (threshold, count, len(sizes), sizes.sum(), sizes.max(initial=0), lowest_pair)
        )
    columns = ["threshold", "genes", "clusters", "clustered", "largest", "lowest_pair"]
    return pd.DataFrame(trials, columns=columns)


def useful_threshold(trials: pd.DataFrame) -> float:
    """The lowest at which no two members of a cluster correlate negatively.

    Missing values can leave such a pair at any threshold, so the search ends where complete rows
    could not have one.
    """
    is_fit = ~(trials["lowest_pair"] < 0) | (trials["threshold"] >= SAFE)
    return float(trials["threshold"][is_fit].iloc[0])
