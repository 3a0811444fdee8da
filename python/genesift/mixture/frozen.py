"""The mixture as a classifier whose parameters come from training samples alone."""

import numpy as np
from numpy.typing import ArrayLike

from genesift._core import mixture as core
from genesift._options import EM_PRIOR
from genesift._runtime.threads import make_runner
from genesift._stats.moments import varying
from genesift.matrix import Floats
from genesift.mixture.problem import Cells, Parameters, constant_levels, on_all_genes, predict


def class_parameters(
    values: ArrayLike, codes: ArrayLike, n_classes: int, *, prior: bool = EM_PRIOR
) -> Parameters:
    """The mixture with one component for each class, before it has seen a test sample.

    Args:
        values: Training samples × genes; NaN is a missing cell.
        codes: Each sample's class, from 0.
        n_classes: The number of classes.
        prior: Whether the variances have their prior.

    Returns:
        Equal weights, and the means and SDs as classes × genes. A constant gene has its value
        and an SD of 1 in every class.

    Examples:
        >>> from genesift.mixture import class_parameters
        >>> class_parameters([[0.0], [2.0], [7.0], [9.0]], [0, 0, 1, 1], 2).means.ravel().tolist()
        [1.0, 8.0]
    """
    values = np.asarray(values, dtype=np.float64)
    genes, nothing = np.flatnonzero(varying(values)), np.empty((n_classes, 0))
    found = Parameters(np.full(n_classes, 1 / n_classes), nothing, nothing)
    if len(genes):
        train, runner = Cells(values, np.arange(len(values)), genes), make_runner(1)
        no_test = train._replace(samples=train.samples[:0]).for_kernel()
        training = (train.for_kernel(), np.asarray(codes).tolist(), n_classes)
        problem = core.Problem(no_test, training, prior, 0, 0.0, runner)
        found = Parameters(*problem.fit_from_training(runner).parameters)
    return on_all_genes(found, genes, constant_levels(values))


def log_posteriors(
    values: ArrayLike, weights: ArrayLike, means: ArrayLike, sds: ArrayLike
) -> Floats:
    """The log posterior of each component, for each sample on its own.

    Args:
        values: Samples × genes. NaN cells are skipped.
        weights: One for each component.
        means: Components × genes.
        sds: Components × genes.

    Examples:
        >>> from genesift.mixture import log_posteriors
        >>> scores = log_posteriors([[7.5]], [0.5, 0.5], [[1.0], [8.0]], [[1.0], [1.0]])
        >>> int(scores.argmax())
        1
    """
    parts = (np.ascontiguousarray(part, dtype=np.float64) for part in (weights, means, sds))
    cells = Cells.all_of(np.asarray(values, dtype=np.float64))
    return predict(cells, Parameters(*parts), make_runner(1))
