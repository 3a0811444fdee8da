"""Making a code: the choice of grid, and the call to the trainer."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from genesift._core import pbs as core
from genesift._options import PBS_BYTES, SEED
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift.errors import OptionError, counted, option_name
from genesift.pbs.arrays import as_sample
from genesift.pbs.code import PbsCode, Step

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

WIDE_CODE_REGIONS = 4096
"""Enough regions to keep searches short in a code of two bytes or more."""
COVERED_DIMENSIONS = 8
"""In more dimensions, a code's letters are too few to cover the simplex."""


def train_pbs_code(
    probabilities: ArrayLike | core.Sample,
    counts: ArrayLike | None = None,
    *,
    nrows: int | None = None,
    nbytes: int = PBS_BYTES,
    greedy: bool = True,
    prior: bool = True,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
) -> PbsCode:
    """Find the letters that lose least of some probability vectors.

    Args:
        probabilities: A vector in each row, or what `genesift.pbs.read_stats` returned. Each
            must sum to 1 within 0.01, and is divided by its sum.
        counts: The weight of each row; 1 by default.
        nrows: The grid's rows in each dimension. By default 1 for one byte, which leaves every
            letter free; for more bytes, a finer grid that depends on the number of vectors;
            and without `greedy`, the most that fit.
        nbytes: The bytes of an encoded position, from 1 to 4.
        greedy: False gives each region one letter, the mean of its vectors.
        prior: Spend a few letters on vectors unlike the training data. It applies to one-byte
            codes with one row and up to 8 dimensions.
        seed: The seed of the prior's pseudo-vectors. Nothing else is random.
        threads: Threads to use; by default all that this process may.
        progress: True to show progress, or a function of (done, total).

    Examples:
        >>> import genesift as gs
        >>> code = gs.train_pbs_code(gs.pbs.read_stats("examples/small_hmrc.stats"))
        >>> code.size, code.training_error < 0.001
        (255, True)
        >>> code.decode(code.encode([0.97, 0.01, 0.01, 0.01])).round(1).tolist()
        [1.0, 0.0, 0.0, 0.0]
    """
    nbytes = whole_number("nbytes", nbytes, 1, 4)
    compute = Compute(seed, threads, progress)
    runner = compute.runner()
    sample = as_sample(probabilities, counts, runner)
    dimension = sample.dimension
    if nrows is None and greedy:
        nrows = core.most_rows(dimension, _default_regions(sample, nbytes))
    nrows = _checked_rows(nrows, dimension, nbytes)
    require_memory(
        sample.size * (48 * dimension + 60)
        + min(sample.size, 256**nbytes) * (64 * dimension + 600),
        f"training on {counted(sample.size, 'vector')}",
        "Merge repeated vectors into counts, or train on a sample of them.",
    )
    can_cover = greedy and nbytes == nrows == 1 and dimension <= COVERED_DIMENSIONS
    prior_seed = compute.seed if prior and can_cover else None
    code, steps = core.train(sample, nrows, nbytes, bool(greedy), prior_seed, runner)
    arguments = f"-n {nrows} -b {nbytes}"
    if not greedy:
        arguments += " --no-greedy"
    elif can_cover:
        arguments += f" --seed {compute.seed}" if prior else " --no-prior"
    return PbsCode(code, *code.errors(sample, runner), arguments, tuple(map(Step._make, steps)))


def untrained_pbs_code(
    dimension: int, *, nrows: int | None = None, nbytes: int = PBS_BYTES
) -> PbsCode:
    """The code whose letters are the centres of the grid's regions.

    Args:
        dimension: The length of a vector.
        nrows: The grid's rows in each dimension; by default the most that fit.
        nbytes: The bytes of an encoded position, from 1 to 4.

    Examples:
        >>> import genesift as gs
        >>> gs.pbs.untrained_pbs_code(2, nrows=2).letters.tolist()
        [[0.25, 0.75], [0.75, 0.25]]
    """
    dimension = whole_number("dimension", dimension, 2, core.MAX_DIMENSIONS)
    nbytes = whole_number("nbytes", nbytes, 1, 4)
    nrows = _checked_rows(nrows, dimension, nbytes)
    code = core.untrained(dimension, nrows, nbytes, Compute(threads=1).runner())
    return PbsCode(code, arguments=f"--no-train {dimension} -n {nrows} -b {nbytes}")


def _default_regions(sample: core.Sample, nbytes: int) -> int:
    if nbytes == 1:
        return 1
    if nbytes == 2 and sample.dimension <= COVERED_DIMENSIONS:
        # Letters that the data leave over go to the grid, which halves the error on new data.
        return max(256**2 - 1 - sample.size, WIDE_CODE_REGIONS)
    return min(sample.size, WIDE_CODE_REGIONS)


def _checked_rows(nrows: int | None, dimension: int, nbytes: int) -> int:
    """`nrows` if it fits. The default is PHAST's, but no finer than that of two bytes."""
    if nrows is None:
        nrows = core.most_rows(dimension, 256 ** min(nbytes, 2) - 2)
    nrows = whole_number("nrows", nrows, 1)
    most = core.most_rows(dimension, 256**nbytes - 2)
    if nrows > most:
        wider = f", or raise {option_name('nbytes')}" if nbytes < 3 else ""
        raise OptionError(
            f"{option_name('nrows', nrows)} makes too many regions for {counted(nbytes, 'byte')} "
            f"in {dimension} dimensions. Use at most {most}{wider}."
        )
    regions = math.comb(nrows + dimension - 1, dimension) - math.comb(nrows, dimension)
    require_memory(
        regions * dimension * 50,
        f"a grid of {counted(regions, 'region')}",
        f"Lower {option_name('nrows')}.",
    )
    return nrows
