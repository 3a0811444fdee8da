"""`validate`."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Unpack

from genesift import notes
from genesift._options import (
    CLASSIFIER,
    COMPARED_METHODS,
    SEED,
    SIGNATURE_GENES,
    Classifier,
    Method,
)
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.matrix import Labels, Table
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.validation.fitting import fit_splits
from genesift.validation.plan import make_plan
from genesift.validation.result import Validation
from genesift.validation.splits import TrainSizes, make_splits
from genesift.validation.tables import HeldOutCalls


def validate(
    X: Table,
    y: Labels,
    *,
    method: Method | Iterable[Method] = COMPARED_METHODS,
    classifier: Classifier | Iterable[Classifier] = CLASSIFIER,
    top: int | Iterable[int] = SIGNATURE_GENES,
    turns: int | None = None,
    train_share: float | None = None,
    train_sizes: TrainSizes | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    leave_one_out: bool = False,
    group: Labels | None = None,
    draws: int | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    executor: Executor | None = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Validation:
    """Measure how well chosen genes classify samples that took no part in choosing them.

    Every combination of `method`, `classifier` and `top` is tried on the same splits, beside two
    baselines: random genes, and always calling the most common class.

    Args:
        X: Samples × genes, before any step that learns from the data.
        y: Each sample's class. A class needs three samples.
        method: One or more ways of choosing genes, as in `select_genes`.
        classifier: One or more of "dlda", "golub", "cells" and "mixture".
        top: How many genes to choose, or several such counts.
        turns: The number of random splits; 15 by default.
        train_share: The share of each class that a random split trains on; 0.77 by default.
        train_sizes: Instead of a share, the training samples of each class: a mapping from class
            to number, or numbers in the sorted order of the classes.
        folds: Instead of random splits, stratified k-fold validation with this k.
        repeats: How many times to deal the folds; once by default.
        leave_one_out: Instead of random splits, hold out each sample, or each group, in turn.
        group: Each sample's patient or batch, given like `y`. A group is never split.
        draws: GPAS's draws in each split, if not the default of `select_genes`.
        seed: The seed of the splits, the random genes and GPAS.
        threads: Threads to use; by default all that are granted, or one per task on an executor.
        progress: True, or a function of the splits done and the splits in all.
        executor: Runs the splits, such as Dask's `Client.get_executor()`. The result is the same.
        **preprocessing: The transform and filters; see `PreprocessOptions`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> result = gs.validate(X, y, method="t", top=[10, 50], folds=5)
        >>> result.summary["genes"].tolist(), result.shows_signal
        ([10, 50], True)
    """
    compute = Compute(seed, threads, progress, executor)
    with notes.collect() as messages:
        plan = make_plan(
            X,
            y,
            method=method,
            classifier=classifier,
            top=top,
            group=group,
            draws=draws,
            preprocessing=preprocessing,
        )
        splits = make_splits(
            plan.design,
            seed=compute.seed,
            turns=turns,
            train_share=train_share,
            train_sizes=train_sizes,
            folds=folds,
            repeats=repeats,
            leave_one_out=leave_one_out,
        )
        # Only to check the options and say what they do: no split sees what this learns.
        with notes.collect() as steps:
            example = fit_steps(plan.matrix, preprocessing)[0]
        if steps:
            notes.note("Each split learns those steps again, from its training samples alone.")
        calls = HeldOutCalls(plan, splits, fit_splits(plan, splits.held_out, compute))
        result = calls.validation(compute.seed, example.parameters)
    return replace(result, notes=tuple(messages))
