"""How well a model's calls agree with known labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genesift.matrix import Floats
from genesift.validation.metrics import area_under, roc_curve, wilson_interval


class Evaluation(NamedTuple):
    """The tables of that name in `Predictions`."""

    metrics: pd.DataFrame
    confusion: pd.DataFrame
    roc: pd.DataFrame


def evaluate(classes: Sequence[Any], calls: pd.DataFrame, log_odds: Floats) -> Evaluation:
    """Judge the rows of a table of calls, which all have a `true_class`."""
    truth, called = calls["true_class"].to_numpy(), calls["class"].to_numpy()
    rows, corners = [], []
    for code, name in enumerate(classes):
        positive, hit, auc = truth == name, called == name, math.nan
        size, rest = int(positive.sum()), int((~positive).sum())
        if size and rest:
            # The order of the probabilities, but with no ties where those round to 0 or 1.
            others = np.logaddexp.reduce(np.delete(log_odds, code, axis=1), axis=1)
            false, true = roc_curve(log_odds[:, code] - others, positive)
            corners += [(name, *corner) for corner in zip(false, true, strict=True)]
            auc = area_under(false, true)
        rows.append(
            {
                "class": name,
                "samples": size,
                **_share("sensitivity", (hit & positive).sum() / (size or math.nan), size),
                **_share("specificity", (~hit & ~positive).sum() / (rest or math.nan), rest),
                **_share("auc", auc, _auc_sample_size(auc, size, rest)),
            }
        )
    true_names = dict.fromkeys([*classes, *sorted({*truth} - {*classes}, key=str)])
    cells = [(a, b, int(((truth == a) & (called == b)).sum())) for a in true_names for b in classes]
    return Evaluation(
        pd.DataFrame(rows),
        pd.DataFrame(cells, columns=["class", "called", "calls"]),
        pd.DataFrame(corners, columns=["class", "false_positive_rate", "true_positive_rate"]),
    )


def _share(name: str, share: float, size: float) -> dict[str, float]:
    low, high = (share, share) if math.isnan(share) else wilson_interval(share, size)
    return {name: round(share, 6), f"{name}_low": round(low, 4), f"{name}_high": round(high, 4)}


def _auc_sample_size(auc: float, positives: int, negatives: int) -> float:
    """The n at which a proportion has the variance of this AUC, by Hanley and McNeil's formula.

    Both class sizes in its covariance terms are replaced by their mean, so that a class and the
    rest get one interval.
    """
    others = (positives + negatives) / 2 - 1
    return positives * negatives / (1 + others * ((1 - auc) / (2 - auc) + auc / (1 + auc)))
