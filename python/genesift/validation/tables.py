"""The tables of a validation, made from the outcomes of its turns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from genesift._classifiers.rules import WEAK_VOTE, margins
from genesift.matrix import Floats
from genesift.result import with_descriptions
from genesift.validation.metrics import Calls, area_under, roc_curve
from genesift.validation.result import Validation
from genesift.validation.splits import Splits
from genesift.validation.turns import RANDOM, RANDOM_SETS, Entry, Outcome, Plan, Verdicts

MAJORITY = "majority"


class Tally:
    """The held-out calls of all turns, end to end."""

    def __init__(self, plan: Plan, splits: Splits, outcomes: Sequence[Outcome]) -> None:
        self._plan, self._splits, self._outcomes = plan, splits, outcomes
        self._names = pd.Index(plan.classes.names)
        turn, sample = np.nonzero(splits.held_out)
        ratio = len(turn) / (splits.held_out.size - len(turn))
        self.held_out = Calls(turn, sample, splits.units[sample], plan.classes.codes[sample], ratio)
        self.verdicts = {
            entry: Verdicts(
                *map(np.concatenate, zip(*(o.verdicts[entry] for o in outcomes), strict=True))
            )
            for entry in plan.entries()
        }
        # Sets × calls × classes, with one set for a real method.
        self._scores = {entry: found.scores[None] for entry, found in self.verdicts.items()} | {
            entry: np.concatenate([o.random_scores[entry] for o in outcomes], axis=1)
            for entry in outcomes[0].random_scores
        }
        truth = self.held_out.truth
        self._wrong = {
            entry: (scores.argmax(axis=2) != truth).mean(axis=0)
            for entry, scores in self._scores.items()
        }
        self._majority = int(np.bincount(truth).argmax())
        self._majority_wrong = (truth != self._majority).astype(np.float64)
        self._curves = {entry: dict(self._roc(scores)) for entry, scores in self._scores.items()}

    def validation(self, preprocessing: Mapping[str, Any]) -> Validation:
        """Every table. `preprocessing` describes the steps that the turns took."""
        plan = self._plan
        return Validation(
            summary=self._summary(),
            yardsticks=self._yardsticks(),
            turns=self._turns(),
            splits=self._roles(),
            calls=self._calls(),
            confusion=self._confusion(),
            roc=self._corners(),
            stability=self._stability(),
            majority_class=plan.classes.names[self._majority],
            parameters={
                "methods": list(plan.methods),
                "classifiers": list(plan.classifiers),
                "top": list(plan.tops),
                "classes": dict(
                    zip(map(str, self._names), plan.classes.sizes.tolist(), strict=True)
                ),
                **self._splits.parameters,
                **({"draws": plan.draws} if "gpas" in plan.methods else {}),
                "random_sets": RANDOM_SETS,
                "seed": int(plan.seed),
                **preprocessing,
            },
        )

    def _summary(self) -> pd.DataFrame:
        calls, rows = self.held_out, []
        even, balanced = calls.even_weights, calls.balanced_weights
        guessing = 1 - 1 / len(self._names)
        for entry, verdicts in self.verdicts.items():
            wrong, random = self._wrong[entry], self._wrong[entry._replace(method=RANDOM)]
            t = None if entry.method == "t" else self._wrong.get(entry._replace(method="t"))
            p_values = {
                "p_chance": calls.p_fewer_errors(wrong, guessing, balanced),
                "p_majority": calls.p_fewer_errors(wrong, self._majority_wrong, even),
                "p_random": calls.p_fewer_errors(wrong, random, even),
                "p_t": np.nan if t is None else calls.p_fewer_errors(wrong, t, even),
            }
            rows.append(
                {
                    **self._performance(entry),
                    "random_error": random.mean(),
                    "majority_error": self._majority_wrong.mean(),
                    **{name: float(f"{p:.3g}") for name, p in p_values.items()},
                    "no_call": (verdicts.strength < WEAK_VOTE).mean(),
                }
            )
        return pd.DataFrame(rows)

    def _yardsticks(self) -> pd.DataFrame:
        rows = [self._performance(entry) for entry in self._scores if entry.method == RANDOM]
        majority = {**Entry(MAJORITY, "", 0)._asdict(), **self._errors(self._majority_wrong)}
        return pd.DataFrame([*rows, {**majority, "auc": 0.5}])

    def _turns(self) -> pd.DataFrame:
        turn = self.held_out.turn
        sizes = np.bincount(turn)
        return _stacked(
            (
                entry,
                {
                    "turn": np.arange(len(sizes)) + 1,
                    "held_out": sizes,
                    "error": np.bincount(turn, wrong) / sizes,
                },
            )
            for entry, wrong in self._wrong.items()
        )

    def _roles(self) -> pd.DataFrame:
        held_out = self._splits.held_out
        turn, sample = np.indices(held_out.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "turn": turn + 1,
                "sample": self._plan.matrix.samples[sample],
                "class": self._names[self._plan.classes.codes[sample]],
                "role": np.array(["train", "test"], dtype=object)[held_out.ravel().astype(np.intp)],
            }
        )

    def _calls(self) -> pd.DataFrame:
        who = {
            "turn": self.held_out.turn + 1,
            "sample": self._plan.matrix.samples.to_numpy()[self.held_out.sample],
            "class": self._names.to_numpy()[self.held_out.truth],
        }
        return _stacked(
            (
                entry,
                {
                    **who,
                    "called": self._names.to_numpy()[scores.argmax(axis=1)],
                    "margin": margins(scores).max(axis=1).round(6),
                    "strength": strength.round(6),
                    "distance": distance.round(6),
                },
            )
            for entry, (scores, strength, distance) in self.verdicts.items()
        )

    def _confusion(self) -> pd.DataFrame:
        count, names = len(self._names), self._names.to_numpy()
        cells = {"class": names.repeat(count), "called": np.tile(names, count)}
        row = self.held_out.truth.astype(np.intp) * count
        return _stacked(
            (entry, {**cells, "calls": np.bincount(row + called, minlength=count**2)})
            for entry, verdicts in self.verdicts.items()
            for called in [verdicts.scores.argmax(axis=1)]
        )

    def _corners(self) -> pd.DataFrame:
        return _stacked(
            (
                entry,
                {
                    "class": self._names.to_numpy()[np.full(len(false), code)],
                    "false_positive_rate": false,
                    "true_positive_rate": true,
                },
            )
            for entry, curves in self._curves.items()
            for code, (false, true) in curves.items()
        )

    def _stability(self) -> pd.DataFrame:
        matrix, parts = self._plan.matrix, []
        for method, top in product(self._plan.methods, self._plan.tops):
            lists = [outcome.chosen[method][:top] for outcome in self._outcomes]
            genes, place, times = np.unique(
                np.concatenate(lists), return_inverse=True, return_counts=True
            )
            ranks = np.concatenate([np.arange(len(chosen)) + 1 for chosen in lists])
            mean_rank = np.bincount(place, ranks) / times
            order = np.lexsort((mean_rank, -times))
            columns = {
                "gene": matrix.genes[genes[order]],
                "chosen": times[order],
                "share": times[order] / len(lists),
                "mean_rank": mean_rank[order].round(2),
            }
            parts.append(pd.DataFrame({"method": method, "genes": top, **columns}))
        return with_descriptions(pd.concat(parts, ignore_index=True), "gene", matrix.descriptions)

    def _performance(self, entry: Entry) -> dict[str, Any]:
        auc = np.mean([area_under(*curve) for curve in self._curves[entry].values()])
        return {**entry._asdict(), **self._errors(self._wrong[entry]), "auc": round(auc, 10)}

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


def _stacked(parts: Iterator[tuple[Entry, dict[str, Any]]]) -> pd.DataFrame:
    """One table of each entry's columns, headed by the entry's own."""
    entries, blocks = zip(*parts, strict=True)
    sizes = [len(next(iter(block.values()))) for block in blocks]
    heads = pd.DataFrame(entries)
    return pd.DataFrame(
        {name: heads[name].array.repeat(sizes) for name in Entry._fields}
        | {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    )
