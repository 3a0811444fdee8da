"""DNC-MIX as a scikit-learn classifier."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from genesift._options import CLASSIFICATION_GENES, EM_PRIOR
from genesift._runtime.checks import switch, whole_number
from genesift.estimators.inputs import TakesTables
from genesift.matrix import Floats, Labels, Table, as_matrix
from genesift.mixture import class_parameters, log_posteriors
from genesift.mixture.genes import best_markers


class MixtureClassifier(ClassifierMixin, TakesTables):  # type: ignore[misc]
    """One diagonal normal for each class, on the genes that best separate the classes.

    The parameters come from the training samples alone, so a call never depends on the other
    test samples; `discover_classes` fits both together. The numbers are taken as given and
    should be on a log scale. Missing cells may be NaN.

    Args:
        top: How many genes to use, by between/within sum of squares; None uses all.
        prior: Whether to shrink each variance towards half of the gene's overall variance.

    Attributes:
        classes_: The classes, sorted.
        best_: The positions of the columns used, the best first.
        weights_: One for each class, all equal.
        means_: Classes × the genes used.
        sds_: Classes × the genes used.
        n_features_in_: The number of genes seen by `fit`.
        feature_names_in_: Their ids, if they were text.

    Examples:
        >>> import genesift as gs
        >>> from genesift.estimators import MixtureClassifier
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> MixtureClassifier().fit(X[1:-1], y[1:-1]).predict(X.iloc[[0, -1]]).tolist()
        ['ALL', 'AML']
    """

    def __init__(self, *, top: int | None = CLASSIFICATION_GENES, prior: bool = EM_PRIOR) -> None:
        self.top = top
        self.prior = prior

    def fit(self, X: Table, y: Labels) -> Self:
        """Choose the genes and estimate each class.

        Args:
            X: Samples × genes.
            y: Each row's class.
        """
        matrix, labels = self._training_input(X, y)
        values = matrix.values
        top = values.shape[1] if self.top is None else whole_number("top", self.top, 1)
        prior = switch("prior", self.prior)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.best_ = best_markers(values, codes, np.arange(values.shape[1]), top)
        self.weights_, self.means_, self.sds_ = class_parameters(
            values[:, self.best_], codes, len(self.classes_), prior=prior
        )
        return self

    def predict_log_proba(self, X: Table) -> Floats:
        """The log posterior of each class.

        Args:
            X: Samples × genes, with the columns of `fit`.
        """
        values = as_matrix(self._new_input(X)[:, self.best_]).values
        return log_posteriors(values, self.weights_, self.means_, self.sds_)

    def predict_proba(self, X: Table) -> Floats:
        """The posterior of each class. Over many genes it is near 1 even for a wrong call.

        Args:
            X: Samples × genes, with the columns of `fit`.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Table) -> NDArray[Any]:
        """The likeliest class.

        Args:
            X: Samples × genes, with the columns of `fit`.
        """
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
