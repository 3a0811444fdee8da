"""The outcome of a validation, and what it means in words."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import pandas as pd

from genesift._stats.significance import P_LEVEL
from genesift.errors import and_list, counted
from genesift.result import Result

_TABLES = ("summary", "yardsticks", "turns", "splits", "calls", "confusion", "roc", "stability")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Validation(Result):
    """How well each way of choosing genes and classifying calls samples that it never saw.

    Every table but `splits` and `stability` starts with `method`, `classifier` and `genes`.

    Attributes:
        summary: `error` with its 95% interval (`error_low`, `error_high`), `balanced_error`,
            `auc`, the baselines `random_error` and `majority_error`, and the one-sided p-values
            for erring less than chance, the majority class, random genes and the t-test.
            `no_call` is the share of Golub's votes that were too weak to stand.
        yardsticks: The same errors, intervals and AUC for the methods "random" and "majority".
        turns: For each split (`turn`), its `held_out` samples and `error`, random genes included.
        splits: Each `turn`, `sample` and `class`, with its `role`: "train" or "test".
        calls: Each held-out `sample`'s true `class` and the class `called`, with the `margin`
            over the runner-up, the `strength` of Golub's vote, and the `distance` to the
            nearest class.
        confusion: The number of `calls` for each true `class` and class `called`.
        roc: The corners of each `class`'s curve against the rest, random genes included:
            `false_positive_rate` and `true_positive_rate`. Two classes have one curve.
        stability: Per `method` and `genes`, each `gene` that was ever chosen: in how many splits
            (`chosen`), their `share`, and its `mean_rank` in them.
        majority_class: The class that is most common among the held-out samples.
    """

    summary: pd.DataFrame
    yardsticks: pd.DataFrame
    turns: pd.DataFrame
    splits: pd.DataFrame
    calls: pd.DataFrame
    confusion: pd.DataFrame
    roc: pd.DataFrame
    stability: pd.DataFrame
    majority_class: Any

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in _TABLES}

    @property
    def shows_signal(self) -> bool:
        """Whether any row beats chance, allowing for the number of rows."""
        return _any_wins(self.summary["p_chance"])

    def finding(self) -> str:
        best = self.summary.sort_values("error", kind="stable").iloc[0]
        rows, splits = len(self.summary), counted(self.parameters["turns"], "split")
        sentences = [
            f"The cross-validated error is {best['error']:.1%} (95% interval "
            f"{best['error_low']:.1%} to {best['error_high']:.1%}; {splits}{self._design()})."
        ]
        if rows > 1:
            sentences.append(
                f"That is for {_named(best)}, the best of {rows} settings, so it is somewhat "
                "optimistic."
            )
        # A list of hundreds of genes makes no claim that they are special.
        has_short_lists = self.parameters["random_sets"] > 1
        majority = f'calling "{self.majority_class}" gives {best["majority_error"]:.1%}.'
        random = f"Random genes give {best['random_error']:.1%}, and always"
        sentences.append(f"{random if has_short_lists else 'Always'} {majority}")
        if not self.shows_signal:
            sentences.append(self._at_chance())
        elif not _any_wins(self.summary["p_majority"]):
            sentences.append("No method clearly beats the majority class.")
        elif has_short_lists:
            sentences += self._against_random_genes()
        return " ".join([*sentences, *self._against_t()])

    def _at_chance(self) -> str:
        """Even faultless calls have a p-value of at least Φ(−√n), for n samples or groups."""
        units = self.parameters.get("groups") or sum(self.parameters["classes"].values())
        if NormalDist().cdf(-math.sqrt(units)) * len(self.summary) > P_LEVEL:
            return "These samples are too few to show that any method is better than chance."
        return "No method is clearly better than chance, so there is no evidence of signal."

    def _design(self) -> str:
        group, terms = self.parameters.get("group"), self.parameters.get("adjust")
        grouped = f", grouped by {group}" if group else ""
        return grouped + (f", adjusted for {and_list(terms)}" if terms else "")

    def _against_random_genes(self) -> list[str]:
        if not _any_wins(self.summary["p_random"]):
            return [
                "No method clearly beats random genes, so these errors do not show that the "
                "chosen genes are special."
            ]
        winners = _wins(self.summary["p_majority"]) & _wins(self.summary["p_random"])
        methods = ", ".join(self.summary.loc[winners, "method"].unique())
        return [f"Both baselines are clearly beaten by {methods}."] if methods else []

    def _against_t(self) -> list[str]:
        p_values = self.summary.loc[self.summary["method"] == "gpas", "p_t"].dropna()
        if p_values.empty:
            return []
        return [f"GPAS {'beats' if _any_wins(p_values) else 'does not beat'} the t-test."]


def _wins(p_values: pd.Series[float]) -> pd.Series[bool]:
    """Bonferroni's correction, since trying many rows gives luck many chances."""
    return p_values * len(p_values) <= P_LEVEL


def _any_wins(p_values: pd.Series[float]) -> bool:
    return bool(_wins(p_values).any())


def _named(row: pd.Series[Any]) -> str:
    return f"{row['classifier']} on {counted(row['genes'], 'gene')} chosen by {row['method']}"
