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
from genesift._classifiers.rules import CLASSIFIERS, Dlda, vote_strengths
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift._runtime.memory import memory_limit
from genesift._stats.moments import varying
from genesift.errors import DataError, counted, on_command_line
from genesift.matrix import Floats, Indices, Matrix
from genesift.preprocess import fit_steps
from genesift.validation.plan import TABLE_COPIES, Plan, Setting
from genesift.validation.splits import Mask

RANDOM = "random"
RANDOM_SETS = 5
"""Sets of random genes in each split; their mean is a steadier baseline than one set."""

PARALLEL_CELLS = range(500_000, 8_000_000)
"""Smaller tables spend their splits holding the GIL; larger ones would delay Ctrl-C."""
MAX_PARALLEL_SPLITS = 8


class Scored(NamedTuple):
    """What one fitted rule made of held-out samples."""

    scores: Floats
    """Samples × classes."""
    strength: Floats
    """NaN unless the rule is Golub's."""
    distance: Floats


class SplitResult(NamedTuple):
    """What one split hands back."""

    scored: dict[Setting, Scored]
    random_scores: dict[Setting, Floats]
    """Sets × samples × classes, for settings whose method is `RANDOM`."""
    chosen: dict[str, Indices]
    """Per method, the best genes' places in the whole table."""


def fit_splits(plan: Plan, held_out: Mask, compute: Compute) -> list[SplitResult]:
    """The result of each row of `held_out`: the same wherever, and in whatever order, they run."""
    with ExitStack() as resources:
        if compute.executor is None and (workers := _parallel_splits(plan, compute)) > 1:
            pool = resources.enter_context(ThreadPoolExecutor(workers))
            compute = replace(compute, threads=1, executor=pool)
        compute.report(0, len(held_out))
        running = compute.run(_quiet_split, plan, enumerate(held_out), total=len(held_out))
        results = [result for _, result in resources.enter_context(closing(running))]
    fewest = min(len(genes) for result in results for genes in result.chosen.values())
    if fewest < max(plan.tops):
        notes.note(f"A split had only {counted(fewest, 'gene')} to choose from, and used them all.")
    return results


def _parallel_splits(plan: Plan, compute: Compute) -> int:
    """How many splits to run at once."""
    if plan.has_search or plan.matrix.values.size not in PARALLEL_CELLS:
        return 1
    room = max(memory_limit() // (2 * TABLE_COPIES * plan.matrix.values.nbytes), 1)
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
    rows = np.flatnonzero(~held_out)
    design = plan.design.take(rows)
    frozen, train = fit_steps(plan.matrix, plan.preprocessing, compute, samples=design.samples)
    test = frozen.apply(plan.matrix.take(np.flatnonzero(held_out)))
    result = SplitResult({}, {}, {})

    for method in plan.methods:
        best = plan.rank(train, design, compute, method)
        result.chosen[method] = plan.matrix.genes.get_indexer(train.genes[best])
        for top in plan.tops:
            known, unknown = train.take(genes=best[:top]), test.values[:, best[:top]]
            reference = Dlda.fit(known, design, compute)
            distance = reference.distances(unknown)
            for name in plan.classifiers:
                kind = CLASSIFIERS[name].rule
                rule = reference if kind is Dlda else kind.fit(known, design, compute)
                scored = Scored(rule.scores(unknown), vote_strengths(rule, unknown), distance)
                result.scored[Setting(method, name, top)] = scored

    drawn = list(_random_genes(train, min(max(plan.tops), len(train.genes)), compute.seed))
    for top in plan.tops:
        sets = [(train.take(genes=genes[:top]), test.values[:, genes[:top]]) for genes in drawn]
        for name in plan.classifiers:
            fit = CLASSIFIERS[name].rule.fit
            scores = [fit(known, design, compute).scores(unknown) for known, unknown in sets]
            result.random_scores[Setting(RANDOM, name, top)] = np.array(scores)
    return result


def _random_genes(train: Matrix, count: int, seed: int) -> Iterator[Indices]:
    """Sets of `count` genes that vary, since a constant gene would make the baseline too easy."""
    for order in seeds.permutations(seed, "random genes", len(train.genes), range(RANDOM_SETS)):
        drawn = np.empty(0, np.intp)
        for start in range(0, len(order), count):
            genes = order[start : start + count]
            drawn = np.append(drawn, genes[varying(train.values[:, genes])])
            if len(drawn) >= count:
                break
        yield drawn[:count]
