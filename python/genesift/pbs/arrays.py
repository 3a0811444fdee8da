"""Validation of users' arrays for the PBS kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genesift._core.pbs import Sample
from genesift._runtime.threads import Runner
from genesift.errors import DataError, OptionError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


def as_floats(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """`values` as doubles in C order."""
    import numpy as np

    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.require(values, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError) as error:
        raise DataError(f"The {name} must be an array of real numbers: {error}") from None


def as_vectors(probabilities: ArrayLike) -> NDArray[np.float64]:
    """A matrix with a probability vector in each row."""
    vectors = as_floats(probabilities, "probabilities")
    if vectors.ndim != 2 or vectors.shape[1] < 2:
        raise DataError(
            "The probabilities need a row for each vector and at least 2 columns, "
            f"but their shape is {vectors.shape}."
        )
    return vectors


def as_sample(
    probabilities: ArrayLike | Sample, counts: ArrayLike | None, runner: Runner
) -> Sample:
    """Vectors with their counts, which are 1 unless given."""
    if isinstance(probabilities, Sample):
        if counts is not None:
            raise OptionError("A stats file holds its own counts, so give no others.")
        return probabilities
    import numpy as np

    vectors = as_vectors(probabilities)
    weights = np.ones(len(vectors)) if counts is None else as_floats(counts, "counts")
    if weights.shape != (len(vectors),):
        raise DataError(
            f"There are {len(vectors):,} vectors, but the counts have the shape {weights.shape}. "
            "Give one count for each row."
        )
    sample = Sample.from_arrays(vectors, weights, runner)
    if not sample.size:
        raise DataError("There is no vector with a count above 0.")
    return sample
