"""Which genes the mixture sees."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from genesift.labels import Classes
from genesift.matrix import Floats, Indices
from genesift.mixture.frozen import class_parameters, log_posteriors
from genesift.mixture.problem import varying

FOR_CLASSIFICATION = 100
FOR_DISCOVERY = 200
CELLS_PER_BLOCK = 2**18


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
    usable = varying(values)[0]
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
    between, within, _ = _sums_of_squares(values, codes)
    ratio = between / np.maximum(within, 1e-12 * between + 1e-300)
    # The class means of a constant gene can differ by rounding.
    return _best(np.where(varying(values)[0], ratio, 0.0), candidates, count)


def _mostly_present(values: Floats) -> NDArray[np.bool_]:
    missing = [np.isnan(values[:, genes]).sum(axis=0) for genes in _blocks(values)]
    return np.asarray(2 * np.concatenate(missing) <= len(values))


def _best(score: Floats, candidates: Indices, count: int) -> Indices:
    return candidates[np.argsort(-score[candidates], kind="stable")[:count]]


def _residual_variance(train: Floats, classes: Classes, test: Floats, markers: Indices) -> Floats:
    """The test samples' variance about their predicted class: what known classes leave open."""
    predicted = np.zeros(len(test), dtype=np.intp)
    if len(markers):
        model = class_parameters(train[:, markers], classes.codes, len(classes.names))
        predicted = log_posteriors(test[:, markers], *model).argmax(axis=1)
    codes, variances = classes.codes, []
    for genes in _blocks(train, test):
        means = np.array([_mean(train[codes == k, genes]) for k in range(len(classes.names))])
        variances.append(_mean((test[:, genes] - means[predicted]) ** 2))
    return np.concatenate(variances)


def _variance(values: Floats, codes: Indices) -> Floats:
    _, within, counts = _sums_of_squares(values, codes)
    return within / np.maximum(counts, 1)


def _sums_of_squares(values: Floats, codes: Indices) -> tuple[Floats, Floats, Floats]:
    """Each gene's sums of squares between and within the classes, and its number of values."""
    between, within, counts = np.zeros((3, values.shape[1]))
    for genes in _blocks(values):
        centre = _mean(values[:, genes])
        for code in np.unique(codes):
            members = values[codes == code, genes]
            count, mean = (~np.isnan(members)).sum(axis=0), _mean(members)
            between[genes] += count * (mean - centre) ** 2
            within[genes] += np.nansum((members - mean) ** 2, axis=0)
            counts[genes] += count
    return between, within, counts


def _mean(values: Floats) -> Floats:
    return np.asarray(np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1))


def _blocks(*tables: Floats) -> Iterator[slice]:
    size = max(2, CELLS_PER_BLOCK // max(1, *map(len, tables)))
    return (slice(first, first + size) for first in range(0, tables[0].shape[1], size))
