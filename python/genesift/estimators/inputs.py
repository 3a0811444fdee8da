"""genesift's tables and labels, under scikit-learn's rules for an estimator's input."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from genesift import notes
from genesift.errors import DataError
from genesift.matrix import Labels, Matrix, Table, as_matrix
from genesift.matrix.labels import labels_of

_ACCEPTED = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
_REMEDY = "scikit-learn pairs rows by position, so pass y.loc[X.index]."


class TakesTables(BaseEstimator):  # type: ignore[misc]
    """An estimator that takes DataFrames, arrays, sparse matrices and AnnData, with NaN."""

    def _training_input(self, X: Table, y: Labels) -> tuple[Matrix, NDArray[Any]]:
        values, samples, genes = _parts(X)
        if isinstance(y, str):
            y = labels_of(as_matrix(X), y)
        y = _in_order_of(samples, y)
        values, labels = check_X_y(values, y, ensure_min_samples=2, estimator=self, **_ACCEPTED)
        check_classification_targets(labels)
        self._check_genes(values, genes, reset=True)
        matrix = as_matrix(values)
        if samples is not None and genes is not None and genes.is_unique:
            # Names fix the order of the work, which gives the results of genesift's own calls.
            samples = samples if samples.is_unique else matrix.samples
            matrix = replace(matrix, samples=samples, genes=genes, has_names=True)
        return matrix, labels

    def _new_input(self, X: Table) -> Any:
        """An array or a sparse matrix, with the columns of `fit`."""
        check_is_fitted(self)
        values, _, genes = _parts(X)
        values = check_array(values, estimator=self, **_ACCEPTED)
        self._check_genes(values, genes, reset=False)
        return values

    def _check_genes(self, values: Any, genes: pd.Index | None, *, reset: bool) -> None:
        named = values if genes is None else pd.DataFrame(np.empty((0, len(genes))), columns=genes)
        validate_data(self, named, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _parts(X: Any) -> tuple[Any, pd.Index | None, pd.Index | None]:
    """The values, and the names of the samples and genes if there are any."""
    if isinstance(X, pd.DataFrame):
        return X, X.index, X.columns
    if isinstance(X, Matrix) or hasattr(X, "obs_names"):
        matrix = as_matrix(X)
        values = matrix.values if matrix.sparse is None else matrix.sparse
        return values, matrix.samples, matrix.genes
    return X, None, None


def _in_order_of(samples: pd.Index | None, y: Labels) -> Labels:
    """`y`, joined by name if it names the samples in another order."""
    if samples is None or not isinstance(y, pd.Series):
        return y
    ours, theirs = samples.map(str), y.index.map(str)
    named = ours.isin(theirs)
    is_unnamed = any(names.equals(pd.RangeIndex(len(names))) for names in (samples, y.index))
    if ours.equals(theirs) or not named.any() or (is_unnamed and not named.all()):
        return y
    if not (named.all() and theirs.is_unique):
        raise DataError(f"The labels name other samples than the table's rows. {_REMEDY}")
    notes.warn(f"The labels are joined by name here, but the rest of {_REMEDY}")
    return y.iloc[theirs.get_indexer(ours)]
