"""What class discovery returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from genesift.errors import counted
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
            `chosen`; `accuracy` and `ari` if the truth was given.
        classes: `class`, `new`, `training_samples`, `test_samples`, `weight`, mean `stability`.
        genes: The genes used, best first: `gene`, `chosen_by`, and any `description`.
        class_parameters: `gene`, `class`, `weight`, `mean` and `sd`.
        posteriors: Test samples × classes.
        values: Test samples × the genes used, after preprocessing.
        train_values: The same for the training samples; it has no rows without them.
        train_labels: The training samples' classes.
    """

    samples: pd.DataFrame
    models: pd.DataFrame
    classes: pd.DataFrame
    genes: pd.DataFrame
    class_parameters: pd.DataFrame
    posteriors: pd.DataFrame
    values: pd.DataFrame
    train_values: pd.DataFrame
    train_labels: pd.Series[Any]

    @property
    def components(self) -> int:
        """The number of classes in the chosen model."""
        return len(self.classes)

    @property
    def labels(self) -> pd.Series[Any]:
        """Each test sample's class, by sample name."""
        return self.samples.set_index("sample")["class"]

    def tables(self) -> dict[str, pd.DataFrame]:
        """`samples`, `models`, `classes`, `genes` and `parameters`."""
        return {
            "samples": self.samples,
            "models": self.models,
            "classes": self.classes,
            "genes": self.genes,
            "parameters": self.class_parameters,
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
        if len(tried := self.models["components"]) > 1:
            sentences.append(f"BIC chose this among {tried.min()} to {tried.max()} classes.")
        if self.components > 1 and self.parameters["refits"]:
            stable = int((self.samples["stability"] >= STABLE).sum())
            sentences.append(
                f"{stable:,} of {tested:,} kept their class in at least {STABLE:.0%} of the refits."
            )
        if "accuracy" in self.models:
            chosen = self.models[self.models["chosen"]].iloc[0]
            sentences.append(
                f"Against the true classes, accuracy is {chosen['accuracy']:.1%} and the adjusted "
                f"Rand index {chosen['ari']:.2f}."
            )
        if tested > 1:
            sentences.append("The samples are fitted together, so each call depends on the others.")
        return " ".join(sentences)
