"""A trained classifier, and its calls on new samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genesift._classifiers.rules import Dlda, Rule, gene_weights
from genesift._options import MergeRule, SignatureMethod
from genesift._runtime.checks import one_of, real_number
from genesift.classify import stored
from genesift.classify.calling import FrozenClassifier
from genesift.classify.model_file import model_text, read_model
from genesift.classify.prediction import Predictions, classify
from genesift.errors import counted, listed
from genesift.io.atomic import write_atomically
from genesift.io.gene_names import GeneNames
from genesift.io.text import FilePath
from genesift.matrix import Columns, Labels, Table
from genesift.matrix.duplicate_ids import DEFAULT_RULE
from genesift.result import Result, with_descriptions

if TYPE_CHECKING:
    from genesift.validation import Validation


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Model(FrozenClassifier, Result):
    """Everything that calling a new sample needs, frozen at training.

    Attributes:
        classes: The class names, sorted.
        genes: The ids of the chosen genes as text, the best first.
        descriptions: The descriptions of those that have one.
        preprocessing: The transform and filters of training.
        predictor: The rule on the preprocessed values, with its calibration.
        adaptation: The rule on each sample's z-scores. None for genotypes, a table of under 20
            genes, or a file of version 1.
        version: The version of the model's file format.
        held_out: The `error`, `error_low` and `error_high` of cross-validation.
        validation: The cross-validation in full. None in a model that was loaded from a file.
        values: Training samples × chosen genes, preprocessed. None in a loaded model.
        labels: The class of each row of `values`. None in a loaded model.
    """

    descriptions: Mapping[str, str]
    held_out: Mapping[str, float]
    validation: Validation | None = None
    values: pd.DataFrame | None = None
    labels: pd.Series[Any] | None = None

    @property
    def rule(self) -> Rule:
        """The fitted classifier, which `parameters["classifier"]` names."""
        return self.predictor.rule

    @property
    def reference(self) -> Dlda:
        """The class means and pooled SDs that distances are measured from."""
        return self.predictor.reference

    @property
    def sharpness(self) -> float:
        """The factor that turns the rule's scores into calibrated log-odds."""
        return self.predictor.sharpness

    @property
    def distance_limit(self) -> float:
        """The distance past which a sample is unlike any class."""
        return self.predictor.distance_limit

    def predict(
        self,
        X: Table,
        *,
        anchors: Labels | None = None,
        covariates: Columns | None = None,
        gene_names: GeneNames | None = None,
    ) -> pd.DataFrame:
        """Call each sample on its own.

        Args:
            X: Samples × genes, or one sample as a Series. Genes are matched by id or by symbol.
            anchors: The classes of a few of the samples, by name. Their mean shift from the
                training samples is subtracted from all.
            covariates: For an adjusted model, a DataFrame of the samples' batches and covariates.
                What is absent, or was not seen in training, gets no correction.
            gene_names: A file of symbols for the genes of `X`, or the symbols by id.

        Returns:
            A row per sample, in the order of `X`, as described at `Predictions.predictions`.
        """
        return self.classify(
            X, anchors=anchors, covariates=covariates, gene_names=gene_names
        ).predictions

    def classify(
        self,
        X: Table,
        y: Labels | None = None,
        *,
        anchors: Labels | None = None,
        covariates: Columns | None = None,
        gene_names: GeneNames | None = None,
    ) -> Predictions:
        """As `predict`, but with the notes, the values behind the calls, and their accuracy.

        Args:
            X: As for `predict`.
            y: The true classes, where known. They only measure the calls.
            anchors: As for `predict`.
            covariates: As for `predict`.
            gene_names: As for `predict`.
        """
        return classify(self, X, y, anchors, covariates, gene_names)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. It holds averages, and no training sample.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        write_atomically(path, self.to_text())

    def to_text(self) -> str:
        """The content of the file that `save` writes."""
        content = {
            "parameters": dict(self.parameters),
            "held_out": dict(self.held_out),
            "descriptions": dict(self.descriptions),
            **({"symbols": dict(self.symbols)} if self.symbols else {}),
            **stored.to_json(self),
        }
        return model_text(self.version, content)

    @property
    def signature(self) -> pd.DataFrame:
        """Each gene's `rank`, the class that it is `higher_in`, its class means and pooled `sd`.

        With "lda", its `weight` follows.
        """
        means, weights = self.reference.means, gene_weights(self.rule)
        table = pd.DataFrame(
            {
                "rank": np.arange(len(self.genes)) + 1,
                "gene": self.genes,
                "higher_in": pd.Index(self.classes)[means.argmax(axis=0)],
                **{f"mean_{name}": row for name, row in zip(self.classes, means, strict=True)},
                "sd": self.reference.sds,
                **({} if weights is None else {"weight": weights}),
            }
        )
        return self._with_symbols(with_descriptions(table, "gene", self.descriptions))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"genes": self.signature, **(self.validation.tables() if self.validation else {})}

    def finding(self) -> str:
        built = f"The model calls {listed(self.classes)} from {counted(len(self.genes), 'gene')}."
        if self.validation:
            return f"{built} {self.validation.finding()}"
        return (
            f"{built} Its cross-validated error is {self.held_out['error']:.1%} (95% interval "
            f"{self.held_out['error_low']:.1%} to {self.held_out['error_high']:.1%})."
        )


def load_classifier(path: FilePath) -> Model:
    """Open a saved model.

    Args:
        path: A file from `Model.save`, or the folder or `model.json` from `genesift train`.

    Raises:
        DataError: If the file is damaged, or needs a later release.

    Examples:
        >>> import tempfile
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gs.train_classifier(X, y, top=20).save(f"{folder}/model.json")
        ...     gs.load_classifier(folder).classes
        ('ALL', 'AML')
    """
    return read_model(path, _restored)


def _restored(saved: Mapping[str, Any]) -> Model:
    parameters = dict(saved["parameters"])
    one_of("method", parameters["method"], SignatureMethod)
    one_of("merge_repeats", parameters.get("merge_repeats", DEFAULT_RULE), MergeRule)
    return Model(
        **vars(stored.from_json(saved)),
        descriptions=dict(saved["descriptions"]),
        symbols={gene: str(symbol) for gene, symbol in dict(saved.get("symbols", {})).items()},
        held_out={
            name: real_number(name, saved["held_out"][name], 0, 1)
            for name in ("error", "error_low", "error_high")
        },
        parameters=parameters,
    )
