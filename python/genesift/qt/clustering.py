"""Quality threshold clustering of a whole table."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from genesift import notes
from genesift._options import (
    MIN_CLUSTER_SIZE,
    MIN_MODULE_SIZE,
    QT_RULE,
    SEED,
    SIMILARITY,
    Axis,
    QtRule,
    Similarity,
)
from genesift._runtime import seeds
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import memory_limit, require_memory
from genesift._runtime.progress import Progress
from genesift.annotation import (
    AnnotatedClusters,
    ClusterTests,
    GeneNames,
    GeneSets,
    with_gene_names,
)
from genesift.errors import counted, option_name
from genesift.matrix import Floats, Indices, Labels, Matrix, Table, name_order
from genesift.preprocess import PreprocessOptions
from genesift.qt.levels import try_thresholds, useful_threshold
from genesift.qt.rows import Measure, Rows, measure_name
from genesift.qt.threshold import Null, Request, Threshold
from genesift.result import left_out_table, with_descriptions

SHUFFLES = 10
ENOUGH_SHUFFLED_ROWS = 60_000
"""So many best correlations fix their 95th percentile to about 0.001; more only cost time."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Clusters(AnnotatedClusters):
    """The outcome of `qt_clusters`.

    Attributes:
        labels: The cluster of every gene or sample, in the table's order: from 1, or 0 for none.
        clusters: `id`, `cluster`, and `r` to the centre. Each cluster has its centre first, then
            its members by falling similarity. Those in no cluster come last, by name.
        summary: A row per cluster: `cluster`, `size`, `center` (the seed, under the diameter
            rule), `mean_r` to the centre, and `lowest_pair`, the least similarity of two members.
        threshold: The threshold used.
        thresholds: With `threshold="auto"`, a row for each `threshold` tried: the number of
            `clusters` among so many `genes`, how many are `clustered`, the `largest` cluster's
            size, and the `lowest_pair`.
        null: Real and shuffled best similarities, if there were permutations.
        of: "genes" or "samples".
        matrix: The values after preprocessing.
    """

    labels: pd.Series[int]
    clusters: pd.DataFrame
    summary: pd.DataFrame
    threshold: float
    thresholds: pd.DataFrame | None
    null: Null | None
    of: Axis
    matrix: Matrix

    def tables(self) -> dict[str, pd.DataFrame]:
        trials = {} if self.thresholds is None else {"thresholds": self.thresholds}
        return {"clusters": self.clusters, "summary": self.summary, **trials, **self._test_tables()}

    def finding(self) -> str:
        sizes, rows = self.summary["size"], counted(len(self.labels), self.of[:-1])
        text = f"At a threshold of {self.threshold:g} on the {measure_name(self.parameters)}, "
        if len(sizes):
            text += (
                f"{counted(len(sizes), 'cluster')} of {self.parameters['min_size']} or more "
                f"hold{'s' * (len(sizes) == 1)} "
                f"{sizes.sum():,} of {rows}; the largest has {sizes.max():,}."
            )
        else:
            text += f"there is no cluster among the {rows}."
        if self.null is not None:
            chance = self.null.chance_share(self.threshold) * len(self.null.real)
            text += (
                f" {np.sum(self.null.real >= self.threshold):,} {self.of} have a neighbour, "
                f"against {chance:,.0f} after shuffling."
            )
        if self.parameters["threshold_rule"] in ("noise", "butte"):
            text += " This threshold is a noise floor; a higher one gives tighter clusters."
        return text + self._test_findings()


def qt_clusters(
    X: Table,
    *,
    of: Axis,
    threshold: Threshold = "auto",
    rule: QtRule = QT_RULE,
    similarity: Similarity = SIMILARITY,
    absolute: bool = False,
    min_overlap: int | None = None,
    min_size: int | None = None,
    permutations: int | None = None,
    gene_sets: GeneSets | None = None,
    gene_names: GeneNames | None = None,
    labels: Labels | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Clusters:
    """Take out the largest cluster that meets a correlation threshold, again and again.

    Args:
        X: Samples × genes, with NaN where a value is missing.
        of: Whether to cluster "genes" or "samples". For samples the genes are centred first,
            unless `transform="none"` or `center_genes=False`.
        threshold: The least similarity of two neighbours, from 0 to 1. For genes, "noise" is the
            level that only 5% of them reach with any other after shuffling, and "butte" the
            level that none does. "auto" rises from "noise" until no two members of a cluster
            correlate negatively.
        rule: With "radius", every member is a neighbour of the cluster's centre. With "diameter"
            (Heyer, Kruglyak and Yooseph 1999), every two members are neighbours.
        similarity: "pearson", "spearman", or "jackknife": the least of Pearson's r and each r
            with one value left out.
        absolute: Count a negative correlation like a positive one.
        min_overlap: The fewest values that a pair must share; by default half, and at least 3.
        min_size: The fewest members of a cluster: 2 by default, or up to 5 with "auto".
        permutations: The number of shuffled tables. By default none for a given threshold, and
            otherwise 10, or but for "butte" as few as hold 60,000 genes in all.
        gene_sets: A GMT file, or lists of genes by name, to test each cluster for.
        gene_names: A file of gene symbols, or the symbols by id.
        labels: What is known of the samples, to test each cluster against: a DataFrame of traits,
            or labels like those of `select_genes`, with the rest of their sheet.
        seed: The seed of the shuffles.
        threads: The number of threads; by default, all that this process may use.
        progress: True to show progress, or a function of the steps done and the steps in all.
        **preprocessing: The transform and filters; see `PreprocessOptions`. Genes that are
            detected in only a few samples, and weakly, are left out unless `over` or `floor` is
            given or `transform="none"`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> clusters = gs.qt_clusters(X, of="genes", threshold=0.8)
        >>> bool(clusters.summary["mean_r"].min() >= 0.8)
        True
    """
    one_of("of", of, Axis)
    one_of("rule", rule, QtRule)
    min_size = None if min_size is None else whole_number("min_size", min_size, 1)
    measure = Measure(similarity, absolute, min_overlap)
    request = Request.checked(threshold, permutations, of)
    compute = Compute(seed, threads, progress)
    own_filter = any(preprocessing.get(name) is not None for name in ("over", "floor"))
    drop_near_empty = of == "genes" and preprocessing.get("transform") != "none" and not own_filter
    with notes.collect() as messages:
        table = with_gene_names(X, gene_names)
        tests = ClusterTests(table, of, gene_sets, labels)
        rows = Rows(table, of, measure, preprocessing, compute, drop_near_empty=drop_near_empty)
        shuffles = _shuffles(request, len(rows.ids))
        spare_bytes = _require_memory(rows, shuffles)
        left_out = left_out_table(rows.left_out)
        null = _null(rows, shuffles, compute)
        level, trials = request.resolve(null), None
        min_size = min_size or _min_size(request, len(rows.ids))
        if request.rule == "auto":
            trials = try_thresholds(rows, level, min_size, compute)
            level = useful_threshold(trials)
        (members, r, _), sizes, lowest = rows.profiles.clusters(
            rule == "diameter", level, min_size, spare_bytes, compute.runner()
        )
        numbers, listing = _assignments(table.names(of), rows, members, r, sizes)
        tested = listing[~listing["id"].isin(left_out["id"])].set_index("id")
        signs = np.where(tested["r"] < 0, -1.0, 1.0)
        annotation = tests.run(rows.matrix, tested["cluster"], compute, signs)
    return Clusters(
        **annotation,
        labels=numbers,
        clusters=with_descriptions(listing, "id", table.descriptions_of(of)),
        summary=_summary(rows.ids[members], r, sizes, lowest),
        threshold=level,
        thresholds=trials,
        null=null,
        of=of,
        matrix=rows.matrix,
        parameters={
            "rule": rule,
            "min_size": min_size,
            **request.parameters(level, null),
            "seed": compute.seed,
            **rows.parameters,
        },
        notes=tuple(messages),
        left_out=left_out,
    )


def _shuffles(request: Request, rows: int) -> int:
    if request.permutations is not None:
        return request.permutations
    enough = math.ceil(ENOUGH_SHUFFLED_ROWS / rows)
    return SHUFFLES if request.rule == "butte" else min(SHUFFLES, enough)


def _min_size(request: Request, rows: int) -> int:
    """An automatic clustering leaves out the many tiny clusters of a large table."""
    if request.rule != "auto":
        return MIN_CLUSTER_SIZE
    return min(max(rows // 100, MIN_CLUSTER_SIZE), MIN_MODULE_SIZE)


def _require_memory(rows: Rows, shuffles: int) -> int:
    """Refuse a job that might not fit. Returns the bytes left over."""
    count = len(rows.ids)
    needed = rows.working_bytes + count * count // 8 + 32 * count * shuffles
    fitting = min(math.isqrt(4 * memory_limit()), count * memory_limit() // (2 * needed))
    remedy = "Use fewer samples, or a machine with more memory."
    if rows.of == "genes":
        remedy = f"Keep fewer genes, as with {option_name('most_variable', max(fitting, 2))}."
    require_memory(needed, f"Clustering {count:,} {rows.of}", remedy)
    return memory_limit() - needed


def _null(rows: Rows, shuffles: int, compute: Compute) -> Null | None:
    if not shuffles:
        return None
    key = seeds.key(compute.seed, "qt shuffles")
    best = rows.profiles.best_of_rows(shuffles, key, compute.runner()).reshape(shuffles + 1, -1)
    return Null(real=best[0], shuffled=best[1:])


def _assignments(
    names: pd.Index, rows: Rows, members: Indices, r: Floats, sizes: Indices
) -> tuple[pd.Series[int], pd.DataFrame]:
    """The cluster of each of `names`, in their own order and listed cluster by cluster."""
    by_name = rows.order if len(names) == len(rows.ids) else name_order(names)
    clustered = rows.order[members]
    if not names.equals(kept := rows.matrix.names(rows.of)):
        clustered = names.get_indexer(kept[clustered])
    numbers = np.zeros(len(names), np.int64)
    numbers[clustered] = np.repeat(np.arange(1, len(sizes) + 1), sizes)
    listed = np.concatenate([clustered, by_name[numbers[by_name] == 0]])
    r = np.pad(r, (0, len(names) - len(r)), constant_values=np.nan)
    listing = pd.DataFrame({"id": names[listed], "cluster": numbers[listed], "r": r})
    return pd.Series(numbers, index=names, name="cluster"), listing


def _summary(members: pd.Index, r: Floats, sizes: Indices, lowest: Floats) -> pd.DataFrame:
    centers = np.cumsum(sizes) - sizes
    others = np.where(sizes > 1, sizes - 1, np.nan)
    return pd.DataFrame(
        {
            "cluster": np.arange(1, len(sizes) + 1),
            "size": sizes,
            "center": members[centers],
            "mean_r": ((np.add.reduceat(np.abs(r), centers) - 1) / others).round(9),
            "lowest_pair": np.where(sizes > 1, lowest, np.nan),
        }
    )
