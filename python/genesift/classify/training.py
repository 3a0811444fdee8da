"""Training a model: choose genes, fit a rule, and calibrate it by cross-validation."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from genesift import notes
from genesift._classifiers.levels import MIN_GENES, Levels
from genesift._classifiers.predictor import Scored
from genesift._options import CLASSIFIER, SEED, Classifier, SignatureMethod
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.annotation import GeneNames, with_gene_names
from genesift.classify.calibration import calibrated
from genesift.classify.calling import Adaptation
from genesift.classify.genes import as_text
from genesift.classify.model import Model
from genesift.classify.model_file import VERSION
from genesift.matrix import Column, Columns, Design, Labels, Table
from genesift.preprocess import PreprocessOptions, fit_steps, with_guard
from genesift.result import left_out_table
from genesift.validation.fitting import fit_splits
from genesift.validation.learning import Training
from genesift.validation.plan import Plan, make_plan
from genesift.validation.splits import Splits, make_splits
from genesift.validation.tables import HeldOutCalls


def train_classifier(
    X: Table,
    y: Labels,
    *,
    method: SignatureMethod | None = None,
    classifier: Classifier = CLASSIFIER,
    top: int | None = None,
    turns: int | None = None,
    group: Column | None = None,
    adjust: Columns | None = None,
    no_group: bool = False,
    no_adjust: bool = False,
    draws: int | None = None,
    gene_names: GeneNames | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    executor: Executor | None = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Model:
    """Choose genes and fit a classifier on all labelled samples.

    The same steps are also cross-validated, as in `validate`. That gives the model's expected
    error, the scale of its confidence, and the distance at which it flags a sample.

    Args:
        X: Samples × genes, as they were measured.
        y: Each sample's class. A class needs three samples.
        method: How to choose genes: "lda", or a method of `select_genes`. By default the
            classifier "lda" chooses its own, and the others take those of "s2n".
        classifier: "lda", "dlda", "golub", "cells" or "mixture".
        top: How many genes to choose; by default 1,000 for the method "lda", and 50 for the
            others. A short list from "lda" avoids genes that repeat each other.
        turns: The number of random splits; 15 by default.
        group: Each sample's patient or other source, given like `y` or as a column of the sample
            sheet. No split parts a group. By default, a column such as patient is used.
        adjust: Batches or covariates, given likewise. Their effects are learned from the training
            samples, without the classes. A column such as batch is adjusted for by default.
        no_group: Treat all samples as independent.
        no_adjust: Adjust only for what `adjust` names.
        draws: GPAS's draws, if not the default of `select_genes`.
        gene_names: A file of gene symbols, or the symbols by id.
        seed: The seed of the splits and of GPAS.
        threads: Threads to use; by default all that are granted, or one per task on an executor.
        progress: True, or a function of the splits done and the splits in all.
        executor: Runs the splits, such as Dask's `Client.get_executor()`. The result is the same.
        **preprocessing: The transform and filters; see `PreprocessOptions`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> model = gs.train_classifier(X[1:-1], y[1:-1], top=20)
        >>> model.predict(X.iloc[[0, -1]])["class"].tolist()
        ['ALL', 'AML']
    """
    compute = Compute(seed, threads, progress, executor)
    with notes.collect() as messages:
        matrix = with_gene_names(X, gene_names)
        plan = make_plan(
            matrix,
            Design.of(
                matrix, y, group=group, adjust=adjust, no_group=no_group, no_adjust=no_adjust
            ),
            method=method and one_of("method", method, SignatureMethod),
            classifier=one_of("classifier", classifier, Classifier),
            top=None if top is None else whole_number("top", top, 1),
            draws=draws,
            preprocessing=preprocessing,
        )
        model = _trained(plan, make_splits(plan.design, seed=compute.seed, turns=turns), compute)
        if model.validation and not model.validation.shows_signal:
            notes.warn(
                "On held-out samples this model is not clearly better than chance. "
                "Do not rely on its calls."
            )
    return replace(model, notes=tuple(messages))


def _trained(plan: Plan, splits: Splits, compute: Compute) -> Model:
    """The model of the plan's one setting."""
    raw, design, [setting] = plan.matrix, plan.design, plan.settings
    here = Compute(compute.seed, compute.threads)
    steps, matrix = fit_steps(raw, plan.preprocessing, here, samples=design.samples)
    frozen = with_guard(steps, raw.take(np.sort(raw.samples.get_indexer(design.samples))))
    training = Training.of(plan, matrix, design, here)
    best = training.chosen[setting.method, setting.genes]
    chosen = training.matrix.take(genes=best)
    predictor = training.fit(setting.classifier, chosen)
    adaptation = None
    if len(matrix.genes) >= MIN_GENES and raw.genotypes is None:
        levels = Levels.fit(training.matrix, here)
        standardised = levels.measure(training.matrix.by_gene(), here).standardised(chosen.values)
        second = training.fit_adapted(setting.classifier, replace(chosen, data=standardised))
        adaptation = Adaptation(second, levels)
    del matrix, training  # Each split makes its own copy of the table.

    results = fit_splits(replace(plan, adapts=bool(adaptation)), splits.held_out, compute)
    calls = HeldOutCalls(plan, splits, results)
    validation = calls.validation(compute.seed, frozen.parameters)
    if adaptation:
        scored = Scored.joined(result.adapted[setting] for result in results)
        adaptation = adaptation._replace(predictor=calibrated(second, scored, calls.held_out))

    shared = {k: v for k, v in validation.parameters.items() if k not in ("methods", "classifiers")}
    parameters = {"method": setting.method, "classifier": setting.classifier, **shared}
    parameters["top"] = len(best)
    if not raw.has_names:
        parameters["unnamed_genes"] = len(raw.genes)
    if raw.merge_rule:
        parameters["merge_repeats"] = raw.merge_rule
    genes, errors = as_text(chosen.genes), validation.summary.iloc[0]
    values = predictor.adjustment.apply(chosen, design.terms).values
    return Model(
        classes=design.classes.names,
        genes=genes,
        descriptions=_of_genes(raw.descriptions, chosen.genes),
        symbols=_of_genes(raw.symbols, frozen.genes),
        preprocessing=frozen,
        predictor=calibrated(predictor, calls.scored[setting], calls.held_out),
        adaptation=adaptation,
        version=VERSION,
        held_out={name: float(errors[name]) for name in ("error", "error_low", "error_high")},
        validation=validation,
        values=pd.DataFrame(values, index=design.samples, columns=genes, copy=True),
        labels=design.classes.as_series(design.samples),
        parameters=parameters,
        left_out=left_out_table(frozen.left_out),
    )


def _of_genes(texts: Mapping[Any, str], genes: pd.Index) -> dict[str, str]:
    """The texts of those of `genes` that have one, by their ids as a model stores them."""
    return {str(gene): texts[gene] for gene in genes.intersection(list(texts)) if texts[gene]}
