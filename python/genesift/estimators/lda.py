"""The default classifier of `train_classifier`, as a scikit-learn classifier."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from genesift._options import SEED
from genesift.classify import train_classifier
from genesift.estimators.inputs import TakesTables
from genesift.matrix import Floats, Labels, Table, as_matrix
from genesift.matrix.labels import labels_of
from genesift.preprocess import PreprocessOptions


class LdaClassifier(ClassifierMixin, TakesTables):  # type: ignore[misc]
    """Weighted shrinkage LDA, which normalises, chooses its genes and calibrates itself.

    It builds the model of `train_classifier`, so a class needs three samples, and the classes are
    taken as equally likely. Missing cells may be NaN.

    Args:
        top: How many genes to use; by default 1,000. A short list avoids redundant genes.
        preprocessing: The transform and filters, as a dict of `PreprocessOptions`.
        seed: The seed of the splits that calibrate the probabilities.
        threads: Threads to use; by default all that are granted.

    Attributes:
        classes_: The classes, sorted.
        model_: The `Model`, which has the signature, the flags and `save`.
        n_features_in_: The number of genes seen by `fit`.
        feature_names_in_: Their ids, if they were text.

    Examples:
        >>> import genesift as gs
        >>> from genesift.estimators import LdaClassifier
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> LdaClassifier().fit(X[1:-1], y[1:-1]).predict(X.iloc[[0, -1]]).tolist()
        ['ALL', 'AML']
    """

    def __init__(
        self,
        *,
        top: int | None = None,
        preprocessing: PreprocessOptions | None = None,
        seed: int = SEED,
        threads: int | None = None,
    ) -> None:
        self.top = top
        self.preprocessing = preprocessing
        self.seed = seed
        self.threads = threads

    def fit(self, X: Table, y: Labels) -> Self:
        """Train the model.

        Args:
            X: Samples × genes.
            y: Each row's class.
        """
        matrix, labels = self._training_input(X, y)
        self.model_ = train_classifier(
            matrix,
            labels,
            top=self.top,
            seed=self.seed,
            threads=self.threads,
            **self.preprocessing or {},
        )
        self.classes_, first = np.unique(labels, return_index=True)
        names = labels_of(matrix, labels)
        self._names, self._genes = [names[at] for at in first], matrix.genes
        return self

    def predict_proba(self, X: Table) -> Floats:
        """The calibrated probability of each class.

        Args:
            X: Samples × genes, with the columns of `fit`.
        """
        chances = self._calls(X)[[f"prob_{name}" for name in self._names]].to_numpy()
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def predict(self, X: Table) -> NDArray[Any]:
        """The likeliest class.

        Args:
            X: Samples × genes, with the columns of `fit`.
        """
        called = self._calls(X)["class"].fillna(self._names[0])
        return np.asarray(self.classes_[[self._names.index(name) for name in called]])

    def _calls(self, X: Table) -> pd.DataFrame:
        matrix = replace(as_matrix(self._new_input(X)), genes=self._genes)
        return self.model_.predict(matrix)
