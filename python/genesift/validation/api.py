"""`validate`."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Unpack

from genesift import notes
from genesift._options import CLASSIFIER, COMPARED_WITH_GPAS, SEED, Classifier, SignatureMethod
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.annotation import GeneNames, with_gene_names
from genesift.matrix import Column, Columns, Design, Labels, Table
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
    method: SignatureMethod | Iterable[SignatureMethod] | None = None,
    classifier: Classifier | Iterable[Classifier] = CLASSIFIER,
    top: int | Iterable[int] | None = None,
    turns: int | None = None,
    train_share: float | None = None,
    train_sizes: TrainSizes | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    leave_one_out: bool = False,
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
) -> Validation:
    """Measure how well a classifier calls samples that took no part in building it.

    By default that is the model that `train_classifier` builds.
    Every combination of `method`, `classifier` and `top` is tried on the same splits, beside two
    baselines: random genes, and always calling the most common class.

    Args:
        X: Samples × genes, before any step that learns from the data.
        y: Each sample's class. A class needs three samples.
        method: One or more ways of choosing genes: "lda", or those of `select_genes`. By default
            the classifier "lda" chooses its own, and the others take those of "s2n".
        classifier: One or more of "lda", "dlda", "golub", "cells" and "mixture".
        top: How many genes to choose, or several such counts. By default 1,000 for the method
            "lda", and 50 for the others.
        turns: The number of random splits; 15 by default.
        train_share: The share of each class that a random split trains on; 0.77 by default.
        train_sizes: Instead of a share, the training samples of each class: a mapping from class
            to number, or numbers in the sorted order of the classes.
        folds: Instead of random splits, stratified k-fold validation with this k.
        repeats: How many times to deal the folds; once by default.
        leave_one_out: Instead of random splits, hold out each sample, or each group, in turn.
        group: Each sample's patient or other source, given like `y` or as a column of the sample
            sheet. No split parts a group. By default, a column such as patient is used.
        adjust: Batches or covariates, given likewise. Their effects are learned from the training
            samples, without the classes. A column such as batch is adjusted for by default.
        no_group: Treat all samples as independent.
        no_adjust: Adjust only for what `adjust` names.
        draws: GPAS's draws in each split, if not the default of `select_genes`. Without a
            `method`, it asks for GPAS beside "s2n" and "t".
        gene_names: A file of gene symbols, or the symbols by id.
        seed: The seed of the splits, the random genes and GPAS.
        threads: Threads to use; by default all that are granted, or one per task on an executor.
        progress: True, or a function of the splits done and the splits in all.
        executor: Runs the splits, such as Dask's `Client.get_executor()`. The result is the same.
        **preprocessing: The transform and filters; see `PreprocessOptions`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> result = gs.validate(X, y, top=[10, 50], folds=5)
        >>> result.summary["genes"].tolist(), result.shows_signal
        ([10, 50], True)
    """
    compute = Compute(seed, threads, progress, executor)
    if method is None and draws is not None:
        method = COMPARED_WITH_GPAS
    with notes.collect() as messages:
        matrix = with_gene_names(X, gene_names)
        plan = make_plan(
            matrix,
            Design.of(
                matrix, y, group=group, adjust=adjust, no_group=no_group, no_adjust=no_adjust
            ),
            method=method,
            classifier=classifier,
            top=top,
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
            example = fit_steps(
                plan.matrix, preprocessing, compute.silent(), samples=plan.design.samples
            )[0]
        if steps:
            notes.note("Each split learns those steps again, from its training samples alone.")
        calls = HeldOutCalls(plan, splits, fit_splits(plan, splits.held_out, compute))
        result = calls.validation(compute.seed, example.parameters)
    return replace(result, notes=tuple(messages))
