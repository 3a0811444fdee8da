"""Thresholds: given, or chosen from the correlations that shuffled data reach."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from genesift._options import Axis, ThresholdRule
from genesift._runtime.checks import real_number, whole_number
from genesift.errors import DataError, OptionError, option_name
from genesift.matrix import Floats
from genesift.notes import note, warn

Threshold: TypeAlias = float | ThresholdRule | None
QUANTILES = {"auto": 0.95, "noise": 0.95, "butte": 1.0}
MAX_PERMUTATIONS = 1_000_000
NEARLY_PERFECT = 0.99
STEPS = 10_000
"""An automatic threshold has four decimals, so that typing it in repeats the result."""


@dataclass(frozen=True, eq=False)
class Null:
    """Real correlations beside those of chance. NaN stands for a row that has none.

    Attributes:
        real: For clusters, each row's best similarity with any other. For neighbours, each
            row's similarity with the target.
        shuffled: For clusters, each row's best in each shuffled table (permutations × rows).
            For neighbours, the best of any row with each shuffled target.
    """

    real: Floats
    shuffled: Floats

    def chance_share(self, threshold: float) -> float:
        """The share of `shuffled` that reaches `threshold`."""
        return float(np.mean(self.shuffled >= threshold))


@dataclass(frozen=True)
class Request:
    """A threshold as it was asked for.

    Attributes:
        rule: "given", "auto", "noise" or "butte".
        value: The threshold, if given.
        permutations: The number of shuffles, or None for the default.
    """

    rule: str
    value: float | None
    permutations: int | None

    @classmethod
    def checked(cls, threshold: Threshold, permutations: int | None, of: Axis) -> Request:
        """Check the options. A given threshold needs no shuffles, but may have some."""
        if permutations is not None:
            permutations = whole_number("permutations", permutations, most=MAX_PERMUTATIONS)
        if threshold is not None and not isinstance(threshold, str):
            return cls("given", real_number("threshold", threshold, 0, 1), permutations or 0)
        rule = "auto" if threshold is None else threshold
        if rule not in QUANTILES:
            raise OptionError(
                f'{option_name("threshold")} must be a number from 0 to 1, "auto", "noise" or '
                f'"butte", not {threshold!r}.'
            )
        if of == "samples":
            raise OptionError(
                f"Samples need a threshold, such as {option_name('threshold', 0.2)}. Shuffling "
                "cannot choose one: over thousands of genes, nearly any correlation beats chance."
            )
        if permutations == 0:
            raise OptionError(
                f"{option_name('permutations', 0)} leaves no way to choose a threshold; give one, "
                f"such as {option_name('threshold', 0.7)}."
            )
        return cls(rule, None, permutations)

    def resolve(self, null: Null | None) -> float:
        """The given threshold, or the first step above the rule's quantile of the null."""
        if self.value is not None:
            return self.value
        if null is None or np.isnan(null.shuffled).all():
            raise DataError(
                "No two rows share enough values to be correlated, so no threshold can be "
                f"chosen. Check the table, or lower {option_name('min_overlap')}."
            )
        chance = np.nan_to_num(null.shuffled, nan=-1.0)
        level = np.quantile(chance, QUANTILES[self.rule], method="inverted_cdf")
        step = max(math.floor(round(level * STEPS, 6)) + 1, 0)
        if step >= STEPS:
            warn(
                "Shuffled data reach a perfect correlation too, so no threshold can tell "
                "structure from chance, and it is set to 1. There are too few samples, or many "
                "genes vary in only a few: drop those, as with "
                f"{option_name('most_variable', 5000)}, or give {option_name('threshold')}."
            )
        elif step >= NEARLY_PERFECT * STEPS:
            note(
                f"Chance alone gives correlations of {level:.3f}, as it does with few samples, so "
                f"little can beat it. To explore anyway, give {option_name('threshold', 0.9)} or "
                "so."
            )
        return min(step, STEPS) / STEPS

    def parameters(self, threshold: float, null: Null | None) -> dict[str, Any]:
        """What was used, as JSON types."""
        shuffles = 0 if null is None else len(null.shuffled)
        return {"threshold": threshold, "threshold_rule": self.rule, "permutations": shuffles}
