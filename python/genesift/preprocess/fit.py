"""Learning the preprocessing from a training table."""

from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._runtime.compute import Compute
from genesift._stats.moments import varying
from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix import Floats, Indices, Matrix, Table, as_matrix, name_order
from genesift.notes import note, warn
from genesift.preprocess import steps
from genesift.preprocess.blocks import gene_means, sample_counts
from genesift.preprocess.choice import places_of, settle
from genesift.preprocess.depths import Counts, Normalised, dispersion
from genesift.preprocess.filters import FILTERS, Passes, judge_raw, sift
from genesift.preprocess.frozen import Steps
from genesift.preprocess.guard import ScaleGuard, guard_level
from genesift.preprocess.log_norm import LogNorm
from genesift.preprocess.missing import without_code
from genesift.preprocess.options import PreprocessOptions, Settings, checked
from genesift.preprocess.saved import Preprocessing
from genesift.preprocess.scale import Distribution
from genesift.preprocess.workspace import Ranges, Workspace, ordered_copy


def fit_preprocessing(
    matrix: Table, **options: Unpack[PreprocessOptions]
) -> tuple[Preprocessing, Matrix]:
    """Clip, filter, transform and centre a table, and freeze those steps for other tables.

    Args:
        matrix: The training table.
        **options: See `PreprocessOptions`.

    Returns:
        The frozen steps, and the table after them, with its samples and remaining genes in
        their own order. With nothing to do, that is `matrix` itself.

    Examples:
        >>> import genesift as gs
        >>> from genesift.preprocess import fit_preprocessing
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> steps, train = fit_preprocessing(X[:30], most_variable=500)
        >>> steps.apply(X[30:]).to_frame().shape
        (8, 500)
    """
    table = as_matrix(matrix)
    fitted, result = fit_steps(table, options)
    return with_guard(fitted, table), result


def with_guard(fitted: Steps, table: Matrix) -> Preprocessing:
    """Steps that were learned from `table`, ready to be saved."""
    table, order = without_code(table, fitted.settings.get("missing_code")), name_order(table.genes)
    found = Distribution.of(table, order)
    level = guard_level(fitted.scale, found.least, found.greatest, fitted.log_floor)
    guard = ScaleGuard.fit(table.values.T, order, fitted.scale, level)
    return Preprocessing(**vars(fitted), guard=guard)


def fit_steps(
    table: Matrix,
    options: PreprocessOptions,
    compute: Compute | None = None,
    *,
    samples: pd.Index | None = None,
    pools: Indices | None = None,
    any_size: bool = False,
) -> tuple[Steps, Matrix]:
    """`fit_preprocessing` for steps that will not be saved, with one copy of the table at most.

    Args:
        table: The table as it was given.
        options: The user's options.
        compute: The threads; by default one.
        samples: The samples to use. The result then has them in this order, and its genes in
            name order.
        pools: For each of `samples`, the row of the result that it joins, numbered by first
            sample. Counts are summed before they are normalised, and all else averaged after.
        any_size: Whether the caller scales each row before it squares, and so takes any value.
    """
    given, runner = checked(options), (compute or Compute(threads=1)).silent().runner()
    matrix, order = table, name_order(table.genes)
    if samples is not None:
        rows = table.samples.get_indexer(samples)
        matrix = (
            table.take(rows, order)
            if table.sparse is None
            else ordered_copy(table, rows, order, runner)
        )
        order = np.arange(len(order))
    found, settings = settle(matrix, order, given)
    if not any_size and settings["transform"] in ("none", "log-norm"):
        found.require_squarable()
    matrix, listed_genes = found.table, settings.pop("genes", None)
    genes = matrix.genes if (np.diff(order) > 0).all() else matrix.genes[order]
    fitted = Steps(found.scale, settings, genes, np.full(len(genes), -1, dtype=np.int8))
    if not (fitted.changes_values or given.keys() & FILTERS.keys() or pools is not None):
        return fitted, matrix

    rows = name_order(matrix.samples) if samples is None else np.arange(len(samples))
    is_copy = samples is not None and matrix is not table
    work = Workspace(matrix, order, np.arange(len(order)), rows, runner, overwrite=is_copy)
    passes: Passes = {}
    if listed_genes is not None:
        places = places_of("genes", listed_genes, genes.tolist(), table.source)
        passes["genes"] = np.isin(np.arange(len(genes)), places)
    fitted, counts = _learn(work, fitted, passes, pools)
    if counts is None:
        return fitted, work.to_matrix()
    thinned = partial(fitted.thinned, table, matrix.samples[rows], pools)
    means = counts.means[fitted.dropped_by < 0]
    return fitted, Normalised.of(work.to_matrix(), replace(counts, means=means, thinned=thinned))


def _learn(
    work: Workspace, plain: Steps, passes: Passes, pools: Indices | None
) -> tuple[Steps, Counts | None]:
    """Take every step that `plain` has the settings for, and add what they learn."""
    settings, profiles = plain.settings, dict[str, Floats]()
    references = None
    if "reference_genes" in settings:
        references = places_of(
            "reference_genes", settings["reference_genes"], plain.genes.tolist(), work.matrix.source
        )
    steps.clip(work, settings)
    if pools is not None and plain.sums_pools:
        work.pool(pools, mean=False)
    raw = work.ranges()
    passes |= judge_raw(work, raw, settings)
    log_norm = floor = counts = None
    if settings["transform"] == "log-norm":
        log_norm, counts, well_expressed = _log_norm(work, raw, plain.genes, references)
        # A user who says which genes to keep has the last word.
        if "genes" not in passes and "over" not in passes:
            passes["low_counts"] = well_expressed
    else:
        floor = _take_logs(work, settings, profiles)
        if references is not None:
            profiles |= steps.reference_levels(work.values, references)
            note(f"Subtracted each sample's level in {counted(len(references), 'reference gene')}.")
    _center_samples(work, settings, profiles, floor)
    if pools is not None and not plain.sums_pools:
        work.pool(pools, mean=True)
    dropped_by = sift(work, passes, settings)
    work.keep(dropped_by < 0)
    _finish(work, settings, profiles, _are_constant(raw)[dropped_by < 0])
    learned = replace(
        plain, dropped_by=dropped_by, log_floor=floor, profiles=profiles, log_norm=log_norm
    )
    return learned, counts


def _log_norm(
    work: Workspace, raw: Ranges, genes: pd.Index, references: Indices | None
) -> tuple[LogNorm, Counts, NDArray[np.bool_]]:
    """Normalise and take logs. Also says which genes have enough counts to analyse."""
    fitted, scales = LogNorm.fit(work, raw, references)
    means, variances = work.moments(scales / fitted.unit)
    kept = fitted.well_expressed(raw, means)
    work.log_norm(fitted.unit, scales)
    has_zeros = (raw.least == 0).any()
    counts = Counts(
        scales=pd.Series(scales, work.matrix.samples[work.samples]),
        means=pd.Series(means, genes),
        dispersion=dispersion(means[kept], variances[kept], scales),
        tolerance=(1.1 if fitted.by_totals else 1.5) if has_zeros else np.inf,
    )
    return fitted, counts, kept


def _take_logs(work: Workspace, settings: Settings, profiles: dict[str, Floats]) -> float | None:
    """Returns the floor of log2."""
    floor = None
    if settings["transform"] == "log2":
        floor = settings.get("floor", 0.0)
        floor = floor if floor > 0 else steps.log_floor(work.values)
        note(f"Took log2, with a floor of {floor:g}.")
    elif settings["transform"] == "log-cpm":
        profiles["count_shares"] = steps.count_shares(work.values)
        note("Took log2(counts per million + 1).")
        counted_genes = sample_counts(work.values, lambda part: part > 0)
        empty = work.matrix.samples[work.samples[counted_genes == 0]]
        if len(empty):
            warn(f"No counts in {counted(len(empty), 'sample')} ({listed(empty)}): now missing.")
    steps.take_logs(work, floor, profiles)
    return floor


def _center_samples(
    work: Workspace, settings: Settings, profiles: dict[str, Floats], floor: float | None
) -> None:
    steps.subtract_references(work, profiles)
    if settings["center_samples"]:
        profiles["levels"] = steps.gene_levels(work.values)
        # Standardising moves every cell of a sample anyway, as it does in published tables.
        if floor is not None and not settings["standardise"]:
            floors = steps.floor_levels(work.values, floor)
            profiles |= {} if floors is None else {"floors": floors}
        note("Subtracted each sample's mean.")
    steps.center_samples(work, profiles)


def _finish(
    work: Workspace, settings: Settings, profiles: dict[str, Floats], constant: NDArray[np.bool_]
) -> None:
    """Standardise the samples and centre the genes kept, of which the `constant` ones stay so."""
    if settings["standardise"]:
        if len(work.genes) < 2:
            raise DataError(f"{option_name('standardise')} needs at least 2 genes, but 1 is left.")
        profiles["standard_means"], profiles["standard_squares"] = steps.standard_moments(
            work.values
        )
        note("Gave each sample mean 0 and SD 1.")
    steps.standardise(work, profiles)
    # Such a gene would otherwise vary with the samples' depths, means or spreads alone.
    if constant.any():
        constant &= ~_are_constant(work.ranges())
    if constant.any():
        profiles["constant"] = constant.astype(np.float64)
        profiles["constant_levels"] = np.where(constant, np.nan_to_num(gene_means(work.values)), 0)
    steps.hold_constants(work, profiles)
    if settings["center_genes"]:
        profiles["gene_means"] = np.nan_to_num(gene_means(work.values))
        note("Subtracted each gene's mean.")
    steps.center_genes(work, profiles)


def _are_constant(genes: Ranges) -> NDArray[np.bool_]:
    """Which genes have one value, in two samples or more."""
    return ~varying(np.array([genes.least, genes.greatest])) & (genes.present > 1)
