"""Which lists a study has the power for, and their joining into one ranking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._options import SET_PERMUTATIONS, STATE_PERMUTATIONS, StateScheme
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.duration import announce_if_long
from genesift._stats.significance import P_LEVEL
from genesift.errors import and_list, option_name
from genesift.matrix import Design, Floats, Indices, Matrix
from genesift.pairs.discretised import Discretised
from genesift.pairs.kernels import MAX_PERMUTATIONS
from genesift.pairs.search import MIN_SAMPLES
from genesift.preprocess.states import values_to_cut
from genesift.selection import gpas, moderated
from genesift.selection.auto.lists import SetList, search_seconds, set_lists, states_list
from genesift.selection.auto.sets import SETS_SHOWN, best_sets, module_table, set_table
from genesift.selection.ranking import Ranking

EVIDENCE = ("mean", "states", "pair", "triple")
"""The kinds of list, by the size of their sets."""
MIN_CLASS_SIZE = 10
"""States and GPAS need two classes this large."""
SHARE_OF_STATES = 0.2
"""Of the false discovery rate. The mean has the rest, and the shares of lists that do not run."""


def rank(
    matrix: Matrix,
    design: Design,
    compute: Compute,
    *,
    permutations: int | None = None,
    states: StateScheme = "auto",
    test: moderated.GeneTest | None = None,
    has_return_rates: bool = True,
) -> Ranking:
    """Rank the genes by their best evidence, and list the best pairs and triples."""
    if permutations is not None:
        permutations = whole_number("permutations", permutations, most=MAX_PERMUTATIONS)
    one_of("states", states, StateScheme)
    test = test or moderated.fit_genes(matrix, design, compute)
    by_mean = moderated.rank(matrix, design, compute, test=test)
    best = _Evidence.of_mean(test)
    rates = np.full(len(matrix.genes), np.nan)
    has_classes = np.sort(design.classes.sizes)[-2] >= MIN_CLASS_SIZE
    if permutations != 0:
        _note_lists(len(design.samples), has_classes)
    if not has_classes and len(design.samples) < min(MIN_SAMPLES.values()):
        tables = {"sets": set_table([], []), "modules": module_table([], matrix.genes)}
        return best.ranking(rates, {**by_mean.parameters, "lists": ["mean"]}, tables)

    table = Discretised.of(values_to_cut(matrix, design, compute), states, compute)
    plan = _Plan.of(table, design, permutations, has_states=has_classes)
    draws_rates = has_return_rates and has_classes and len(table.columns) > 0
    seconds = [plan.seconds(), gpas.rate_seconds(table.schemes[0].states, design) * draws_rates]
    remedy = f"{option_name('method', 'moderated')} tests single genes alone, and is quick."
    announce_if_long("The search for pairs and triples", sum(seconds), compute, remedy)
    for_lists, for_rates = compute.split(seconds)
    lists = plan.lists(for_lists)
    if draws_rates:
        rates[table.columns] = gpas.real_return_rates(table.schemes[0].states, design, for_rates)

    names = [str(gene) for gene in matrix.genes[table.columns].tolist()]
    share = SHARE_OF_STATES / (1 + len(MIN_SAMPLES) * len(table.schemes))
    best = best.with_share(1 - share * len(lists))
    for found in lists:
        best.improve(found, share, table.columns, names)
    sets = best_sets([found for found in lists if found.size > 1])
    modules = module_table(sets, matrix.genes[table.columns])
    ranking = best.ranking(
        rates,
        {**by_mean.parameters, **plan.parameters(lists)},
        {"sets": set_table(sets, names), "modules": modules},
    )
    shown = [found for found in sets[:SETS_SHOWN] if found.p_value <= P_LEVEL]
    return replace(ranking, cut_sets=[table.cut_set(it.scheme, it.genes) for it in shown])


def order(matrix: Matrix, design: Design, compute: Compute) -> Indices:
    """The order of `rank`. It needs the shuffles, which weigh one list against another."""
    return rank(matrix, design, compute, has_return_rates=False).order


def _note_lists(samples: int, has_classes: bool) -> None:
    missing = [f"states (from {MIN_CLASS_SIZE} samples a class)"] * (not has_classes) + [
        f"{EVIDENCE[size]}s (from {least} samples)"
        for size, least in MIN_SAMPLES.items()
        if samples < least
    ]
    if missing:
        notes.note(f"The study is too small to test {and_list(missing)}.")
    else:
        notes.note("Testing each gene by its mean, by its states, and in pairs and triples.")


@dataclass(frozen=True, eq=False)
class _Plan:
    """The lists to run. `state_shuffles` is 0 if that list does not."""

    table: Discretised
    design: Design
    sizes: tuple[int, ...]
    state_shuffles: int
    set_shuffles: int

    @classmethod
    def of(
        cls, table: Discretised, design: Design, permutations: int | None, *, has_states: bool
    ) -> _Plan:
        state_shuffles, set_shuffles = (
            design.permutation_count(default if permutations is None else permutations)
            for default in (STATE_PERMUTATIONS, SET_PERMUTATIONS)
        )
        samples, genes = len(design.samples), len(table.columns)
        sizes = [size for size, least in MIN_SAMPLES.items() if samples >= least and genes >= size]
        return cls(
            table,
            design,
            tuple(sizes) if set_shuffles else (),
            state_shuffles if has_states and genes else 0,
            set_shuffles,
        )

    def seconds(self) -> float:
        return sum(self._seconds_by_scheme())

    def lists(self, compute: Compute) -> list[SetList]:
        lists, schemes = [], self.table.schemes
        if self.state_shuffles:
            lists.append(
                states_list(schemes[0], self.design, self.state_shuffles, compute.silent())
            )
        if self.sizes:
            for scheme, part in zip(schemes, compute.split(self._seconds_by_scheme()), strict=True):
                lists += set_lists(scheme, self.sizes, self.design, self.set_shuffles, part)
        return lists

    def parameters(self, lists: Sequence[SetList]) -> dict[str, Any]:
        shuffles = {
            "state_permutations": self.state_shuffles,
            "permutations": self.set_shuffles if self.sizes else 0,
        }
        kinds = dict.fromkeys(["mean", *(EVIDENCE[found.size] for found in lists)])
        return {"lists": list(kinds), "states": self.table.scheme, **shuffles}

    def _seconds_by_scheme(self) -> list[float]:
        return [
            sum(search_seconds(scheme, self.sizes, self.design, self.set_shuffles))
            for scheme in self.table.schemes
        ]


@dataclass(frozen=True, eq=False)
class _Evidence:
    """Each gene's best list so far. A q-value and its `expected` false genes are over the share."""

    q_value: Floats
    expected: Floats
    score: Floats
    kind: NDArray[np.object_]
    partners: NDArray[np.object_]

    @classmethod
    def of_mean(cls, test: moderated.GeneTest) -> _Evidence:
        expected = test.p_value * np.count_nonzero(~np.isnan(test.p_value))
        kind, partners = (np.full(len(expected), text, dtype=object) for text in ("mean", ""))
        return cls(test.q_value.copy(), expected, test.score.copy(), kind, partners)

    def with_share(self, share: float) -> _Evidence:
        q_value = np.minimum(self.q_value / share, 1)
        return replace(self, q_value=q_value, expected=self.expected / share)

    def improve(self, found: SetList, share: float, columns: Indices, names: list[str]) -> None:
        genes, sets, q_value = found.genes()
        q_value, expected = np.minimum(q_value / share, 1), found.expected[sets] / share
        old_q, old_expected = self.q_value[columns[genes]], self.expected[columns[genes]]
        is_better = ~((old_q < q_value) | ((old_q == q_value) & (old_expected <= expected)))
        genes, sets = genes[is_better], sets[is_better]
        at = columns[genes]
        self.q_value[at], self.expected[at] = q_value[is_better], expected[is_better]
        self.score[at], self.kind[at] = found.sets.scores[sets], EVIDENCE[found.size]
        self.partners[at] = [
            ",".join(names[other] for other in members if other != gene)
            for gene, members in zip(genes.tolist(), found.sets.genes[sets].tolist(), strict=True)
        ]

    def ranking(
        self, rates: Floats, parameters: dict[str, Any], tables: dict[str, pd.DataFrame]
    ) -> Ranking:
        order = np.lexsort((-np.abs(self.score), self.expected, self.q_value))
        return Ranking(
            order[: np.count_nonzero(~np.isnan(self.q_value))],
            self.score,
            self.q_value,
            columns={"evidence": self.kind, "partners": self.partners, "return_rate": rates},
            tables=tables,
            parameters=parameters,
        )
