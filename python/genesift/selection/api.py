"""`select_genes`, and the bare ranking that validation repeats in every split."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial
from os import PathLike
from typing import Unpack

from genesift import notes
from genesift._options import SEED, Method, StateScheme
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.annotation import GeneNames, GeneSets, Membership, with_gene_names
from genesift.errors import OptionError, option_name
from genesift.matrix import Column, Columns, Design, Indices, Labels, Matrix, Table
from genesift.preprocess import PreprocessOptions
from genesift.selection.gene_sets import changed_sets
from genesift.selection.gpas.resume import Checkpoint, Request, SavedRun
from genesift.selection.methods import SELECTORS, checked_options, default_method
from genesift.selection.result import Selection, as_selection
from genesift.selection.summary import prepare


def select_genes(
    X: Table,
    y: Labels,
    *,
    method: Method | None = None,
    group: Column | None = None,
    adjust: Columns | None = None,
    no_group: bool = False,
    no_adjust: bool = False,
    continuous: bool = False,
    event_column: Column | None = None,
    reference: object = None,
    gene_sets: GeneSets | None = None,
    gene_names: GeneNames | None = None,
    draws: int | None = None,
    permutations: int | None = None,
    draw_size: int | None = None,
    states: StateScheme | None = None,
    checkpoint: Checkpoint | str | PathLike[str] | None = None,
    executor: Executor | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Selection:
    """Rank genes by how well they tell the classes apart.

    By default each gene is tested alone, by a moderated linear model and by its states, and in
    pairs and triples, as far as the study has the power. An option that the method does not use
    is refused.

    Args:
        X: Samples × genes: a DataFrame, an array or an AnnData.
        y: The classes. A Series is joined by sample name, a plain sequence by position.
        method: "auto", "moderated", "gpas", "pairs", "s2n", "t", "correlation" or "sam". The
            default is "auto", or "gpas" if `draws`, `draw_size` or `checkpoint` is given.
        group: Each sample's patient or other source, given like `y` or as the name of a column of
            the sheet that `y` was read from. By default, a column such as patient or donor.
        adjust: One or several factors or numbers to adjust for, each given like `group`. The
            sheet's batch, plate and lane columns are adjusted for too.
        no_group: Take no group from the sheet.
        no_adjust: Adjust only for what `adjust` gives.
        continuous: `y` is a number.
        event_column: `y` is a time, and this, given like `group`, is 1 for an event and 0 for a
            censored time.
        reference: The class that fold changes are over; by default the first by name.
        gene_sets: A GMT file, or lists of genes by name, to test for a change with the outcome.
        gene_names: A file of gene symbols, or the symbols by id.
        draws: For GPAS, the random sets of genes in each run: by default 100 for each gene,
            from 2,000 to 500,000.
        permutations: Runs on shuffled labels, for the q-values; 0 skips them. GPAS makes 20.
        draw_size: For GPAS, the genes in each set: 10 by default, and at most 15.
        states: For auto, GPAS and pairs: "kmeans", "median", "tertiles", "given"
            (the table holds at most three values), or by default "auto", which is "given" where
            that fits and otherwise "kmeans".
        checkpoint: For GPAS, a file in which to save progress. The same call resumes from it,
            and one with more draws extends it.
        executor: For auto, GPAS and pairs, a `concurrent.futures` executor to do the work.
        seed: Seed of the draws and permutations.
        threads: Threads to use; by default all that are granted, or one per task on an executor.
        progress: True to show progress, or a function of the steps done and the steps in all.
        **preprocessing: `transform` and the filters; see `PreprocessOptions`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> gs.select_genes(X, y, method="sam").genes["gene"].head(2).tolist()
        ['M27891_at', 'D88422_at']
    """
    compute = Compute(seed, threads, progress, executor)
    method = default_method(draws, draw_size, checkpoint) if method is None else method
    options = checked_options(
        method,
        compute,
        draws=draws,
        permutations=permutations,
        draw_size=draw_size,
        states=states,
        checkpoint=checkpoint,
    )
    selector = SELECTORS[method]
    if selector.needs_classes and (continuous or event_column is not None):
        raise OptionError(
            f"{option_name('method', method)} compares classes. For a number or a survival time, "
            f"use {option_name('method', 'moderated')}."
        )
    described = {
        "group": group,
        "adjust": adjust,
        "no_group": no_group,
        "no_adjust": no_adjust,
        "continuous": continuous,
        "event_column": event_column,
        "reference": reference,
    }
    with notes.collect() as messages:
        table = with_gene_names(X, gene_names)
        membership = None if gene_sets is None else Membership.of(gene_sets, table)
        if checkpoint is None:
            matrix, design, summary = prepare(table, y, preprocessing, compute, **described)
            if "test" in selector.options:
                options["test"] = summary.test
            rank = partial(selector.rank, matrix, design, **options)
        else:
            search = {
                name: it for name, it in options.items() if name not in ("draws", "checkpoint")
            }
            request = Request(table, y, preprocessing, described, search, draws)
            run = SavedRun.open(Checkpoint.at(checkpoint), request, compute)
            matrix, summary, rank = run.matrix, run.saved.summary, partial(run.rank)
        changed = changed_sets(membership, matrix, summary.design, compute) if membership else None
        ranking = rank(compute)
    return as_selection(summary, method, ranking, matrix, messages, changed)


def rank_genes(
    matrix: Matrix, design: Design, compute: Compute, method: Method, *, top: int, **options: object
) -> Indices:
    """The positions of the `top` best genes of a prepared matrix, with no significance.

    The method takes those of the `options` that it uses, since several may be compared at once.
    """
    selector = SELECTORS[method]
    used = {name: options[name] for name in selector.options if options.get(name) is not None}
    if selector.order:
        return selector.order(matrix, design, compute, **used)[:top]
    return selector.rank(matrix, design, compute, **used, permutations=0).order[:top]
