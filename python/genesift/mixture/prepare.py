"""From the user's tables to one preprocessed matrix, with the training samples first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift.errors import DataError, counted, listed
from genesift.matrix import Classes, Matrix, name_order
from genesift.mixture import pairing, scales
from genesift.preprocess import PreprocessOptions, fit_steps


@dataclass(frozen=True)
class Prepared:
    """Both tables as one, with the samples of each and the shared genes in name order."""

    matrix: Matrix
    unlike_in_scale: NDArray[np.bool_]
    """Per test sample."""
    left_out: dict[Any, str]
    parameters: dict[str, Any]


def prepare(
    test: Matrix,
    known: tuple[Matrix, Classes] | None,
    preprocessing: PreprocessOptions,
    compute: Compute,
    *,
    trust_scale: bool,
) -> Prepared:
    """Join and preprocess the tables. The training samples are in name order already.

    The filters see both tables, or they would drop the genes that only a new class expresses.
    """
    unlike = np.zeros(len(test.samples), dtype=np.bool_)
    if known is None:
        steps, matrix = fit_steps(
            test, preprocessing, compute, samples=test.samples[name_order(test.samples)]
        )
        return Prepared(matrix, unlike, steps.left_out, steps.parameters)
    train, trained, test = known[0], len(known[0].samples), test.in_name_order()
    in_train, in_test, left_out = pairing.shared_genes(train, test)
    require_memory(
        32 * (trained + len(test.samples)) * len(in_test),
        f"Joining {train.source} and {test.source}",
        "Use fewer samples or genes.",
    )
    train, test = train.take(genes=in_train), test.take(genes=in_test)
    if not trust_scale:
        scales.require_same_kind(train, test)
    joined = Matrix(
        np.hstack([train.values.T, test.values.T]).T,
        pd.RangeIndex(trained + len(test.samples)),
        test.genes,
        {**train.descriptions, **test.descriptions},
        f"{train.source} with {test.source}",
    )
    steps, matrix = fit_steps(joined, preprocessing, compute)
    if not trust_scale:
        unlike, whole = scales.compare_scales(matrix.values[:trained], matrix.values[trained:])
        if whole:
            raise scales.another_scale(train, test)
    return Prepared(matrix, unlike, {**left_out, **steps.left_out}, steps.parameters)


def without_test_samples(train: Matrix, classes: Classes, test: Matrix) -> tuple[Matrix, Classes]:
    """The training set less any sample that is also tested, whose label would decide its call."""
    places = test.samples.get_indexer(train.samples)
    theirs = test.genes.map(str).get_indexer(train.genes.map(str))
    ours, namesakes = np.flatnonzero(theirs >= 0), np.flatnonzero(places >= 0)
    if not len(ours) or not len(namesakes):
        return train, classes
    first, second = (
        train.take(namesakes, ours).values,
        test.take(places[namesakes], theirs[ours]).values,
    )
    repeated = namesakes[((first == second) | np.isnan(first) & np.isnan(second)).all(axis=1)]
    if not len(repeated):
        return train, classes
    names = listed(train.samples[repeated])
    both = f"{train.source} also holds {counted(len(repeated), 'test sample')} ({names})"
    kept = np.delete(np.arange(len(places)), repeated)
    if not classes.take(kept).sizes.all():
        raise DataError(f"{both}, and a class has no others. Put each sample in one table only.")
    notes.warn(f"{both}, so the training set goes without them.")
    return train.take(kept), classes.take(kept)


def require_values(test: Matrix, values: NDArray[np.float64]) -> None:
    """Refuse a sample with no value on the chosen genes, which the weights alone would place."""
    if len(blank := test.samples[name_order(test.samples)[np.isnan(values).all(axis=1)]]):
        raise DataError(
            f"{test.source} has no values on the chosen genes for "
            f"{counted(len(blank), 'sample')} ({listed(blank)}). Remove such samples."
        )
