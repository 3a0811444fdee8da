"""A trained classifier, and its calls on new samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from genesift._classifiers.rules import CLASSIFIERS, CellVote, Dlda, Rule
from genesift._options import Classifier, MergeRule, Method
from genesift._runtime.checks import one_of, real_number
from genesift.classify.model_file import model_text, read_model
from genesift.classify.prediction import Predictions, classify
from genesift.errors import counted, listed
from genesift.io.atomic import write_atomically
from genesift.io.text import FilePath
from genesift.matrix import Labels, Table
from genesift.matrix.duplicate_ids import DEFAULT_RULE
from genesift.matrix.labels import are_class_names
from genesift.preprocess import Preprocessing
from genesift.result import Result, with_descriptions

if TYPE_CHECKING:
    from genesift.validation import Validation

AnyRule = TypeVar("AnyRule", bound=Rule)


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
        held_out: The `error`, `error_low` and `error_high` of cross-validation.
        validation: The cross-validation in full. None in a model that was loaded from a file.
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
        write_atomically(path, self.to_text())

    def to_text(self) -> str:
        """The content of the file that `save` writes."""
        return model_text(
            {
                "parameters": dict(self.parameters),
                "held_out": dict(self.held_out),
                "classes": list(self.classes),
                "genes": self.genes.tolist(),
                "descriptions": dict(self.descriptions),
                "sharpness": self.sharpness,
                "distance_limit": self.distance_limit,
                "rule": _arrays(self.rule),
                "reference": _arrays(self.reference),
                "preprocessing": self.preprocessing.to_json(),
            }
        )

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
    parameters, classes = dict(saved["parameters"]), tuple(saved["classes"])
    genes = pd.Index(list(saved["genes"]))
    if genes.inferred_type != "string" or not genes.is_unique:
        raise ValueError("its gene ids must be distinct texts")
    if not are_class_names(classes):
        raise ValueError("it must name two or more distinct classes")
    one_of("method", parameters["method"], Method)
    one_of("merge_repeats", parameters.get("merge_repeats", DEFAULT_RULE), MergeRule)
    lengths = {"K": len(classes), "G": len(genes), "2": 2, "3": 3}
    kind = CLASSIFIERS[one_of("classifier", parameters["classifier"], Classifier)].rule
    rule = _rule(kind, saved["rule"], lengths)
    if isinstance(rule, CellVote) and not np.isin(rule.pairs, np.arange(len(genes))).all():
        raise ValueError('"pairs" points outside the genes')
    reference = _rule(Dlda, saved["reference"], lengths)
    if (reference.sds <= 0).any():
        raise ValueError('"sds" must be above 0')
    preprocessing = Preprocessing.from_json(saved["preprocessing"])
    if not genes.isin(preprocessing.genes[preprocessing.dropped_by < 0]).all():
        raise ValueError("its genes must be among those that the preprocessing keeps")
    return Model(
        classes=classes,
        genes=genes,
        descriptions=dict(saved["descriptions"]),
        preprocessing=preprocessing,
        rule=rule,
        reference=reference,
        sharpness=real_number("sharpness", saved["sharpness"], 0),
        distance_limit=real_number("distance_limit", saved["distance_limit"], 0),
        held_out={
            name: real_number(name, saved["held_out"][name], 0, 1)
            for name in ("error", "error_low", "error_high")
        },
        parameters=parameters,
    )


def _arrays(rule: Rule) -> dict[str, Any]:
    return {name: getattr(rule, name).tolist() for name in rule.SHAPES}


def _rule(kind: type[AnyRule], saved: Mapping[str, Any], lengths: dict[str, int]) -> AnyRule:
    arrays = {}
    for name, axes in kind.SHAPES.items():
        array = arrays[name] = np.array(saved[name], dtype=np.float64)
        # The first array to have an axis of unknown length sets it.
        shape = tuple(lengths.setdefault(axis, len(array)) for axis in axes)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f'"{name}" must hold {" × ".join(map(str, shape))} numbers')
    return kind(**arrays)
