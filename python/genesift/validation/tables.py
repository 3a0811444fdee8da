"""The tables of a validation, made from the results of its splits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genesift._classifiers.predictor import Scored
from genesift._classifiers.rules import WEAK_VOTE, margins
from genesift.matrix import Floats, name_order
from genesift.result import with_descriptions
from genesift.validation.fitting import RANDOM, SplitResult, random_sets
from genesift.validation.metrics import Calls, area_under, roc_curve
from genesift.validation.plan import Plan, Setting
from genesift.validation.result import Validation
from genesift.validation.splits import Splits

MAJORITY = "majority"


class HeldOutCalls:
    """The held-out calls of all splits, end to end."""

    def __init__(self, plan: Plan, splits: Splits, results: Sequence[SplitResult]) -> None:
        self._plan, self._splits, self._results = plan, splits, results
        self._names = pd.Index(plan.design.classes.names)
        split, sample = np.nonzero(splits.held_out)
        ratio = len(split) / (splits.held_out.size - len(split))
        self.held_out = Calls(
            split, sample, splits.units[sample], plan.design.classes.codes[sample], ratio
        )
        self.scored = {
            setting: Scored.joined(result.scored[setting] for result in results)
            for setting in plan.settings
        }
        # Sets × calls × classes, with one set for a real method.
        self._scores = {setting: found.scores[None] for setting, found in self.scored.items()} | {
            setting: np.concatenate([o.random_scores[setting] for o in results], axis=1)
            for setting in results[0].random_scores
        }
        truth = self.held_out.truth
        self._wrong = {
            setting: (scores.argmax(axis=2) != truth).mean(axis=0)
            for setting, scores in self._scores.items()
        }
        self._majority = int(np.bincount(truth).argmax())
        self._majority_wrong = (truth != self._majority).astype(np.float64)
        self._curves = {
            setting: dict(self._roc(scores)) for setting, scores in self._scores.items()
        }

    def validation(self, seed: int, preprocessing: Mapping[str, Any]) -> Validation:
        """Every table. `preprocessing` describes the steps that the splits took."""
        plan = self._plan
        return Validation(
            summary=self._summary(),
            yardsticks=self._baselines(),
            turns=self._split_errors(),
            splits=self._roles(),
            calls=self._calls(),
            confusion=self._confusion(),
            roc=self._corners(),
            stability=self._stability(),
            symbols=plan.matrix.symbols,
            majority_class=plan.design.classes.names[self._majority],
            parameters={
                "methods": plan.methods,
                "classifiers": plan.classifiers,
                "top": plan.tops(),
                "classes": dict(
                    zip(map(str, self._names), plan.design.classes.sizes.tolist(), strict=True)
                ),
                **plan.design.parameters,
                **self._splits.parameters,
                **plan.method_options,
                "random_sets": random_sets(plan, plan.tops()[0]),
                "seed": seed,
                **preprocessing,
            },
        )

    def _summary(self) -> pd.DataFrame:
        calls, rows = self.held_out, []
        even, balanced = calls.even_weights, calls.balanced_weights
        guessing = 1 - 1 / len(self._names)
        for setting, scored in self.scored.items():
            wrong, random = self._wrong[setting], self._wrong[setting._replace(method=RANDOM)]
            t = None if setting.method == "t" else self._wrong.get(setting._replace(method="t"))
            p_values = {
                "p_chance": calls.p_fewer_errors(wrong, guessing, balanced),
                "p_majority": calls.p_fewer_errors(wrong, self._majority_wrong, even),
                "p_random": calls.p_fewer_errors(wrong, random, even),
                "p_t": np.nan if t is None else calls.p_fewer_errors(wrong, t, even),
            }
            rows.append(
                {
                    **self._performance(setting),
                    "random_error": random.mean(),
                    "majority_error": self._majority_wrong.mean(),
                    **{name: float(f"{p:.3g}") for name, p in p_values.items()},
                    "no_call": (scored.strength < WEAK_VOTE).mean(),
                }
            )
        return pd.DataFrame(rows)

    def _baselines(self) -> pd.DataFrame:
        rows = [self._performance(setting) for setting in self._scores if setting.method == RANDOM]
        majority = {
            **dict(zip(Setting._fields, (MAJORITY, "", 0), strict=True)),
            **self._errors(self._majority_wrong),
        }
        return pd.DataFrame([*rows, {**majority, "auc": 0.5}])

    def _split_errors(self) -> pd.DataFrame:
        split = self.held_out.split
        sizes = np.bincount(split)
        return _stacked(
            (
                setting,
                {
                    "turn": np.arange(len(sizes)) + 1,
                    "held_out": sizes,
                    "error": np.bincount(split, wrong) / sizes,
                },
            )
            for setting, wrong in self._wrong.items()
        )

    def _roles(self) -> pd.DataFrame:
        held_out = self._splits.held_out
        split, sample = np.indices(held_out.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "turn": split + 1,
                "sample": self._plan.design.samples[sample],
                "class": self._names[self._plan.design.classes.codes[sample]],
                "role": np.array(["train", "test"], dtype=object)[held_out.ravel().astype(np.intp)],
            }
        )

    def _calls(self) -> pd.DataFrame:
        who = {
            "turn": self.held_out.split + 1,
            "sample": self._plan.design.samples.to_numpy()[self.held_out.sample],
            "class": self._names.to_numpy()[self.held_out.truth],
        }
        return _stacked(
            (
                setting,
                {
                    **who,
                    "called": self._names.to_numpy()[scores.argmax(axis=1)],
                    "margin": margins(scores).max(axis=1).round(6),
                    "strength": strength.round(6),
                    "distance": distance.round(6),
                },
            )
            for setting, (scores, strength, distance) in self.scored.items()
        )

    def _confusion(self) -> pd.DataFrame:
        count, names = len(self._names), self._names.to_numpy()
        cells = {"class": names.repeat(count), "called": np.tile(names, count)}
        row = self.held_out.truth.astype(np.intp) * count
        return _stacked(
            (setting, {**cells, "calls": np.bincount(row + called, minlength=count**2)})
            for setting, scored in self.scored.items()
            for called in [scored.scores.argmax(axis=1)]
        )

    def _corners(self) -> pd.DataFrame:
        return _stacked(
            (
                setting,
                {
                    "class": self._names.to_numpy()[np.full(len(false), code)],
                    "false_positive_rate": false,
                    "true_positive_rate": true,
                },
            )
            for setting, curves in self._curves.items()
            for code, (false, true) in curves.items()
        )

    def _stability(self) -> pd.DataFrame:
        matrix, parts = self._plan.matrix, []
        for method, top in self._results[0].chosen:
            lists = [result.chosen[method, top] for result in self._results]
            genes, place, times = np.unique(
                np.concatenate(lists), return_inverse=True, return_counts=True
            )
            ranks = np.concatenate([np.arange(len(chosen)) + 1 for chosen in lists])
            mean_rank = np.bincount(place, ranks) / times
            order = np.lexsort((np.argsort(name_order(matrix.genes[genes])), mean_rank, -times))
            columns = {
                "gene": matrix.genes[genes[order]],
                "chosen": times[order],
                "share": times[order] / len(lists),
                "mean_rank": mean_rank[order].round(2),
            }
            parts.append(pd.DataFrame({"method": method, "genes": top, **columns}))
        return with_descriptions(pd.concat(parts, ignore_index=True), "gene", matrix.descriptions)

    def _performance(self, setting: Setting) -> dict[str, Any]:
        auc = np.mean([area_under(*curve) for curve in self._curves[setting].values()])
        return {**setting._asdict(), **self._errors(self._wrong[setting]), "auc": round(auc, 10)}

    def _errors(self, wrong: Floats) -> dict[str, float]:
        low, high = self.held_out.interval(wrong)
        return {
            "error": wrong.mean(),
            "error_low": round(low, 4),
            "error_high": round(high, 4),
            "balanced_error": round((wrong * self.held_out.balanced_weights).sum(), 10),
        }

    def _roc(self, scores: Floats) -> Iterator[tuple[int, tuple[Floats, Floats]]]:
        """Each class against the rest. Of two classes, the second says it all."""
        leads = margins(scores).reshape(-1, len(self._names))
        truth = np.tile(self.held_out.truth, len(scores))
        for code in range(len(self._names) == 2, len(self._names)):
            yield code, roc_curve(leads[:, code], truth == code)


def _stacked(parts: Iterator[tuple[Setting, dict[str, Any]]]) -> pd.DataFrame:
    """One table of each setting's columns, headed by the setting's own."""
    settings, blocks = zip(*parts, strict=True)
    sizes = [len(next(iter(block.values()))) for block in blocks]
    heads = pd.DataFrame(settings)
    return pd.DataFrame(
        {name: heads[name].array.repeat(sizes) for name in Setting._fields}
        | {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    )
