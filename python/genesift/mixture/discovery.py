"""What class discovery returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._runtime.checks import one_of
from genesift._runtime.memory import require_memory
from genesift.errors import OptionError, and_list, counted, option_name
from genesift.matrix import Floats
from genesift.result import Result

STABLE = 0.8


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Discovery(Result):
    """The classes of the test samples, known and new.

    Attributes:
        samples: In the table's order: `sample`, `class`, `new`, `stability` and `posterior`,
            and `truth` if it was given.
        models: For each number of `components` tried: `bic`, `aic`, `log_likelihood`,
            `objective`, `free_parameters`, `iterations`, the test `sizes` and whether it was
            `chosen`; `accuracy` and `ari` if the truth was given; and the mean `stability` of
            the chosen number and of the three next best.
        alternatives: `sample`, and its class under each of those numbers, best first:
            `classes_3`, `classes_2` and so on.
        classes: `class`, `new`, `training_samples`, `test_samples`, `weight`, mean `stability`.
        genes: The genes used, best first: `gene`, `chosen_by`, and any `description`.
        class_parameters: `gene`, `class`, `weight`, `mean` and `sd`.
        posteriors: Test samples × classes.
        values: Test samples × the genes used, after preprocessing.
        train_values: The same for the training samples; it has no rows without them.
        train_labels: The training samples' classes.
        refit_labels: For each of those numbers, refits × test samples: each sample's class,
            counted from 0, or −1 where a refit failed.
    """

    samples: pd.DataFrame
    models: pd.DataFrame
    alternatives: pd.DataFrame
    classes: pd.DataFrame
    genes: pd.DataFrame
    class_parameters: pd.DataFrame
    posteriors: pd.DataFrame
    values: pd.DataFrame
    train_values: pd.DataFrame
    train_labels: pd.Series[Any]
    refit_labels: Mapping[int, NDArray[np.int16]]

    @property
    def components(self) -> int:
        """The number of classes in the chosen model."""
        return len(self.classes)

    @property
    def labels(self) -> pd.Series[Any]:
        """Each test sample's class, by sample name."""
        return self.samples.set_index("sample")["class"]

    def consensus(self, components: int | None = None) -> pd.DataFrame:
        """Samples × samples: the share of refits in which the two have one class.

        Args:
            components: One of the numbers of classes in `alternatives`; by default the chosen.
        """
        labels = self.refit_labels[
            one_of("components", components or self.components, self.refit_labels)
        ]
        if not len(labels):
            raise OptionError(f"A consensus needs {option_name('refits')}, and there were none.")
        samples = pd.Index(self.samples["sample"])
        require_memory(
            9 * len(samples) ** 2, f"The consensus of {len(samples):,} samples", "Use refit_labels."
        )
        return pd.DataFrame(consensus_of(labels), samples, samples)

    def tables(self) -> dict[str, pd.DataFrame]:
        """`samples`, `models`, `classes`, `genes`, `parameters` and `alternatives`."""
        return {
            "samples": self.samples,
            "models": self.models,
            "classes": self.classes,
            "genes": self.genes,
            "parameters": self.class_parameters,
            "alternatives": self.alternatives,
        }

    def finding(self) -> str:
        """The classes, their sizes and how far to trust them."""
        tested, new = len(self.samples), int(self.classes["new"].sum())
        if self.components == 1:
            opening = f"The {tested:,} samples form one class"
        elif new == self.components:
            opening = f"The {tested:,} samples form {new} classes"
        else:
            found = counted(new, "new class", "new classes") if new else "no new class"
            known = counted(self.components - new, "known class", "known classes")
            opening = f"The model of {counted(tested, 'test sample')} has {known} and {found}"
        sizes = zip(self.classes["class"], self.classes["test_samples"], strict=True)
        sentences = [f"{opening} ({', '.join(f'{name}: {size:,}' for name, size in sizes)})."]
        sentences.append(self.why_this_number())
        if self.components > 1 and self.parameters["refits"]:
            stable = int((self.samples["stability"] >= STABLE).sum())
            sentences.append(
                f"{stable:,} of {tested:,} kept their class in at least {STABLE:.0%} of the refits."
            )
        sentences.append(self._next_best())
        if "accuracy" in self.models:
            chosen = self.models[self.models["chosen"]].iloc[0]
            sentences.append(
                f"Against the true classes, accuracy is {chosen['accuracy']:.1%} and the adjusted "
                f"Rand index {chosen['ari']:.2f}."
            )
        if tested > 1 and self.components > 1:
            sentences.append("The samples are fitted together, so each call depends on the others.")
        return " ".join(filter(None, sentences))

    def _next_best(self) -> str:
        others = [str(count) for count in list(self.refit_labels)[1:]]
        if not others:
            return ""
        if self.parameters["refits"]:
            stability = self.models.set_index("components")["stability"]
            others = [f"{count} (stability {stability[int(count)]:.2f})" for count in others]
        noun = "numbers of classes are" if len(others) > 1 else "number of classes is"
        return f"The next best {noun} {and_list(others)}."

    def why_this_number(self) -> str:
        """How the number of classes was chosen; nothing if it was given."""
        if len(tried := self.models["components"]) == 1:
            return ""
        gap, p_value = self.parameters["class_gap"], self.parameters["one_class_p_value"]
        by_bic = int(tried.iloc[self.models["bic"].argmin()])
        if by_bic > self.components:
            reason = "they are too few for a finer test"
            if p_value is not None:
                reason = f"they divide no better than one cloud does (p = {p_value:.2g})"
            return (
                f"BIC prefers {by_bic}, but no group of samples lies apart, and {reason}. To "
                f"divide them anyway, give {option_name('components')}."
            )
        evidence = ""
        if p_value is not None:
            evidence = f" The samples divide better than one cloud does (p = {p_value:g})."
        elif gap is not None and self.components > 1:
            evidence = f" A group of samples lies {gap:,g} SDs apart from the rest."
        if by_bic < self.components:
            return f"BIC prefers {by_bic}, but the further classes touch no others.{evidence}"
        return f"BIC chose this among {tried.min()} to {tried.max()} classes.{evidence}"


def consensus_of(labels: NDArray[np.int16]) -> Floats:
    """From refits × samples, the share of the refits that succeeded in which two samples agree."""
    succeeded = labels[labels[:, 0] >= 0]
    together = np.zeros((labels.shape[1],) * 2)
    for row in succeeded:
        together += row[:, np.newaxis] == row
    together /= len(succeeded) or np.nan
    return together
