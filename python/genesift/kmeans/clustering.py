"""Lloyd's algorithm, from given centroids or the best of several k-means++ starts."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._core import kmeans as core
from genesift._options import KMEANS_STARTS, KMEANS_TOLERANCE, SEED, Axis
from genesift._runtime import seeds
from genesift._runtime.checks import one_of, real_number, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift.annotation import (
    ClusterTests,
    GeneNames,
    GeneSets,
    with_gene_names,
)
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.kmeans.centroids import require_same_units, starting_centroids, transform_of
from genesift.kmeans.result import KMeansResult
from genesift.kmeans.rows import Rows, rows_of
from genesift.matrix import Labels, Matrix, Table
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.result import left_out_table

MAX_ITERATIONS = 10_000


def kmeans_clusters(
    X: Table,
    k: int | None = None,
    *,
    of: Axis,
    centroids: Table | None = None,
    starts: int = KMEANS_STARTS,
    max_iter: int | None = None,
    tol: float = KMEANS_TOLERANCE,
    gene_sets: GeneSets | None = None,
    gene_names: GeneNames | None = None,
    labels: Labels | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> KMeansResult:
    """Split genes or samples into `k` clusters around their means (Lloyd 1982).

    Missing cells are skipped in distances and means.

    Args:
        X: Samples × genes.
        k: The number of clusters. It may be left out if `centroids` are given.
        of: What to cluster: "genes" or "samples".
        centroids: The starting centroids, one to a row, in the units after any transform. A
            DataFrame's columns are matched by name, and an array's by position.
        starts: Without `centroids`, the number of k-means++ starts to take the best of.
        max_iter: Stop after this many iterations. By default, run until they change nothing.
        tol: Stop once an iteration lowers the distortion by no more than this.
        gene_sets: A GMT file, or lists of genes by name, to test each cluster for.
        gene_names: A file of gene symbols, or the symbols by id.
        labels: What is known of the samples, to test each cluster against: a DataFrame of traits,
            or labels like those of `select_genes`, with the rest of their sheet.
        seed: The seed of the starts.
        threads: The threads to use; by default, all that this job may use.
        progress: A function of (done, total), or True to show progress on stderr.
        **preprocessing: See `PreprocessOptions`. With `centroids`, the default transform is the
            one that made them, if they are a result's, and otherwise "none".

    Examples:
        >>> import genesift as gs
        >>> points = [[0, 0], [0, 1], [9, 9], [9, 8]]
        >>> gs.kmeans_clusters(points, of="samples", centroids=[[1, 1], [7, 7]]).labels.tolist()
        [1, 1, 2, 2]
    """
    one_of("of", of, Axis)
    if k is None and centroids is None:
        raise OptionError(
            f"Give the number of clusters, {option_name('k')}, or {option_name('centroids')}."
        )
    k = None if k is None else whole_number("k", k, least=1)
    starts = whole_number("starts", starts, 1, 10**6)
    limit = MAX_ITERATIONS if max_iter is None else whole_number("max_iter", max_iter)
    tol = real_number("tol", tol, least=0)
    compute = Compute(seed, threads, progress)
    runner = compute.runner()

    with notes.collect() as messages:
        table = with_gene_names(X, gene_names)
        tests = ClusterTests(table, of, gene_sets, labels)
        units = "auto" if centroids is None else transform_of(centroids)
        options: PreprocessOptions = {"transform": units or "none"}
        steps, matrix = fit_steps(table, options | preprocessing, compute)
        parameters, left_out = steps.parameters, steps.left_out
        _check_memory(
            matrix, of, k or 1, 1 if centroids is not None else min(starts, runner.threads)
        )
        # From given centroids the kernel's sums are exact, so the rows need no sorting.
        rows = rows_of(matrix, of, sort=centroids is None)
        if centroids is not None:
            if steps.scale != "log" and not units and "transform" not in preprocessing:
                require_same_units(centroids, table)
            start = starting_centroids(centroids, k, table, rows)
            k = _checked_count(len(start), rows)
            fit = core.from_centres(rows.values, start, limit, tol, runner)
        else:
            k, key = _checked_count(k or 1, rows), seeds.key(compute.seed, "k-means starts")
            fit = core.best_of_starts(rows.values, k, starts, key, limit, tol, runner)
            parameters |= {"starts": starts, "seed": compute.seed}
        _warn_of_empty_clusters(fit, rows, given=centroids is not None)
        if max_iter is None and not fit.converged:
            notes.warn(f"k-means had not settled after {limit:,} iterations.")
        numbers = fit.labels.astype(np.int64) + 1
        annotation = tests.run(matrix, pd.Series(numbers, rows.names[rows.order]), compute)

    everything = table.names(of)
    places = rows.places_in(everything)
    left_out |= dict.fromkeys(rows.blank, "no values")
    start_rule = "k-means++" if centroids is None else "given"
    centres = rows.as_centroids(fit.centres)
    centres.attrs["transform"] = (options | preprocessing)["transform"]
    return KMeansResult(
        **annotation,
        of=of,
        labels=_spread(numbers, places, everything, "cluster", 0),
        centroids=centres,
        distances=_spread(np.sqrt(fit.squared_distances), places, everything, "distance", np.nan),
        distortions=fit.distortions,
        converged=fit.converged,
        matrix=matrix,
        parameters={"k": k, "of": of, "start": start_rule, "max_iter": limit, "tol": tol}
        | parameters,
        notes=tuple(messages),
        left_out=left_out_table(left_out),
    )


def _check_memory(matrix: Matrix, of: Axis, k: int, at_once: int) -> None:
    """The table, a sorted copy and an f32 copy; then each running start's labels and sums."""
    count, width = matrix.values.T.shape if of == "genes" else matrix.values.shape
    require_memory(
        20 * count * width + at_once * (100 * count + 56 * min(k, count) * width),
        f"Clustering {count:,} {of}",
        f"Keep fewer genes with {option_name('most_variable')}, or use fewer threads.",
    )


def _checked_count(k: int, rows: Rows) -> int:
    if k > len(rows.values):
        raise DataError(
            f"Cannot make {counted(k, 'cluster')}: {rows.source} has only "
            f"{counted(len(rows.values), rows.of[:-1])} to cluster. Lower {option_name('k')}."
        )
    return k


def _warn_of_empty_clusters(fit: core.Fit, rows: Rows, *, given: bool) -> None:
    empty = np.flatnonzero(np.bincount(fit.labels, minlength=len(fit.centres)) == 0) + 1
    if not len(empty):
        return
    if given:
        cause = f"No {rows.of[:-1]} is nearest to such a centroid, so it stays where it was."
    elif fit.distortions[-1] == 0:
        cause = f"There are fewer distinct {rows.of} than clusters."
    else:
        cause = "More iterations would fill them."
    notes.warn(f"{counted(len(empty), 'cluster')} ended empty ({listed(empty)}). {cause}")


def _spread(
    values: NDArray[Any], places: NDArray[np.intp], names: pd.Index, title: str, fill: float
) -> pd.Series:
    spread = np.full(len(names), fill, dtype=values.dtype)
    spread[places] = values
    return pd.Series(spread, index=names, name=title, copy=False)
