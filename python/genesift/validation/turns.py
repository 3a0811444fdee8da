"""One turn: learn everything from its training samples, then call the samples held out."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import Context
from dataclasses import dataclass, field, replace
from itertools import product
from threading import Event
from typing import NamedTuple

import numpy as np

from genesift import notes
from genesift._classifiers.rules import RULES, Dlda, vote_strengths
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift._runtime.executors import run_tasks
from genesift._runtime.memory import memory_limit
from genesift._runtime.progress import Callback
from genesift._runtime.threads import make_runner
from genesift.errors import DataError, counted, on_command_line
from genesift.matrix import Classes, Design, Floats, Indices, Matrix
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.selection import rank_genes
from genesift.validation.splits import Mask

RANDOM = "random"
RANDOM_SETS = 5
"""Sets of random genes in each turn; their mean is a steadier yardstick than one set."""

SEARCHES = frozenset({"gpas", "pairs", "cells"})
"""What keeps all threads busy by itself, and may run for long."""
SIDE_BY_SIDE_CELLS = range(500_000, 8_000_000)
"""Smaller tables spend their turns holding the GIL; larger ones would delay Ctrl-C."""
MAX_SIDE_BY_SIDE = 8
TABLE_COPIES = 4
"""The caller's, one in name order, and a turn's before and after preprocessing."""


class Entry(NamedTuple):
    """One row of the comparison."""

    method: str
    classifier: str
    genes: int


@dataclass(frozen=True)
class Plan:
    """What every turn shares."""

    matrix: Matrix
    classes: Classes
    methods: tuple[str, ...]
    classifiers: tuple[str, ...]
    tops: tuple[int, ...]
    draws: int | None
    preprocessing: PreprocessOptions
    seed: int
    threads: int | None
    on_command_line: bool = field(default_factory=on_command_line.get)
    abandoned: Event | None = None
    """How turns on our own threads, which no signal reaches, learn of Ctrl-C or an error."""

    def check(self) -> None:
        """End the turn if nobody waits for it."""
        if self.abandoned and self.abandoned.is_set():
            raise CancelledError

    def entries(self) -> list[Entry]:
        return [Entry(*row) for row in product(self.methods, self.classifiers, self.tops)]


class Verdicts(NamedTuple):
    """What one fitted rule made of held-out samples."""

    scores: Floats
    """Samples × classes."""
    strength: Floats
    """NaN unless the rule is Golub's."""
    distance: Floats


class Outcome(NamedTuple):
    """What a turn hands back."""

    verdicts: dict[Entry, Verdicts]
    random_scores: dict[Entry, Floats]
    """Sets × samples × classes, for entries whose method is `RANDOM`."""
    chosen: dict[str, Indices]
    """Per method, the best genes' places in the whole table."""


def run_turns(
    plan: Plan, held_out: Mask, executor: Executor | None, progress: Callback | None
) -> list[Outcome]:
    """The outcome of each row of `held_out`: the same wherever, and in whatever order, they run."""
    outcomes: list[Outcome] = []
    with ExitStack() as resources:
        if executor is not None:
            plan = replace(plan, threads=plan.threads or 1)
        elif (workers := _side_by_side(plan)) > 1:
            executor = resources.enter_context(ThreadPoolExecutor(workers))
            abandoned = Event()
            resources.callback(abandoned.set)
            plan = replace(plan, threads=1, abandoned=abandoned)
        report = progress or (lambda done, total: None)
        report(0, len(held_out))
        running = run_tasks(_quiet_turn, plan, enumerate(held_out), executor)
        for outcome in resources.enter_context(closing(running)):
            outcomes.append(outcome)
            report(len(outcomes), len(held_out))
    fewest = min(len(genes) for outcome in outcomes for genes in outcome.chosen.values())
    if fewest < max(plan.tops):
        notes.note(f"A turn had only {counted(fewest, 'gene')} to choose from, and used them all.")
    return outcomes


def _side_by_side(plan: Plan) -> int:
    """How many turns to run at once."""
    threads = make_runner(plan.threads).threads
    light = SEARCHES.isdisjoint(plan.methods + plan.classifiers)
    fits = plan.matrix.values.size in SIDE_BY_SIDE_CELLS
    room = max(memory_limit() // (2 * TABLE_COPIES * plan.matrix.values.nbytes), 1)
    return min(threads, room, MAX_SIDE_BY_SIDE) if light and fits else 1


def _quiet_turn(plan: Plan, task: tuple[int, Mask]) -> Outcome:
    """Run a turn without repeating its notes, and word its errors as the caller's would be."""
    number, held_out = task
    context = Context()
    context.run(on_command_line.set, plan.on_command_line)
    try:
        return context.run(notes.sent_to()(_turn), plan, number, held_out)
    except DataError as error:
        raise type(error)(f"With the training samples of turn {number + 1}: {error}") from None


def _turn(plan: Plan, number: int, held_out: Mask) -> Outcome:
    rows = np.flatnonzero(~held_out)  # never all, so `take` makes a copy
    classes = plan.classes.take(rows)
    frozen, train = fit_steps(plan.matrix.take(rows), plan.preprocessing, overwrite=True)
    plan.check()
    test = frozen.apply(plan.matrix.take(np.flatnonzero(held_out)))
    seed = int.from_bytes(seeds.key(plan.seed, f"turn {number}")[:8], "little")
    most = min(max(plan.tops), len(train.genes))
    design, compute = Design(train.samples, classes), Compute(seed, plan.threads)
    outcome = Outcome({}, {}, {})

    for method in plan.methods:
        plan.check()
        best = rank_genes(train, design, compute, method, top=most, draws=plan.draws)
        outcome.chosen[method] = plan.matrix.genes.get_indexer(train.genes[best])
        for top in plan.tops:
            known, unknown = train.take(genes=best[:top]), test.values[:, best[:top]]
            reference = Dlda.fit(known, classes)
            distance = reference.distances(unknown)
            for name in plan.classifiers:
                plan.check()
                fit = RULES[name].fit
                rule = reference if name == "dlda" else fit(known, classes, plan.threads)
                verdicts = Verdicts(rule.scores(unknown), vote_strengths(rule, unknown), distance)
                outcome.verdicts[Entry(method, name, top)] = verdicts

    drawn = list(_random_genes(train, most, seed))
    for top in plan.tops:
        sets = [(train.take(genes=genes[:top]), test.values[:, genes[:top]]) for genes in drawn]
        for name in plan.classifiers:
            plan.check()
            fit = RULES[name].fit
            scores = [fit(known, classes, plan.threads).scores(unknown) for known, unknown in sets]
            outcome.random_scores[Entry(RANDOM, name, top)] = np.array(scores)
    return outcome


def _random_genes(train: Matrix, count: int, seed: int) -> Iterator[Indices]:
    """Sets of `count` genes that vary, since a constant gene would make the yardstick too easy."""
    for order in seeds.permutations(seed, "random genes", len(train.genes), range(RANDOM_SETS)):
        varying = np.empty(0, np.intp)
        for start in range(0, len(order), count):
            genes = order[start : start + count]
            block = train.values[:, genes]
            varying = np.append(varying, genes[np.fmax.reduce(block) > np.fmin.reduce(block)])
            if len(varying) >= count:
                break
        yield varying[:count]
