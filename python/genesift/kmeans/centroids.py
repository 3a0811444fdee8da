"""Checking starting centroids, and matching their columns to the table's."""

import numpy as np
import pandas as pd

from genesift._options import Transform
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.kmeans.rows import Rows
from genesift.matrix import Floats, Indices, Matrix, Table, extremes
from genesift.preprocess.scale import LARGEST_LOG


def starting_centroids(centroids: Table, k: int | None, table: Matrix, rows: Rows) -> Floats:
    """The centroids as the kernel takes them; `table` is the one before any filter."""
    frame = centroids if isinstance(centroids, pd.DataFrame) else None
    source = "`centroids`" if frame is None else frame.attrs.get("source", "`centroids`")
    values = _numbers(centroids, source)
    across = "sample" if rows.of == "genes" else "gene"
    if frame is not None and _is_transposed(frame, rows.columns):
        frame, values = frame.T, values.T
    if frame is not None and _are_names(frame.columns, rows.columns):
        places = _by_name(frame.columns, rows, source, across)
    elif values.shape[1] == len(rows.columns):
        places = np.arange(len(rows.columns))
    elif across == "gene" and values.shape[1] == len(table.genes):
        places = table.genes.get_indexer(rows.columns)
    else:
        raise DataError(
            f"Each centroid in {source} has {counted(values.shape[1], 'value')}, but "
            f"{rows.source} has {counted(len(rows.columns), across)}. To cluster {rows.of}, give "
            f"one centroid to a row, with a value for each {across}."
        )
    if k is not None and k != len(values):
        raise DataError(
            f"{source} holds {counted(len(values), 'centroid')}, but {option_name('k')} is {k:,}. "
            f"Change one, or leave {option_name('k')} out."
        )
    start = values.take(places[rows.column_order], axis=1)
    start[:, rows.blank_columns()] = 0
    if not np.isfinite(start).all():
        number, column = np.argwhere(~np.isfinite(start))[0]
        raise DataError(
            f"Centroid {number + 1} in {source} has no finite value for {across} "
            f'"{rows.columns[rows.column_order[column]]}". Fill it in.'
        )
    return start


def transform_of(centroids: Table) -> Transform | None:
    """The transform of the run that these centroids came from, if they say."""
    return centroids.attrs.get("transform") if isinstance(centroids, pd.DataFrame) else None


def require_same_units(centroids: Table, table: Matrix) -> None:
    """Refuse named centroids that may be an earlier run's logs of this unlogged table."""
    if not isinstance(centroids, pd.DataFrame) or centroids.columns.inferred_type != "string":
        return
    if extremes(_numbers(centroids, "`centroids`"))[1] <= LARGEST_LOG:
        raise OptionError(
            f"The centroids may be logs, but {table.source} seems unlogged. Give "
            f"{option_name('transform', 'auto')} to log it, or {option_name('transform', 'none')}."
        )


def _numbers(centroids: Table, source: str) -> Floats:
    try:
        values = np.asarray(centroids, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(f"{source} must be rows of numbers, all of one length.") from None
    if values.ndim != 2 or not values.size:
        raise DataError(f"{source} must have one row per cluster, but its shape is {values.shape}.")
    return values


def _is_transposed(centroids: pd.DataFrame, ours: pd.Index) -> bool:
    """Whether the names show one centroid to a column. Numbers could be anything."""
    if pd.api.types.is_numeric_dtype(centroids.index) or len(centroids) < len(ours):
        return False
    has_words = not all(str(name).isdecimal() for name in ours.tolist())
    return has_words and _found(centroids.index, ours) and not _found(centroids.columns, ours)


def _are_names(theirs: pd.Index, ours: pd.Index) -> bool:
    """Whether to match by name. Default numbers 0, 1, 2 on one side alone are only positions."""
    if theirs.equals(pd.RangeIndex(len(theirs))):
        return len(theirs) == len(ours) and bool(ours.isin(theirs).all())
    return not ours.equals(pd.RangeIndex(len(ours))) or _found(theirs, ours)


def _found(theirs: pd.Index, ours: pd.Index) -> bool:
    return bool(ours.map(str).isin(theirs.map(str)).all())


def _by_name(names: pd.Index, rows: Rows, source: str, across: str) -> Indices:
    theirs, ours = names.map(str), rows.columns.map(str)
    if not theirs.is_unique:
        raise DataError(
            f"{source} repeats {listed(theirs[theirs.duplicated()])}; keep one of each."
        )
    places = theirs.get_indexer(ours)
    if (places < 0).any():
        raise DataError(
            f"{source} lacks {counted(int((places < 0).sum()), across)} of {rows.source}: "
            f"{listed(ours[places < 0])}. Its columns are {listed(theirs)}. Use the table's "
            "names, or bare numbers to match by position."
        )
    return places
