"""Gene selection as a step of a scikit-learn Pipeline."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from genesift._options import SEED, SIGNATURE_GENES, Method
from genesift._runtime.checks import one_of, whole_number
from genesift._runtime.compute import Compute
from genesift.estimators.inputs import TakesTables
from genesift.matrix import Design, Labels, Table
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.selection import rank_genes
from genesift.validation.plan import method_options


class GeneSelector(SelectorMixin, TakesTables):  # type: ignore[misc]
    """Keep the genes that `select_genes` would rank first.

    In a Pipeline, each fold of a cross-validation chooses its own genes, so the score is honest.
    A Series `y` joins by sample name, any other by position. Missing cells may be NaN.

    Args:
        method: How to rank the genes, as in `select_genes`.
        top: How many genes to keep, if the table has as many.
        draws: GPAS's draws, if not the default of `select_genes`.
        preprocessing: The transform and filters, as a dict of `PreprocessOptions`. They serve
            the ranking alone: `transform` passes on the chosen columns as they came.
        seed: The seed of GPAS.
        threads: Threads to use; by default all that are granted.

    Attributes:
        best_: The positions of the chosen columns, the best first.
        n_features_in_: The number of genes seen by `fit`.
        feature_names_in_: Their ids, if they were text.

    Examples:
        >>> import genesift as gs
        >>> from genesift.estimators import GeneSelector
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> GeneSelector("t", top=10).fit_transform(X, y).shape
        (38, 10)
    """

    def __init__(
        self,
        method: Method = "gpas",
        *,
        top: int = SIGNATURE_GENES,
        draws: int | None = None,
        preprocessing: PreprocessOptions | None = None,
        seed: int = SEED,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.top = top
        self.draws = draws
        self.preprocessing = preprocessing
        self.seed = seed
        self.threads = threads

    def fit(self, X: Table, y: Labels) -> Self:
        """Rank the genes.

        Args:
            X: Samples × genes.
            y: Each row's class.
        """
        method, top = one_of("method", self.method, Method), whole_number("top", self.top, 1)
        options = method_options([method], self.draws)
        whole, labels = self._training_input(X, y)
        design, compute = Design.of(whole, labels), Compute(self.seed, self.threads)
        _, matrix = fit_steps(whole, self.preprocessing or {}, compute, samples=design.samples)
        top = min(top, len(matrix.genes))
        best = rank_genes(matrix, design, compute, method, top=top, **options)
        self.best_ = whole.genes.get_indexer(matrix.genes[best])
        return self

    def transform(self, X: Table) -> Any:
        """The chosen columns, as they came. An AnnData gives those of its `X`.

        Args:
            X: Samples × genes, with the columns of `fit`.
        """
        if hasattr(X, "obs_names"):
            return self._new_input(X)[:, self.get_support(indices=True)]
        return super().transform(X)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.best_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
