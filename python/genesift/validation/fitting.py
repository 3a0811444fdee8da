"""Each split learns everything from its training samples, then calls the samples held out."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import Context
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genesift import notes
from genesift._classifiers.levels import z_scores
from genesift._classifiers.predictor import Predictor, Scored
from genesift._classifiers.rules import CLASSIFIERS
from genesift._options import Classifier
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift._runtime.memory import memory_limit
from genesift._stats.moments import varying
from genesift.errors import DataError, counted, on_command_line
from genesift.matrix import Floats, Indices, Matrix
from genesift.preprocess import fit_steps
from genesift.validation.learning import Training
from genesift.validation.plan import TABLE_COPIES, Plan, Setting
from genesift.validation.splits import Mask

RANDOM = "random"
RANDOM_SETS = 5
"""Sets of random genes in each split; their mean is a steadier baseline than one set."""
STEADY_SET = 500
"""One set of this many genes is steady enough."""

PARALLEL_CELLS = range(500_000, 8_000_000)
"""Smaller tables spend their splits holding the GIL; larger ones would delay Ctrl-C."""
MAX_PARALLEL_SPLITS = 8


class SplitResult(NamedTuple):
    """What one split hands back."""

    scored: dict[Setting, Scored]
    adapted: dict[Setting, Scored]
    """The same from the samples' z-scores, if the plan adapts."""
    random_scores: dict[Setting, Floats]
    """Sets × samples × classes, for settings whose method is `RANDOM`."""
    chosen: dict[tuple[str, int], Indices]
    """For each method and number of genes, their places in the whole table."""


def random_sets(plan: Plan, top: int) -> int:
    """How many sets of `top` random genes each split draws."""
    return RANDOM_SETS if top < min(STEADY_SET, len(plan.matrix.genes)) else 1


def fit_splits(plan: Plan, held_out: Mask, compute: Compute) -> list[SplitResult]:
    """The result of each row of `held_out`: the same wherever, and in whatever order, they run."""
    with ExitStack() as resources:
        if compute.executor is None and (workers := _parallel_splits(plan, compute)) > 1:
            pool = resources.enter_context(ThreadPoolExecutor(workers))
            compute = replace(compute, threads=1, executor=pool)
        compute.report(0, len(held_out))
        running = compute.run(_quiet_split, plan, enumerate(held_out), total=len(held_out))
        results = [result for _, result in resources.enter_context(closing(running))]
    sizes = {(len(genes), top) for result in results for (_, top), genes in result.chosen.items()}
    if short := [size for size, top in sizes if size < top]:
        notes.note(
            f"A split had only {counted(min(short), 'gene')} to choose from, and used them all."
        )
    return results


def _parallel_splits(plan: Plan, compute: Compute) -> int:
    """How many splits to run at once."""
    cells = len(plan.design.samples) * len(plan.matrix.genes)
    if plan.has_search or cells not in PARALLEL_CELLS:
        return 1
    room = max(memory_limit() // (2 * TABLE_COPIES * 8 * cells), 1)
    return min(compute.runner().threads, room, MAX_PARALLEL_SPLITS)


def _quiet_split(plan: Plan, task: tuple[int, Mask], compute: Compute) -> SplitResult:
    """Run a split without repeating its notes, and word its errors as the caller's would be."""
    number, held_out = task
    seed = int.from_bytes(seeds.key(compute.seed, f"turn {number}")[:8], "little")
    context = Context()
    context.run(on_command_line.set, plan.on_command_line)
    try:
        return context.run(notes.sent_to()(_split), plan, held_out, Compute(seed, compute.threads))
    except DataError as error:
        raise type(error)(f"With the training samples of split {number + 1}: {error}") from None


def _split(plan: Plan, held_out: Mask, compute: Compute) -> SplitResult:
    design, tested = (plan.design.take(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    steps, matrix = fit_steps(plan.matrix, plan.preprocessing, compute, samples=design.samples)
    training = Training.of(plan, matrix, design, compute)
    matrix = training.matrix
    places = plan.matrix.genes.get_indexer(matrix.genes)
    test = steps.apply(plan.matrix, samples=tested.samples)

    def score(predictor: Predictor, genes: Matrix) -> Scored:
        return predictor.score(predictor.adjustment.apply(genes, tested.terms).values)

    def scores_of(classifier: Classifier, genes: Indices) -> Floats:
        """A baseline needs no distances, which would double its time."""
        known = training.adjusted.take(genes=genes)
        rule = CLASSIFIERS[classifier].rule.fit(known, design, compute)
        return rule.scores(adjusted_test.values.T[genes].T)

    adjusted_test = training.adjustment.apply(test, tested.terms)
    chosen = {key: places[genes] for key, genes in training.chosen.items()}
    result = SplitResult({}, {}, {}, chosen)
    for setting in plan.settings:
        method, name, top = setting
        known, unknown = (m.take(genes=training.chosen[method, top]) for m in (matrix, test))
        result.scored[setting] = score(training.fit(name, known), unknown)
        if plan.adapts:
            predictor = training.fit_adapted(name, z_scores(matrix, known, compute))
            result.adapted[setting] = score(predictor, z_scores(test, unknown, compute))
        if (baseline := setting._replace(method=RANDOM)) in result.random_scores:
            continue
        if top == len(plan.matrix.genes):  # A random choice of every gene is the same choice.
            result.random_scores[baseline] = result.scored[setting].scores[None]
        else:
            drawn = _random_genes(matrix, top, random_sets(plan, top), compute.seed)
            result.random_scores[baseline] = np.array([scores_of(name, genes) for genes in drawn])
    return result


def _random_genes(train: Matrix, count: int, sets: int, seed: int) -> Iterator[Indices]:
    """Sets of `count` genes that vary, since a constant gene would make the baseline too easy."""
    for order in seeds.permutations(seed, "random genes", len(train.genes), range(sets)):
        drawn = np.empty(0, np.intp)
        for start in range(0, len(order), count):
            genes = order[start : start + count]
            drawn = np.append(drawn, genes[varying(train.values.T[genes].T)])
            if len(drawn) >= count:
                break
        yield (drawn if len(drawn) else order.astype(np.intp))[:count]
