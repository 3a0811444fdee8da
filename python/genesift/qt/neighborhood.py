"""One cluster around a gene, a sample or a class vector."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from genesift import notes
from genesift._core.qt import Profiles
from genesift._options import (
    NEIGHBOR_PERMUTATIONS,
    SEED,
    SIMILARITY,
    Axis,
    Similarity,
)
from genesift._runtime import seeds
from genesift._runtime.checks import one_of, switch
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift.annotation import GeneNames, with_gene_names
from genesift.errors import DataError, OptionError, counted, option_name
from genesift.matrix import Floats, Labels, Matrix, Table
from genesift.preprocess import PreprocessOptions
from genesift.qt.rows import Measure, Rows, measure_name, other_axis
from genesift.qt.target import Vector, aligned_vector, class_vector, find_id
from genesift.qt.threshold import Null, Request, Threshold
from genesift.result import Result, left_out_table, with_descriptions


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Neighbors(Result):
    """The outcome of `find_neighbors`.

    Attributes:
        neighbors: `id`, `r` and `overlap` (the values shared with the target), the most similar
            first. A target that is a gene or sample heads its own list, unless that is inverse.
        target: The target's values by column, after preprocessing; NaN where it has none.
        around: The target's id, or None for a class vector.
        threshold: The threshold used.
        null: Real and shuffled similarities, if there were permutations. For inverse neighbours
            both are with the negated target.
        of: "genes" or "samples".
        matrix: The values after preprocessing.
    """

    neighbors: pd.DataFrame
    target: pd.Series[float]
    around: Hashable | None
    threshold: float
    null: Null | None
    of: Axis
    matrix: Matrix

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"neighbors": self.neighbors}

    def finding(self) -> str:
        others = self.neighbors[self.neighbors["id"] != self.around]
        target = (
            "the class vector" if self.around is None else f'"{self.names_of([self.around])[0]}"'
        )
        bound = f"{self.threshold:g} or more"
        if self.parameters["inverse"]:
            bound = f"−{self.threshold:g} or less"
        text = (
            f"The {measure_name(self.parameters)} with {target} is {bound} for "
            f"{counted(len(others), self.of[:-1])}"
        )
        if len(others):
            text += f', led by "{self.names_of(others["id"][:1])[0]}" ({others["r"].iloc[0]:.3f})'
        if self.null is None:
            return f"{text}."
        chance = self.null.chance_share(self.threshold)
        return f"{text}. Of {counted(len(self.null.shuffled), 'shuffle')}, {chance:.1%} gave any."


class NeighborOptions(PreprocessOptions, total=False):
    """The keywords that `neighbors` passes on to `find_neighbors`."""

    vector: Vector | None
    labels: Labels | None
    positive: object
    threshold: Threshold
    inverse: bool
    similarity: Similarity
    absolute: bool
    min_overlap: int | None
    permutations: int | None
    gene_names: GeneNames | None
    seed: int
    threads: int | None
    progress: Progress


def neighbors(
    X: Table, around: Hashable | Vector = None, *, of: Axis, **options: Unpack[NeighborOptions]
) -> pd.DataFrame:
    """The genes or samples that correlate with one of them, or with a class vector.

    Args:
        X: Samples × genes, with NaN where a value is missing.
        around: The id of a gene or sample, or a class vector.
        of: Whether to search "genes" or "samples".
        **options: `threshold`, `inverse`, `labels` and the rest, as for
            `find_neighbors`, which also returns the null and what was left out.

    Returns:
        `id`, `r` and `overlap`, the most similar first. `attrs["threshold"]` is the threshold.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> gs.neighbors(X, "M27891_at", of="genes", threshold=0.7)["id"].iloc[0]
        'M27891_at'
    """
    found = find_neighbors(X, around, of=of, **options)
    found.neighbors.attrs["threshold"] = found.threshold
    return found.neighbors


def find_neighbors(
    X: Table,
    around: Hashable | Vector = None,
    *,
    of: Axis,
    vector: Vector | None = None,
    labels: Labels | None = None,
    positive: object = None,
    threshold: Threshold = "auto",
    inverse: bool = False,
    similarity: Similarity = SIMILARITY,
    absolute: bool = False,
    min_overlap: int | None = None,
    permutations: int | None = None,
    gene_names: GeneNames | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Neighbors:
    """Find every gene or sample whose similarity to a target reaches a threshold.

    Give one of `around`, `vector` and `labels`.

    Args:
        X: Samples × genes, with NaN where a value is missing.
        around: The id of a gene or sample. A list, array or Series is taken as `vector`.
        of: Whether to search "genes" or "samples". For samples the genes are centred first,
            unless `transform="none"` or `center_genes=False`.
        vector: A number for each sample (for each gene, if `of="samples"`), or NaN to leave it
            out. A Series joins by name, and a plain sequence by position.
        labels: The samples' classes, to make a vector of +1 and −1.
        positive: The class that gets +1; by default the second of two, in name order.
        threshold: The least similarity, from 0 to 1. For genes, "auto" is the level that the
            best gene reaches for only 5% of shuffled targets, and "butte" for none.
        inverse: Find those with a correlation of minus the threshold or less.
        similarity: "pearson", "spearman", or "jackknife": the least of Pearson's r and each r
            with one value left out.
        absolute: Count a negative correlation like a positive one.
        min_overlap: The fewest values shared with the target; by default half, and at least 3.
        permutations: The number of shuffled targets: 1,000, or none for a given threshold.
        gene_names: A file of gene symbols, or the symbols by id.
        seed: The seed of the shuffles.
        threads: The number of threads; by default, all that this process may use.
        progress: True to show progress, or a function of the steps done and the steps in all.
        **preprocessing: The transform and filters; see `PreprocessOptions`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> gs.find_neighbors(X, of="genes", labels=y).neighbors["id"].iloc[0]
        'M27891_at'
    """
    one_of("of", of, Axis)
    _check_target(of, around, vector, labels, positive)
    if switch("inverse", inverse) and absolute:
        raise OptionError(
            f"{option_name('absolute')} already includes {option_name('inverse')}; use one."
        )
    measure = Measure(similarity, absolute, min_overlap)
    request = Request.checked(threshold, permutations, of)
    shuffles = NEIGHBOR_PERMUTATIONS if request.permutations is None else request.permutations
    compute = Compute(seed, threads, progress)
    key, runner = seeds.key(compute.seed, "neighbor shuffles"), compute.runner()
    sign = -1.0 if inverse else 1.0

    with notes.collect() as messages:
        table = with_gene_names(X, gene_names)
        name, numbers = None, None
        if labels is not None:
            numbers, positive = class_vector(table, labels, positive)
        elif vector is not None or pd.api.types.is_list_like(around):
            numbers = aligned_vector(around if vector is None else vector, table, of)
        else:
            name = find_id(around, table, of)
        columns = None if numbers is None else numbers.dropna().index
        rows = Rows(table, of, measure, preprocessing, compute, columns)
        remedy = f"Keep fewer genes, as with {option_name('most_variable')}."
        require_memory(rows.working_bytes, f"Searching {len(rows.ids):,} {of}", remedy)
        left_out = left_out_table(rows.left_out)
        itself, values = _target_values(rows, name, numbers)
        target = _fit_target(rows, sign * values)
        (found, r, overlap), scores = rows.profiles.against(target, runner)
        is_other = found != (-1 if itself is None else itself)
        null = None
        if shuffles:
            best = rows.profiles.best_with_target(target, itself, shuffles, key, runner)
            null = Null(real=scores[is_other], shuffled=best)
        level = request.resolve(null)

    near = np.flatnonzero(scores >= round(level * 1e9) / 1e9)
    near = near[np.lexsort((-scores[near], is_other[near]))]
    listing = {"id": rows.ids[found[near]], "r": sign * r[near] + 0.0, "overlap": overlap[near]}
    return Neighbors(
        neighbors=with_descriptions(pd.DataFrame(listing), "id", table.descriptions_of(of)),
        target=pd.Series(values, index=rows.matrix.names(other_axis(of))),
        around=name,
        threshold=level,
        null=null,
        symbols=table.symbols if of == "genes" else {},
        of=of,
        matrix=rows.matrix,
        parameters={
            "around": None if name is None else str(name),
            "positive": positive,
            "inverse": bool(inverse),
            **request.parameters(level, null),
            "seed": compute.seed,
            **rows.parameters,
        },
        notes=tuple(messages),
        left_out=left_out,
    )


def _check_target(
    of: Axis, around: object, vector: object, labels: object, positive: object
) -> None:
    if sum(target is not None for target in (around, vector, labels)) != 1:
        choices = f"{option_name('around')}, {option_name('vector')} and {option_name('labels')}"
        raise OptionError(f"Give exactly one of {choices}.")
    if labels is None and positive is not None:
        raise OptionError(
            f"{option_name('positive')} names a class, so it needs {option_name('labels')}."
        )
    if labels is not None and of == "samples":
        raise OptionError(f"Classes of samples find genes: use {option_name('of', 'genes')}.")


def _target_values(
    rows: Rows, around: Hashable, vector: pd.Series[float] | None
) -> tuple[int | None, Floats]:
    """The target's own row, if it has one, and its value in each column of the matrix."""
    if vector is not None:
        return None, np.asarray(vector.reindex(rows.matrix.names(other_axis(rows.of))), np.float64)
    if around in rows.left_out:
        raise DataError(
            f'"{around}" is left out ({rows.left_out[around]}), so it has no neighbours. '
            f"Loosen the filters; {option_name('over', 0)} keeps every gene that has a read."
        )
    itself = int(rows.ids.get_indexer(pd.Index([around]))[0])
    return itself, rows.values[rows.order[itself]].copy()


def _fit_target(rows: Rows, values: Floats) -> Profiles:
    target = rows.target(values)
    if faults := rows.faults(target):
        raise DataError(f"The vector has no correlation with anything ({faults[0]}).")
    return target
