"""Genes ranked by a one-gene score, with q-values from permuted labels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from genesift import notes
from genesift._runtime.checks import whole_number
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Callback, Progress, as_callback
from genesift._stats import significance
from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix import Classes, Floats, Indices, Matrix
from genesift.selection.ranking import Ranking
from genesift.selection.univariate import neighbourhood
from genesift.selection.univariate.sam import OrderStatistics
from genesift.selection.univariate.statistic import Statistic

PERMUTATIONS = 400

_STATISTICS = {
    "s2n": ("signal-to-noise", "signal-to-noise of each class against the rest"),
    "t": ("Welch's t", "F"),
    "correlation": ("Pearson's r", "correlation ratio"),
    "sam": ("SAM's d", "SAM's multiclass d"),
}


def rank(
    method: str,
    matrix: Matrix,
    classes: Classes,
    *,
    permutations: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Ranking:
    """Rank genes by the size of their score; "s2n" takes one for each class in turn.

    With permutations there is a `null` table, of absolute scores. "s2n" adds `neighbourhood`, and
    "sam" adds `sam_delta` and the column `expected`.

    Args:
        method: "s2n", "t", "correlation" or "sam".
        matrix: The preprocessed table. Each gene is scored on the cells that it has.
        classes: The class of each of its samples.
        permutations: How many label permutations give the q-values; 400 by default.
        seed: The seed of the permutations.
        threads: The number of threads; by default, all that this process may use.
        progress: True, or a function of the steps done and the steps in all.
    """
    permutations = PERMUTATIONS if permutations is None else permutations
    permutations = whole_number("permutations", permutations)
    statistic = Statistic.of(method, matrix, classes, threads)
    _check_class_sizes(statistic)
    observed = statistic.observed()
    score = np.fmax.reduce(observed)
    unscored = matrix.genes[np.isnan(score)]
    if len(unscored) == len(score):
        raise DataError(f"No gene of {matrix.source} has two values in each class to be scored on.")
    if len(unscored):
        notes.note(
            f"Too many cells are missing to score {counted(len(unscored), 'gene')} "
            f"({listed(unscored)}), ranked last."
        )
    parameters: dict[str, Any] = {
        "statistic": _STATISTICS[method][len(statistic.names) > 2],
        "permutations": permutations,
        **({"s0": statistic.s0} if method == "sam" else {}),
    }
    no_q = np.full(len(score), np.nan)
    ranking = Ranking(_order(statistic, observed), score, no_q, parameters=parameters)
    if not permutations:
        return ranking
    kept = significance.NULL_RANKS + len(statistic.names) * neighbourhood.RANKS * (method == "s2n")
    require_memory(
        24 * permutations * min(kept, (1 + len(statistic.names)) * len(score)),
        f"Keeping the leading scores of {counted(permutations, 'permutation')}",
        f"Lower {option_name('permutations')}.",
    )
    return _with_significance(ranking, statistic, observed, seed, as_callback(progress))


def _check_class_sizes(statistic: Statistic) -> None:
    method, sizes = statistic.method, np.bincount(statistic.codes)
    if len(sizes) < 2 or sizes.max() < 2:
        raise DataError(
            f"{option_name('method', method)} needs at least two classes, and two samples in one "
            "of them, to measure the spread of a gene."
        )
    if sizes.min() < 2 and (method == "s2n" or (method == "t" and len(sizes) == 2)):
        alone = listed(statistic.names[code] for code in np.flatnonzero(sizes < 2))
        raise DataError(
            f"{option_name('method', method)} needs the spread inside each class, but there is "
            f"only one sample of {alone}. Use {option_name('method', 'sam')}, which pools the "
            "classes' spread."
        )


def _order(statistic: Statistic, observed: Floats) -> Indices:
    strength = _strength(observed)
    if statistic.method == "s2n":
        turn = neighbourhood.turn_of_each_gene(neighbourhood.towards_each_class(observed))
        return np.lexsort((-strength, turn))
    if statistic.method == "sam":
        # s0 keeps d small for a gene that is constant inside each class, yet it separates them.
        has_spread = replace(statistic, method="scatter").observed()[0] != 0
        return np.lexsort((-strength, has_spread | (strength == 0)))
    return np.argsort(-strength, kind="stable")


def _strength(scores: Floats) -> Floats:
    """… × genes, from … × rows × genes: how far each score is from no difference."""
    if scores.shape[-2] == 1:
        return np.abs(scores[..., 0, :])
    return np.asarray(np.fmax.reduce(scores, axis=-2))


def _with_significance(
    ranking: Ranking, statistic: Statistic, observed: Floats, seed: int, report: Callback | None
) -> Ranking:
    permutations, method = ranking.parameters["permutations"], statistic.method
    passes = 2 if method == "sam" else 1

    def batches(passes_done: int) -> Iterator[Floats]:
        done = passes_done * permutations
        for batch in statistic.permuted(permutations, seed):
            yield batch
            done += len(batch)
            if report:
                report(done, passes * permutations)

    def closest(scores: Floats) -> Floats:
        return _leading(neighbourhood.towards_each_class(scores), neighbourhood.RANKS)

    strength = _strength(observed)
    ascending = np.argsort(strength)  # Sorted look-ups are several times as fast.
    reached = np.zeros(len(strength), dtype=np.int64)
    leaders: list[Floats] = []
    neighbours: list[Floats] = []
    order_statistics = OrderStatistics(ranking.score) if method == "sam" else None
    for batch in batches(0):
        nulls = _strength(batch)
        reached[ascending] += significance.count_reaching(strength[ascending], nulls)
        leaders.extend(_leading(nulls, significance.NULL_RANKS))
        if method == "s2n":
            neighbours.extend(closest(batch))
        if order_statistics:
            order_statistics.add(batch[:, 0])

    tables = {"null": significance.null_by_rank(strength, (n[n > -np.inf] for n in leaders))}
    q_value = significance.q_values_from_counts(strength, reached, permutations)
    if method == "s2n":
        tables["neighbourhood"] = neighbourhood.neighbourhood_table(
            statistic.names, closest(observed), np.array(neighbours)
        )
    if not order_statistics:
        return replace(ranking, q_value=q_value, tables=tables)
    sam = order_statistics.analyse(
        (batch[:, 0] for batch in batches(1)), signed=len(statistic.names) == 2
    )
    return replace(
        ranking,
        q_value=q_value,
        columns={"expected": sam.expected},
        tables={**tables, "sam_delta": sam.table},
        parameters={**ranking.parameters, "pi0": sam.pi0},
    )


def _leading(scores: Floats, ranks: int) -> Floats:
    """The highest scores along the last axis, in order, with -∞ for NaN."""
    negated = -np.fmax(scores, -np.inf)
    if ranks < scores.shape[-1]:
        negated.partition(ranks)
    return -np.sort(negated[..., :ranks])
