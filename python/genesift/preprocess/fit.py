"""Learning the preprocessing from a training table."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix import Floats, Matrix, Table, as_matrix, extremes, name_order
from genesift.notes import note, warn
from genesift.preprocess import steps
from genesift.preprocess.blocks import gene_means, sample_counts
from genesift.preprocess.filters import FILTERS, judge_raw, sift
from genesift.preprocess.frozen import Preprocessing, Steps
from genesift.preprocess.guard import ScaleGuard, guard_level
from genesift.preprocess.missing import missing_code, without_code
from genesift.preprocess.options import PreprocessOptions, checked
from genesift.preprocess.scale import MIN_GENES, Scale, scale_of
from genesift.preprocess.workspace import Workspace, changes_values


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
    matrix = as_matrix(matrix)
    fitted, result = fit_steps(matrix, options)
    matrix = without_code(matrix, fitted.settings.get("missing_code"))
    level = guard_level(fitted.scale, *extremes(matrix.values), fitted.log_floor)
    guard = ScaleGuard.fit(matrix.values.T, name_order(matrix.genes), fitted.scale, level)
    return Preprocessing(**vars(fitted), guard=guard), result


def fit_steps(
    matrix: Matrix, options: PreprocessOptions, *, overwrite: bool = False
) -> tuple[Steps, Matrix]:
    """`fit_preprocessing` for steps that will not be saved, which need no guard.

    With `overwrite`, the caller gives up the values of `matrix`, and that may save a copy.
    """
    given = checked(options)
    least, greatest = extremes(matrix.values)
    if "missing_code" not in given and given.get("transform", "auto") == "auto":
        given |= _found_code(matrix, least, greatest)
    if "missing_code" in given:
        matrix = without_code(matrix, given["missing_code"])
        least, greatest = extremes(matrix.values)
    scale = scale_of(matrix.values, least, greatest)
    settings = _settle(given, scale, matrix, least)
    order = name_order(matrix.genes)
    profiles: dict[str, Floats] = {}
    dropped_by = np.full(len(order), -1, dtype=np.int8)
    floor, result = None, matrix

    if changes_values(settings) or settings.keys() & FILTERS.keys():
        samples = name_order(matrix.samples)
        work = Workspace(matrix, order, np.arange(len(order)), samples, overwrite=overwrite)
        work.clip(settings)
        passes = judge_raw(work.values, settings, matrix.source)
        constant = steps.are_constant(work.values)
        floor = _transform(work, settings, profiles)
        dropped_by = sift(work.values, passes, settings, matrix.source)
        work.keep(dropped_by < 0)
        _normalise(work, settings, profiles, constant[dropped_by < 0])
        result = work.to_matrix()

    genes = matrix.genes if (np.diff(order) > 0).all() else matrix.genes[order]
    return Steps(scale, settings, genes, dropped_by, floor, profiles), result


def _found_code(matrix: Matrix, least: float, greatest: float) -> dict[str, float]:
    code = missing_code(matrix.values, least, greatest)
    if code is None:
        return {}
    warn(
        f"{code:g} is unlike every other value of {matrix.source}, so it is taken to mark missing "
        f"cells. Any {option_name('transform')} but auto keeps it."
    )
    return {"missing_code": code}


def _settle(given: dict[str, Any], scale: Scale, matrix: Matrix, least: float) -> dict[str, Any]:
    """The options, with the automatic choices made."""
    transform, enough_genes = given.get("transform", "auto"), len(matrix.genes) >= MIN_GENES
    if transform == "auto" and scale == "log":
        transform = "none"
    elif transform == "auto":
        transform = "log-cpm" if scale == "counts" and enough_genes else "log2"
        looks = "counts" if scale == "counts" else "linear intensities"
        note(
            f"{matrix.source} seems to hold {looks}; {option_name('transform', 'none')} keeps them."
        )
    elif transform == "log-cpm" and max(least, given.get("floor", least)) < 0:
        raise DataError(
            f"{matrix.source} has negative values, so it does not hold counts. "
            f"Use {option_name('transform', 'auto')}."
        )
    elif transform != "none" and scale == "log":
        warn(
            f"{matrix.source} seems logged already, but {option_name('transform', transform)} logs "
            "it."
        )
    center = transform == "log2" and enough_genes
    defaults = {"center_samples": center, "standardise": False, "center_genes": False}
    return {**defaults, **given, "transform": transform}


def _transform(
    work: Workspace, settings: dict[str, Any], profiles: dict[str, Floats]
) -> float | None:
    """Take logs and centre the samples, over all genes. Returns the floor of log2."""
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
    work.take_logs(floor, profiles)
    if settings["center_samples"]:
        profiles["levels"] = steps.gene_levels(work.values)
        # Standardising moves every cell of a sample anyway, as it does in published tables.
        if floor is not None and not settings["standardise"]:
            floors = steps.floor_levels(work.values, floor)
            profiles |= {} if floors is None else {"floors": floors}
        note("Subtracted each sample's mean.")
    work.center_samples(profiles)
    return floor


def _normalise(
    work: Workspace,
    settings: dict[str, Any],
    profiles: dict[str, Floats],
    constant: NDArray[np.bool_],
) -> None:
    """Standardise the samples and centre the genes kept, of which the `constant` ones stay so."""
    if settings["standardise"]:
        if len(work.values) < 2:
            raise DataError(f"{option_name('standardise')} needs at least 2 genes, but 1 is left.")
        profiles["standard_means"], profiles["standard_squares"] = steps.standard_moments(
            work.values
        )
        note("Gave each sample mean 0 and SD 1.")
    work.standardise(profiles)
    # Such a gene would otherwise vary with the samples' depths, means or spreads alone.
    if constant.any():
        constant &= ~steps.are_constant(work.values)
    if constant.any():
        profiles["constant"] = constant.astype(np.float64)
        profiles["constant_levels"] = np.where(constant, np.nan_to_num(gene_means(work.values)), 0)
    work.hold_constants(profiles)
    if settings["center_genes"]:
        profiles["gene_means"] = np.nan_to_num(gene_means(work.values))
        note("Subtracted each gene's mean.")
    work.center_genes(profiles)
