"""A model's calls on a new table: matching its genes and labels, and saying what was found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._classifiers.rules import gene_weights
from genesift.classify.calling import ENOUGH_GENES, FLAGS, UNLIKE, call_samples
from genesift.classify.evaluation import evaluate
from genesift.classify.genes import GeneMatch, as_text
from genesift.errors import DataError, OptionError, counted, listed, on_command_line, option_name
from genesift.io.gene_names import GeneNames, with_gene_names
from genesift.matrix import Columns, Indices, Labels, Matrix, Table
from genesift.matrix.duplicate_ids import DEFAULT_RULE, with_repeats_merged
from genesift.matrix.labels import as_numbers, labels_of
from genesift.matrix.sample_names import count_matches, match
from genesift.matrix.sheet import Sheet
from genesift.matrix.terms import Term
from genesift.result import Result, left_out_table

if TYPE_CHECKING:
    from genesift.classify.model import Model


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Predictions(Result):
    """A model's calls on new samples.

    The tables `metrics`, `confusion` and `roc` cover the labelled samples that are not anchors.
    They are None if there are none.

    Attributes:
        predictions: Each `sample`'s `class`, its `confidence`, and a `flag` that is empty for an
            ordinary call; then the `margin` over the runner-up, the `distance` to the nearest
            class, the `genes_used`, the `strength` of Golub's vote, each class's probability
            (`prob_NAME`), whether it was `adapted`, and, if they were given, whether it is an
            `anchor`, and its `true_class`.
        values: Samples × the model's genes, preprocessed and corrected; NaN where absent.
        model: The model. Its `reference.means` are the class centres on the scale of `values`.
        metrics: Each `class`'s `samples`, and its `sensitivity`, `specificity` and `auc` against
            the rest, each with its 95% interval (`_low` and `_high`).
        confusion: The number of `calls` for each true `class` and class `called`.
        roc: The corners of each `class`'s curve: `false_positive_rate` and `true_positive_rate`.
    """

    predictions: pd.DataFrame
    values: pd.DataFrame
    model: Model
    metrics: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("predictions", "metrics", "confusion", "roc")
        return {name: table for name in names if (table := getattr(self, name)) is not None}

    def finding(self) -> str:
        table = self.predictions
        sizes = {name: int((table["class"] == name).sum()) for name in self.model.classes}
        parts = [f'{size:,} as "{name}"' for name, size in sizes.items() if size]
        called = f"The model called {sum(sizes.values()):,} of {counted(len(table), 'sample')}"
        sentences = [f"{called}: {', '.join(parts)}." if parts else f"{called}."]
        if adapted := int(table["adapted"].sum()):
            sentences.append(f"It adapted {adapted:,} to the scale of training.")
        for flag in FLAGS:
            if size := int((table["flag"] == flag).sum()):
                sentences.append(f'It flagged {size:,} as "{flag}".')
        return " ".join([*sentences, *self._accuracy()])

    def _accuracy(self) -> list[str]:
        if self.metrics is None:
            return []
        known, metrics = self.predictions[_are_judged(self.predictions)], self.metrics
        wrong = int((known["class"] != known["true_class"]).sum())
        sentences = [f"The labels show {counted(wrong, 'error')} in {len(known):,}."]
        if metrics["auc"].notna().any():
            auc = "the AUC is" if len(metrics) == 2 else "the classes' mean AUC is"
            sentences.append(
                f"The balanced error is {1 - metrics['sensitivity'].mean():.1%}, and {auc} "
                f"{metrics['auc'].mean():.2f}."
            )
        return sentences


def classify(
    model: Model,
    X: Table,
    y: Labels | None,
    anchors: Labels | None,
    covariates: Columns | None,
    gene_names: GeneNames | None,
) -> Predictions:
    """See `Model.classify`."""
    with notes.collect() as messages:
        matrix = with_gene_names(X.to_frame().T if isinstance(X, pd.Series) else X, gene_names)
        matrix = _merged_as_in_training(model, matrix)
        genes = GeneMatch.of(matrix, as_text(model.preprocessing.genes), model.symbols)
        absent = _absent_genes(model, matrix, genes)
        codes = _anchor_codes(model, matrix, anchors)
        terms = _terms(model, matrix, covariates)
        table, log_odds, values = call_samples(model, matrix, genes, terms, codes)
        table.insert(0, "sample", matrix.samples)
        if anchors is not None:
            table["anchor"] = codes >= 0
        _report_flags(table, matrix.source)
        evaluation = {}
        if y is not None:
            table["true_class"] = _checked_truth(model, labels_of(matrix, y))
            if (judged := _are_judged(table)).any():
                odds = log_odds.to_numpy()[judged]
                evaluation = evaluate(model.classes, table[judged], odds)._asdict()
    return Predictions(
        predictions=table,
        values=values.set_axis(matrix.samples).set_axis(model.genes, axis=1),
        model=model,
        **evaluation,
        symbols=model.symbols,
        parameters={**model.parameters, "distance_limit": model.distance_limit},
        notes=tuple(messages),
        left_out=left_out_table(dict.fromkeys(absent, "in the model, but not in the table")),
    )


def _are_judged(table: pd.DataFrame) -> NDArray[np.bool_]:
    """An anchor's label has shaped its own call."""
    return np.asarray(table["true_class"].notna() & ~np.asarray(table.get("anchor", False)))


def _report_flags(table: pd.DataFrame, source: str) -> None:
    shifted = int((table["adapted"] | (table["flag"] == UNLIKE)).sum())
    is_other_cohort = shifted > max(len(table) / 2, 1) and "anchor" not in table
    if is_other_cohort:
        notes.warn(
            f"{shifted:,} of the {len(table):,} samples of {source} are shifted from the training "
            "samples, as by another platform, laboratory or unit. Their ranking is more reliable "
            "than their calls. Labels for about three samples of each class correct the shift: "
            f"give them as {option_name('anchors')}."
        )
    for flag, meaning in FLAGS.items():
        flagged = table.loc[table["flag"] == flag, "sample"]
        if len(flagged) and not (is_other_cohort and flag == UNLIKE):
            notes.warn(f"{counted(len(flagged), 'sample')} {meaning}: {listed(flagged)}.")


def _merged_as_in_training(model: Model, matrix: Matrix) -> Matrix:
    rule = model.parameters.get("merge_repeats") or matrix.merge_rule or DEFAULT_RULE
    if matrix.merge_rule not in (None, rule):
        raise OptionError(
            f"The model merges repeated ids by {option_name('merge_repeats', rule)}, but "
            f"{matrix.source} was read with {matrix.merge_rule}. Leave that option out."
        )
    return with_repeats_merged(matrix, rule)


def _absent_genes(model: Model, matrix: Matrix, genes: GeneMatch) -> pd.Index:
    """The model's genes that the table lacks, unless they are too many."""
    trained_on = model.parameters.get("unnamed_genes")
    if trained_on and not matrix.has_names and len(matrix.genes) != trained_on:
        raise DataError(
            f"The model was trained on an array of {counted(trained_on, 'gene')}, but this one has "
            f"{len(matrix.genes):,}. Give the same columns, with NaN for any that are absent."
        )
    absent = model.genes[~model.genes.isin(genes.ids)]
    needed = len(model.genes) / 2
    if gene_weights(model.rule) is not None:
        needed = min(needed, ENOUGH_GENES)
    if len(model.genes) - len(absent) < needed:
        remedy = (
            f"Use the same kind of gene id as in training, give both tables symbols with "
            f"{option_name('gene_names')}, or train on the genes that both have."
        )
        if model.genes.isin(as_text(matrix.samples)).mean() >= 0.5:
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


def _anchor_codes(model: Model, matrix: Matrix, anchors: Labels | None) -> Indices:
    """The class code of each sample that is an anchor, and −1 for the others."""
    codes = np.full(len(matrix.samples), -1)
    if anchors is None:
        return codes
    if isinstance(anchors, pd.Series | Mapping) and len(anchors) != len(matrix.samples):
        anchors = _for_every_sample(pd.Series(anchors, dtype=object).dropna(), matrix)
    labels = _in_model_spelling(model, labels_of(matrix, anchors))
    if unknown := sorted({*labels} - {*model.classes, None}, key=str):
        raise DataError(
            f"{option_name('anchors')} has the labels {listed(unknown)}, but the model knows only "
            f"{listed(model.classes)}."
        )
    codes[:] = [-1 if label is None else model.classes.index(label) for label in labels]
    if codes.max() < 0:
        raise DataError(f"{option_name('anchors')} gives no sample of {matrix.source} a class.")
    notes.note(f"Subtracted the mean shift of {counted(int((codes >= 0).sum()), 'anchor')}.")
    return codes


def _for_every_sample(few: pd.Series[Any], matrix: Matrix) -> NDArray[Any]:
    names, samples = as_text(few.index).tolist(), as_text(matrix.samples).tolist()
    if count_matches(names, samples) < len(names):
        raise DataError(
            f"{option_name('anchors')} names {listed(n for n in names if n not in samples)}, but "
            f"the samples of {matrix.source} are {listed(samples)}. Anchors must be among them."
        )
    labels = np.full(len(samples), None, dtype=object)
    labels[match(names, samples, "the anchors", matrix.source)] = few.to_numpy()
    return labels


def _terms(model: Model, matrix: Matrix, covariates: Columns | None) -> list[Term]:
    """The samples' batches and covariates, each of the kind that it was in training."""
    levels = dict(model.predictor.adjustment.columns)
    given = Sheet(matrix).variables("covariates", covariates)
    is_unnamed = not isinstance(covariates, pd.DataFrame | str) and not getattr(
        covariates, "name", None
    )
    if is_unnamed and len(given) == len(levels) == 1:
        given = [given[0]._replace(name=next(iter(levels)))]
    terms = [
        Term(name, as_numbers(values)) if levels[name] is None else Term.factor(name, values)
        for name, values, _ in given
        if name in levels
    ]
    if given and not terms:
        raise OptionError(
            f"{option_name('covariates')} has {listed(column.name for column in given)}, but the "
            f"model is adjusted for {listed(levels) or 'nothing'}."
        )
    if lacking := sorted(levels.keys() - {term.name for term in terms}):
        notes.note(
            f"The calls are not corrected for {listed(lacking)}. If these samples share the levels "
            f"of training, give them as {option_name('covariates')}."
        )
    return terms


def _in_model_spelling(model: Model, labels: list[Any]) -> list[Any]:
    """The labels under the model's own names for them, whatever their type or letter case."""
    folded = {str(name).casefold(): name for name in model.classes}
    known = folded | {str(name): name for name in model.classes}
    return [
        label if label is None else known.get(str(label), known.get(str(label).casefold(), label))
        for label in labels
    ]


def _checked_truth(model: Model, labels: list[Any]) -> NDArray[Any]:
    truth = _in_model_spelling(model, labels)
    if unknown := sorted({*truth} - {*model.classes, None}, key=str):
        notes.warn(
            f"The labels {listed(unknown)} count as errors, since the model knows only "
            f"{listed(model.classes)}."
        )
    return np.array(truth, dtype=object)
