"""Calling new samples with a model, and flagging the calls that should not be trusted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._classifiers.rules import WEAK_VOTE, margins, vote_strengths
from genesift.classify.calibration import probabilities
from genesift.errors import DataError, OptionError, counted, listed, on_command_line, option_name
from genesift.matrix import Floats, Labels, Matrix, Table, as_matrix
from genesift.matrix.duplicate_ids import DEFAULT_RULE, with_repeats_merged
from genesift.matrix.labels import labels_of
from genesift.result import Result, left_out_table

if TYPE_CHECKING:
    from genesift.classify.model import Model

MAX_ABSENT = 0.5
"""The share of a model's genes that a table, or one sample, may lack."""

OFF_SCALE = "on another scale"
FEW_VALUES = "too few values"
UNLIKE = "unlike any class"
NO_CALL = "no call"
_MEANINGS = {
    OFF_SCALE: "not on the scale of the training table, as when only one of the two is logged",
    FEW_VALUES: "without a value for most of the model's genes",
    UNLIKE: "unlike any class of the training table",
    NO_CALL: "without a clear vote",
}
"""The flags, the gravest first. A sample gets the first that applies."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Predictions(Result):
    """A model's calls on new samples.

    Attributes:
        predictions: Each `sample`'s `class`, its `confidence`, and a `flag` that is empty for an
            ordinary call; then the `margin` over the runner-up, the `distance` to the nearest
            class, the `genes_used`, the `strength` of Golub's vote, each class's probability
            (`prob_NAME`), and the `true_class` if it was given.
        values: Samples × the model's genes, preprocessed; NaN where absent.
        model: The model. Its `reference.means` are the class centres on the scale of `values`.
    """

    predictions: pd.DataFrame
    values: pd.DataFrame
    model: Model

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"predictions": self.predictions}

    def finding(self) -> str:
        table = self.predictions
        ordinary = table.loc[table["flag"] == "", "class"]
        sizes = {name: int((ordinary == name).sum()) for name in self.model.classes}
        parts = [f'{size:,} as "{name}"' for name, size in sizes.items() if size]
        text = f"The model called {len(ordinary):,} of {counted(len(table), 'sample')}"
        text += f": {', '.join(parts)}." if parts else "."
        for flag in _MEANINGS:
            if size := int((table["flag"] == flag).sum()):
                text += f' It flagged {size:,} as "{flag}".'
        if "true_class" in table:
            known = table.dropna(subset="true_class")
            wrong = int((known["class"] != known["true_class"]).sum())
            text += f" The labels show {counted(wrong, 'error')} in {len(known):,}."
        return text


def classify(model: Model, X: Table, y: Labels | None) -> Predictions:
    """See `Model.classify`."""
    with notes.collect() as messages:
        matrix = as_matrix(X.to_frame().T if isinstance(X, pd.Series) else X)
        matrix = _merged_as_in_training(model, matrix)
        absent = _absent_genes(model, matrix)
        values = _model_values(model, matrix)
        table = _calls(model, values, model.preprocessing.off_scale(matrix))
        table.insert(0, "sample", matrix.samples)
        for flag, meaning in _MEANINGS.items():
            if len(flagged := matrix.samples[table["flag"] == flag]):
                notes.warn(f"{counted(len(flagged), 'sample')} {meaning}: {listed(flagged)}.")
        if y is not None:
            table["true_class"] = _checked_truth(model, labels_of(matrix, y))
    return Predictions(
        predictions=table,
        values=pd.DataFrame(values, index=matrix.samples, columns=model.genes),
        model=model,
        parameters={**model.parameters, "distance_limit": model.distance_limit},
        notes=tuple(messages),
        left_out=left_out_table(dict.fromkeys(absent, "in the model, but not in the table")),
    )


def _merged_as_in_training(model: Model, matrix: Matrix) -> Matrix:
    rule = model.parameters.get("merge_repeats") or matrix.merge_rule or DEFAULT_RULE
    if matrix.merge_rule not in (None, rule):
        raise OptionError(
            f"The model merges repeated ids by {option_name('merge_repeats', rule)}, but "
            f"{matrix.source} was read with {matrix.merge_rule}. Leave that option out."
        )
    return with_repeats_merged(matrix, rule)


def _absent_genes(model: Model, matrix: Matrix) -> pd.Index:
    """The model's genes that the table lacks, unless they are too many."""
    trained_on = model.parameters.get("unnamed_genes")
    if trained_on and not matrix.has_names and len(matrix.genes) != trained_on:
        raise DataError(
            f"The model was trained on an array of {counted(trained_on, 'gene')}, but this one has "
            f"{len(matrix.genes):,}. Give the same columns, with NaN for any that are absent."
        )
    absent = model.genes[~model.genes.isin(_as_text(matrix.genes))]
    if len(absent) > MAX_ABSENT * len(model.genes):
        remedy = (
            "Use the same kind of gene id as in training, or train on the genes that both have."
        )
        if model.genes.isin(_as_text(matrix.samples)).mean() >= MAX_ABSENT:
            transpose = (
                f"Pass {option_name('samples_in_rows')}"
                if on_command_line.get()
                else "Transpose it"
            )
            remedy = f"Its genes and samples seem to be swapped. {transpose}."
        raise DataError(
            f"{matrix.source} lacks {len(absent):,} of the model's "
            f"{counted(len(model.genes), 'gene')}. The model needs {listed(absent)}, but the "
            f"table has {listed(matrix.genes)}. {remedy}"
        )
    if len(absent):
        notes.warn(
            f"{matrix.source} lacks {len(absent):,} of the model's "
            f"{counted(len(model.genes), 'gene')}, so the calls leave out {listed(absent, 25)}."
        )
    return absent


def _model_values(model: Model, matrix: Matrix) -> Floats:
    """Samples × the model's genes, preprocessed, with NaN for an absent gene."""
    ready = model.preprocessing.apply(matrix)
    places = _as_text(ready.genes).get_indexer(model.genes)
    return np.where(places >= 0, ready.values[:, places], np.nan)


def _calls(model: Model, values: Floats, off_scale: NDArray[np.bool_]) -> pd.DataFrame:
    scores, distance = model.rule.scores(values), model.reference.distances(values)
    used, margin = (~np.isnan(values)).sum(axis=1), margins(scores).max(axis=1)
    strength = vote_strengths(model.rule, values)
    faults = {
        OFF_SCALE: off_scale,
        FEW_VALUES: used < (1 - MAX_ABSENT) * len(model.genes),
        UNLIKE: distance > model.distance_limit,
        NO_CALL: (margin == 0) | (strength < WEAK_VOTE),
    }
    chances = probabilities(scores, model.sharpness)
    # Cross-validation saw no such samples, so it vouches for nothing beyond a guess.
    chances[faults[OFF_SCALE] | faults[FEW_VALUES] | faults[UNLIKE]] = 1 / len(model.classes)
    chances = chances.round(6)
    return pd.DataFrame(
        {
            "class": pd.Series(pd.Index(model.classes)[scores.argmax(axis=1)]).where(used > 0),
            "confidence": chances.max(axis=1),
            "flag": np.select(list(faults.values()), list(faults), "").tolist(),
            "margin": margin.round(6),
            "distance": distance.round(6),
            "genes_used": used,
            **({} if np.isnan(strength).all() else {"strength": strength.round(6)}),
            **{f"prob_{name}": chances[:, code] for code, name in enumerate(model.classes)},
        }
    )


def _checked_truth(model: Model, truth: list[Any]) -> NDArray[Any]:
    """The labels under the model's own names for them, whatever their type or letter case."""
    folded = {str(name).casefold(): name for name in model.classes}
    known = folded | {str(name): name for name in model.classes}
    truth = [
        label if label is None else known.get(str(label), known.get(str(label).casefold(), label))
        for label in truth
    ]
    if unknown := sorted({*truth} - {*model.classes, None}, key=str):
        notes.warn(
            f"The labels {listed(unknown)} count as errors, since the model knows only "
            f"{listed(model.classes)}."
        )
    return np.array(truth, dtype=object)


def _as_text(names: pd.Index) -> pd.Index:
    return names if names.inferred_type == "string" else names.map(str)
