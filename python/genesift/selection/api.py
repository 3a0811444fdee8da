"""`select_genes`, and the bare ranking that validation repeats in every turn."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Unpack

from genesift import notes
from genesift._runtime.checks import one_of
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift._runtime.threads import make_runner
from genesift.errors import OptionError, option_name
from genesift.matrix import Classes, Design, Indices, Labels, Matrix, Table
from genesift.preprocess import PreprocessOptions
from genesift.preprocess.states import fit_states
from genesift.selection import gpas, pairs, univariate
from genesift.selection.gpas.resume import Checkpoint, begin_search, make_crew, run_search
from genesift.selection.ranking import Ranking
from genesift.selection.result import Selection, as_selection
from genesift.selection.summary import prepare

METHODS = ("gpas", "pairs", "s2n", "t", "correlation", "sam")


def select_genes(
    X: Table,
    y: Labels,
    *,
    method: str = "gpas",
    draws: int = gpas.DRAWS,
    permutations: int | None = None,
    draw_size: int = gpas.DRAW_SIZE,
    states: str = "auto",
    checkpoint: Checkpoint | str | PathLike[str] | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Selection:
    """Rank genes by how well they tell the classes apart.

    The default is GPAS (Yan and Zheng 2008, BMC Genomics 9(S2):S14), which scores each gene in
    the company of others.

    Args:
        X: Samples × genes: a DataFrame, an array or an AnnData.
        y: The classes. A Series is joined by sample name, a plain sequence by position.
        method: "gpas", "pairs", "s2n", "t", "correlation" or "sam".
        draws: For GPAS, the random sets of genes in each run.
        permutations: Runs on shuffled labels, for the q-values; 0 skips them. GPAS makes 20.
        draw_size: For GPAS, the genes in each set, at most 15.
        states: For GPAS and pairs, the states: "kmeans", "median", "tertiles", "given"
            (the table holds at most three values), or "auto" for "given" or else "kmeans".
        checkpoint: For GPAS, a file in which to save progress. The same call resumes from it,
            and one with more draws extends it.
        executor: For GPAS and pairs, a `concurrent.futures` executor to do the work.
        seed: Seed of the draws and permutations.
        threads: Threads to use; by default all that are granted, or one per task on an executor.
        progress: True to show progress, or a function of the steps done and the steps in all.
        **preprocessing: `transform` and the filters; see `PreprocessOptions`.
    """
    if one_of("method", method, METHODS) != "gpas" and checkpoint is not None:
        raise OptionError(f"Only {option_name('method', 'gpas')} keeps a checkpoint.")
    with notes.collect() as messages:
        matrix, subject = prepare(X, y, preprocessing)
        if method == "gpas":
            file = Checkpoint.at(checkpoint)
            crew = make_crew(file, threads, executor, progress)
            subject, search = begin_search(
                matrix, subject, draws, permutations, draw_size, states, seed, threads
            )
            run_search(subject, search, crew, file)
            ranking = gpas.rank(search, subject.genes, crew)
        else:
            subject = replace(subject, parameters={"seed": seed, **subject.parameters})
            ranking = _rank_otherwise(
                matrix,
                subject.classes,
                method,
                permutations,
                seed,
                threads,
                progress,
                executor,
                states,
            )
    return as_selection(subject, method, ranking, lambda genes: matrix.values[:, genes], messages)


def rank_genes(
    matrix: Matrix,
    design: Design,
    compute: Compute,
    method: str,
    *,
    top: int,
    draws: int | None = None,
) -> Indices:
    """The positions of the `top` best genes of a prepared matrix, with no significance."""
    classes, seed, threads, progress = design.classes, compute.seed, compute.threads, None
    if one_of("method", method, METHODS) != "gpas":
        return _rank_otherwise(matrix, classes, method, 0, seed, threads, progress).order[:top]
    _, states = fit_states(matrix, "auto", make_runner(threads))
    study = gpas.Study.of(states, classes.codes, permutations=0, seed=seed)
    search = gpas.Search.begin(study, gpas.DRAWS if draws is None else draws)
    search.complete(gpas.TaskRunner(threads, progress=progress), second_round=False)
    return gpas.order_by_rate(search)[:top]


def _rank_otherwise(
    matrix: Matrix,
    classes: Classes,
    method: str,
    permutations: int | None,
    seed: int,
    threads: int | None,
    progress: Progress,
    executor: Executor | None = None,
    states: str = "auto",
) -> Ranking:
    rank = partial(univariate.rank, method)
    if method == "pairs":
        rank = partial(pairs.rank, executor=executor, states=states)
    return rank(
        matrix, classes, permutations=permutations, seed=seed, threads=threads, progress=progress
    )
