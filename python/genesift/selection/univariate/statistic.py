"""A method's scores on one table, under the true labels and under permuted ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from genesift._core import univariate as core
from genesift._runtime import seeds
from genesift._runtime.checks import one_of
from genesift._runtime.threads import Runner, make_runner
from genesift.matrix import Classes, Floats, Matrix
from genesift.selection.univariate.sam import estimate_s0

METHODS = ("s2n", "t", "correlation", "sam")

CEILING = core.CEILING
"""The ratio given to a difference with no spread to divide it by. An F gets its square."""

SCORES_AT_ONCE = 1_000_000
CELLS_AT_ONCE = 400_000_000
MIN_PERMUTATIONS_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class Statistic:
    """A method bound to a table. `names` are the classes that have samples, coded from 0."""

    method: str
    by_gene: Floats
    codes: NDArray[np.uint8]
    names: tuple[object, ...]
    runner: Runner
    s0: float = 0.0

    @classmethod
    def of(cls, method: str, matrix: Matrix, classes: Classes, threads: int | None) -> Statistic:
        """Bind the method, and estimate s0 for SAM."""
        one_of("method", method, METHODS)
        present, codes = np.unique(classes.codes, return_inverse=True)
        names = tuple(classes.names[code] for code in present)
        plain = cls(method, matrix.by_gene(), codes.astype(np.uint8), names, make_runner(threads))
        if method != "sam":
            return plain
        scatter = replace(plain, method="scatter").observed()[0]
        return replace(plain, s0=estimate_s0(plain.observed()[0], scatter))

    @property
    def one_against_rest(self) -> bool:
        """Whether each class has its own row of scores."""
        return self.method == "s2n" and len(self.names) > 2

    def observed(self) -> Floats:
        """Rows × genes, with one row unless `one_against_rest`."""
        return np.asarray(self._under(self.codes[None])[0])

    def permuted(self, permutations: int, seed: int) -> Iterator[Floats]:
        """Permutations × rows × genes, in batches that keep memory small and Ctrl-C quick."""
        genes, samples = self.by_gene.shape
        rows = len(self.names) if self.method == "s2n" else 1
        fitting = min(
            SCORES_AT_ONCE // max(genes * rows, samples), CELLS_AT_ONCE // (genes * samples)
        )
        size = max(fitting, MIN_PERMUTATIONS_AT_ONCE)
        for start in range(0, permutations, size):
            which = range(start, min(start + size, permutations))
            orders = seeds.permutations(seed, "comparator permutations", samples, which)
            yield self._under(self.codes[orders])

    def _under(self, labellings: NDArray[np.uint8]) -> Floats:
        count, samples = labellings.shape
        if self.one_against_rest:
            is_member = labellings[:, None] == np.arange(len(self.names))[:, None]
            labellings = is_member.view(np.uint8).reshape(-1, samples)
        by_gene = core.scores(self.by_gene, labellings, self.method, self.s0, self.runner)
        return np.ascontiguousarray(by_gene.T).reshape(count, -1, len(by_gene))


def scores(method: str, matrix: Matrix, classes: Classes, *, threads: int | None = 1) -> Floats:
    """Each gene's score, without significance.

    With two classes a positive score means higher in the second. With more, "s2n" is the best
    of each class against the rest, "t" is F, and "correlation" is the correlation ratio.
    A ratio with no spread to divide by is ±`CEILING`, and too few values in a class give NaN.

    Args:
        method: "s2n", "t", "correlation" or "sam".
        matrix: The preprocessed table.
        classes: The class of each of its samples.
        threads: The number of threads; None for all that this process may use.
    """
    return np.asarray(np.fmax.reduce(Statistic.of(method, matrix, classes, threads).observed()))
