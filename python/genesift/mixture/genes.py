"""Which genes the mixture sees."""

import numpy as np
from numpy.typing import NDArray

from genesift import notes
from genesift._core import univariate
from genesift._options import CLASSIFICATION_GENES as FOR_CLASSIFICATION  # noqa: F401
from genesift._runtime.threads import make_runner
from genesift._stats.moments import class_means, class_squares, gene_blocks, varying
from genesift.errors import LimitError
from genesift.matrix import Classes, Floats, Indices, Matrix
from genesift.matrix.labels import MAX_CLASSES
from genesift.mixture.frozen import class_parameters, log_posteriors
from genesift.preprocess import fit_steps


def shortlist(matrix: Matrix, top: int) -> Matrix:
    """Of a sparse table, which has no training samples, the only genes that can be chosen."""
    if matrix.sparse is None:
        return matrix
    with notes.sent_to():
        return fit_steps(matrix, {"transform": "none", "most_variable": top})[1]


def choose_genes(
    values: Floats, classes: Classes | None, top: int, *, discover: bool, sensitive: bool
) -> dict[int, str]:
    """The positions of the best `top` genes, best first, each with the score that chose it.

    Args:
        values: Samples × genes, the training samples first.
        classes: The training samples' classes, if there are any.
        top: How many genes to choose.
        discover: Whether half of the genes should serve to find new classes.
        sensitive: Whether that half goes by excess variance, and not by residual variance.
    """
    trained = len(classes.codes) if classes else 0
    train, test = values[:trained], values[trained:]
    usable = varying(values)
    # A gene that one table hardly measures cannot be compared, and its scores are erratic.
    measured = usable & _mostly_present(train) & _mostly_present(test)
    candidates = np.flatnonzero(measured if measured.any() else usable)
    chosen: dict[int, str] = {}
    if classes and len(candidates):
        codes = classes.codes.astype(np.intp)
        count = (top + 1) // 2 if discover else top
        markers = best_markers(train, codes, candidates, count if len(classes.names) > 1 else 0)
        chosen = dict.fromkeys(markers.tolist(), "known classes")
        candidates = np.setdiff1d(candidates, markers)
    if len(chosen) < top and len(candidates):
        if classes is None:
            name, score = "variance", _variance(values, np.zeros(len(values), dtype=np.intp))
        else:
            name, score = "residual variance", _residual_variance(train, classes, test, markers)
            if sensitive:
                name, score = "excess variance", score - _variance(train, codes)
        chosen |= dict.fromkeys(_best(score, candidates, top - len(chosen)).tolist(), name)
    return chosen


def best_markers(values: Floats, codes: Indices, candidates: Indices, count: int) -> Indices:
    """The `candidates` with the highest between/within sum of squares, best first."""
    if codes.max() >= MAX_CLASSES:
        raise LimitError(f"There are {codes.max() + 1:,} classes, but the limit is {MAX_CLASSES}.")
    by_gene, labelling = np.ascontiguousarray(values.T), codes.astype(np.uint8)[np.newaxis]
    # The correlation ratio rises with that one.
    ratios = univariate.scores(by_gene, labelling, "correlation", 0.0, make_runner(1))[0]
    return _best(np.where(varying(values), np.nan_to_num(np.abs(ratios)), 0.0), candidates, count)


def _mostly_present(values: Floats) -> NDArray[np.bool_]:
    return 2 * _present(values) >= len(values)


def _best(score: Floats, candidates: Indices, count: int) -> Indices:
    return candidates[np.argsort(-score[candidates], kind="stable")[:count]]


def _residual_variance(train: Floats, classes: Classes, test: Floats, markers: Indices) -> Floats:
    """The test samples' variance about their predicted class: what known classes leave open."""
    predicted = np.zeros(len(test), dtype=np.intp)
    if len(markers):
        model = class_parameters(train[:, markers], classes.codes, len(classes.names))
        predicted = log_posteriors(test[:, markers], *model).argmax(axis=1)
    _, means = class_means(train, classes.codes, len(classes.names))
    return _mean_square(test, predicted, means)


def _variance(values: Floats, codes: Indices) -> Floats:
    return _mean_square(values, codes, class_means(values, codes, codes.max() + 1)[1])


def _mean_square(values: Floats, codes: Indices, means: Floats) -> Floats:
    """Each gene's mean square about the `means` of its samples' classes."""
    squares: Floats = class_squares(values, codes, means).sum(axis=0)
    return squares / np.maximum(_present(values), 1)


def _present(values: Floats) -> Indices:
    missing = [np.isnan(values[:, genes]).sum(axis=0) for genes in gene_blocks(values)]
    return np.asarray(len(values) - np.concatenate(missing))
