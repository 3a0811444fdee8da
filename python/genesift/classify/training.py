"""Training a model: choose genes, fit a rule, and calibrate it by cross-validation."""

from __future__ import annotations

from concurrent.futures import Executor
from typing import Unpack

import numpy as np
import pandas as pd

from genesift import notes
from genesift._classifiers.rules import CLASSIFIERS, Dlda
from genesift._options import (
    CLASSIFIER,
    SEED,
    SIGNATURE_GENES,
    SIGNATURE_METHOD,
    Classifier,
    Method,
)
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.classify.calibration import fit_sharpness
from genesift.classify.model import Model
from genesift.matrix import Floats, Labels, Table
from genesift.preprocess import PreprocessOptions, fit_preprocessing
from genesift.result import left_out_table
from genesift.validation.fitting import fit_splits
from genesift.validation.plan import make_plan
from genesift.validation.splits import make_splits
from genesift.validation.tables import HeldOutCalls

DISTANCE_QUANTILE = 0.95
DISTANCE_ALLOWANCE = 1.5


def train_classifier(
    X: Table,
    y: Labels,
    *,
    method: Method = SIGNATURE_METHOD,
    classifier: Classifier = CLASSIFIER,
    top: int = SIGNATURE_GENES,
    turns: int | None = None,
    group: Labels | None = None,
    draws: int | None = None,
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
        X: Samples × genes, on the scale that new samples will have.
        y: Each sample's class. A class needs three samples.
        method: How to choose genes, as in `select_genes`. The default takes genes for each
            class in turn, so that one easy class cannot claim them all.
        classifier: "dlda", "golub", "cells" or "mixture".
        top: How many genes to choose.
        turns: The number of random splits; 15 by default.
        group: Each sample's patient or batch, given like `y`. No split parts a group.
        draws: GPAS's draws, if not the default of `select_genes`.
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
        plan = make_plan(
            X,
            y,
            method=one_of("method", method, Method),
            classifier=one_of("classifier", classifier, Classifier),
            top=whole_number("top", top, 1),
            group=group,
            draws=draws,
            preprocessing=preprocessing,
        )
        design, classes = plan.design, plan.design.classes
        splits = make_splits(design, seed=compute.seed, turns=turns)
        frozen, matrix = fit_preprocessing(plan.matrix, **preprocessing)
        here = Compute(compute.seed, compute.threads)
        best = plan.rank(matrix, design, here, method)
        matrix = matrix.take(genes=best)
        rule = CLASSIFIERS[classifier].rule.fit(matrix, design, here)

        calls = HeldOutCalls(plan, splits, fit_splits(plan, splits.held_out, compute))
        validation = calls.validation(compute.seed, frozen.parameters)
        [held_out] = calls.scored.values()
        tested = len(np.unique(calls.held_out.unit))
        if not validation.shows_signal:
            notes.warn(
                "On held-out samples this model is not clearly better than chance. "
                "Do not rely on its calls."
            )

    shared = {k: v for k, v in validation.parameters.items() if k not in ("methods", "classifiers")}
    parameters = {"method": method, "classifier": classifier, **shared, "top": len(best)}
    if not plan.matrix.has_names:
        parameters["unnamed_genes"] = len(plan.matrix.genes)
    if plan.matrix.merge_rule:
        parameters["merge_repeats"] = plan.matrix.merge_rule
    genes = pd.Index([str(gene) for gene in matrix.genes.tolist()])
    described = [gene for gene in matrix.genes if matrix.descriptions.get(gene)]
    errors = validation.summary.iloc[0]
    return Model(
        classes=classes.names,
        genes=genes,
        descriptions={str(gene): matrix.descriptions[gene] for gene in described},
        preprocessing=frozen,
        rule=rule,
        reference=Dlda.fit(matrix, design, here),
        sharpness=fit_sharpness(held_out.scores, calls.held_out.truth, tested),
        distance_limit=_distance_limit(held_out.distance),
        held_out={name: float(errors[name]) for name in ("error", "error_low", "error_high")},
        validation=validation,
        values=pd.DataFrame(matrix.values, index=matrix.samples, columns=genes, copy=True),
        labels=classes.as_series(matrix.samples),
        parameters=parameters,
        notes=tuple(messages),
        left_out=left_out_table(frozen.left_out),
    )


def _distance_limit(distances: Floats) -> float:
    """A typical distance is 1, which also serves when the held-out samples sat on their means."""
    usual = np.quantile(np.nan_to_num(distances), DISTANCE_QUANTILE)
    return round(DISTANCE_ALLOWANCE * max(float(usual), 1.0), 6)
