"""A trained classifier, and its calls on new samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genesift._classifiers.rules import Dlda, Rule
from genesift.classify.prediction import Predictions, classify
from genesift.errors import counted, listed
from genesift.matrix import Table
from genesift.preprocess import Preprocessing
from genesift.result import Result, with_descriptions

if TYPE_CHECKING:
    from genesift.io.text import FilePath
    from genesift.matrix import Labels
    from genesift.validation import Validation


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Model(Result):
    """Everything that calling a new sample needs, frozen at training.

    Attributes:
        classes: The class names, sorted.
        genes: The ids of the chosen genes as text, the best first.
        descriptions: The descriptions of those that have one.
        preprocessing: The transform and filters of training.
        rule: The fitted classifier, which `parameters["classifier"]` names.
        reference: The class means and pooled SDs that distances are measured from.
        sharpness: The factor that turns the rule's scores into calibrated log-odds.
        distance_limit: The distance past which a sample is unlike any class.
        held_out: The `error`, `error_low` and `error_high` of the held-out turns.
        validation: Those turns in full. None in a model that was loaded from a file.
        values: Training samples × chosen genes, preprocessed. None in a loaded model.
        labels: The class of each row of `values`. None in a loaded model.
    """

    classes: tuple[Any, ...]
    genes: pd.Index
    descriptions: Mapping[str, str]
    preprocessing: Preprocessing
    rule: Rule
    reference: Dlda
    sharpness: float
    distance_limit: float
    held_out: Mapping[str, float]
    validation: Validation | None = None
    values: pd.DataFrame | None = None
    labels: pd.Series[Any] | None = None

    def predict(self, X: Table) -> pd.DataFrame:
        """Call each sample on its own.

        Args:
            X: Samples × genes on the scale of the training table, or one sample as a Series.
                Genes are matched by id.

        Returns:
            A row per sample, in the order of `X`, as described at `Predictions.predictions`.
        """
        return self.classify(X).predictions

    def classify(self, X: Table, y: Labels | None = None) -> Predictions:
        """As `predict`, but with the notes, the absent genes and the values behind the calls.

        Args:
            X: As for `predict`.
            y: The true classes, where known. They only count the errors.
        """
        return classify(self, X, y)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. It holds averages, and no training sample.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        from genesift.classify.model_file import model_text
        from genesift.io.atomic import write_atomically

        write_atomically(path, model_text(self))

    @property
    def signature(self) -> pd.DataFrame:
        """Each gene's `rank`, the class that it is `higher_in`, its class means and pooled `sd`."""
        means = self.reference.means
        table = pd.DataFrame(
            {
                "rank": np.arange(len(self.genes)) + 1,
                "gene": self.genes,
                "higher_in": pd.Index(self.classes)[means.argmax(axis=0)],
                **{f"mean_{name}": row for name, row in zip(self.classes, means, strict=True)},
                "sd": self.reference.sds,
            }
        )
        return with_descriptions(table, "gene", self.descriptions)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"genes": self.signature, **(self.validation.tables() if self.validation else {})}

    def finding(self) -> str:
        built = f"The model calls {listed(self.classes)} from {counted(len(self.genes), 'gene')}."
        if self.validation:
            return f"{built} {self.validation.finding()}"
        return (
            f"{built} Its held-out error was {self.held_out['error']:.1%} (95% interval "
            f"{self.held_out['error_low']:.1%} to {self.held_out['error_high']:.1%})."
        )


def load_classifier(path: FilePath) -> Model:
    """Open a saved model.

    Args:
        path: A file from `Model.save`, or the folder or `model.json` from `genesift train`.

    Raises:
        DataError: If the file is damaged, or needs a later release.
    """
    from genesift.classify.model_file import read_model

    return read_model(path)
