"""The samples of a fit, and the ways of running EM on them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift._core import mixture as core
from genesift._options import Init
from genesift._runtime import seeds
from genesift._runtime.checks import one_of, real_number, switch, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.threads import Runner
from genesift.errors import DataError, counted, option_name
from genesift.matrix import Classes, Floats, Indices

MAX_COMPONENTS = 1000
CONSTANT = "the same in every sample"


class Parameters(NamedTuple):
    """The weights, and the means and SDs as components × genes."""

    weights: Floats
    means: Floats
    sds: Floats

    def take(self, components: Indices) -> Parameters:
        """These components, in this order."""
        return Parameters(*(part[components] for part in self))


class Cells(NamedTuple):
    """Some samples and genes of a samples × genes array, in a chosen order and not yet copied."""

    values: Floats
    samples: Indices
    genes: Indices

    @classmethod
    def all_of(cls, values: Floats) -> Cells:
        """The whole array."""
        return cls(values, np.arange(values.shape[0]), np.arange(values.shape[1]))

    def for_kernel(self) -> tuple[Floats, NDArray[np.uintp], NDArray[np.uintp]]:
        """As the kernels take them, in C or Fortran order."""
        flags = self.values.flags
        values = self.values if flags.forc and flags.aligned else self.values.copy()
        return values, self.samples.astype(np.uintp), self.genes.astype(np.uintp)


@dataclass(frozen=True)
class Settings:
    """How EM starts and stops; see `fit_mixture`."""

    prior: bool
    starts: int
    init: Init
    max_iter: int
    tol: float

    @classmethod
    def checked(cls, prior: bool, starts: int, init: Init, max_iter: int, tol: float) -> Settings:
        """The settings that a user gave."""
        return cls(
            switch("prior", prior),
            whole_number("starts", starts, 1, 10**7),
            one_of("init", init, Init),
            whole_number("max_iter", max_iter, 0, 10**9),
            real_number("tol", tol, 0),
        )


@dataclass(frozen=True)
class Solution:
    """One fitted mixture, on the samples and genes of its `Problem`."""

    start: Parameters
    parameters: Parameters
    posteriors: Floats
    labels: Indices
    """Each test sample's likeliest component, from 0."""
    log_likelihood: float
    objective: float
    iterations: int
    converged: bool
    emptied: bool
    samples: int
    """Training and test together."""

    @property
    def components(self) -> int:
        return len(self.parameters.weights)

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.labels, minlength=self.components)

    @property
    def free_parameters(self) -> int:
        return 2 * self.parameters.means.size + self.components - 1

    @property
    def aic(self) -> float:
        return -2 * self.log_likelihood + 2 * self.free_parameters

    @property
    def bic(self) -> float:
        return -2 * self.log_likelihood + self.free_parameters * math.log(self.samples)


class Problem:
    """Test samples, and perhaps training samples, ready for any number of fits.

    Every gene must vary among them.
    """

    def __init__(
        self,
        test: Cells,
        training: tuple[Cells, Classes] | None,
        settings: Settings,
        compute: Compute,
    ) -> None:
        self.test, self.settings, self.seed = test, settings, compute.seed
        self.runner = compute.runner()
        self.classes, self.samples, known = 0, len(test.samples), None
        if training:
            train, classes = training
            self.classes, self.samples = len(classes.names), self.samples + len(train.samples)
            known = (train.for_kernel(), classes.codes.tolist(), self.classes)
        self._core = core.Problem(
            test.for_kernel(), known, settings.prior, settings.max_iter, settings.tol, self.runner
        )

    def solve_from(self, start: Parameters) -> Solution:
        """EM from `start`, whose order the components keep."""
        return self._solution(self._core.fit_from(start, self.runner))

    def solve(self, components: int, purpose: str = "mixture starts") -> Solution | None:
        """The best fit, with the new components by falling size; None if they cannot be filled."""
        if components == self.classes:
            return self._solution(self._core.fit_from_training(self.runner))
        starts = self.settings.starts if components > 1 else 1
        fit = self._core.fit_from_random_starts(
            components, self.settings.init, starts, seeds.key(self.seed, purpose), self.runner
        )
        return None if fit is None else _largest_first(self._solution(fit), self.classes)

    def too_many(self, components: int) -> DataError:
        """The error for a number of components that `solve` cannot fill."""
        known = f" beside the {self.classes} known" if self.classes else ""
        return DataError(
            f"{counted(len(self.test.samples), 'sample')} cannot fill "
            f"{counted(components - self.classes, 'component')}{known}: they are too few or too "
            f"alike. Lower {option_name('components')}."
        )

    def _solution(self, fit: core.Fit) -> Solution:
        parameters = Parameters(*fit.parameters)
        scores = predict(self.test, parameters, self.runner)
        labels = scores.argmax(axis=1)
        return Solution(
            Parameters(*fit.start),
            parameters,
            np.exp(scores, out=scores),
            labels,
            fit.log_likelihood,
            fit.objective,
            fit.iterations,
            fit.converged,
            fit.emptied,
            self.samples,
        )


def _largest_first(found: Solution, known: int) -> Solution:
    new = np.lexsort((-found.parameters.weights[known:], -found.sizes[known:]))
    order = np.concatenate([np.arange(known), known + new])
    return replace(
        found,
        start=found.start.take(order),
        parameters=found.parameters.take(order),
        posteriors=found.posteriors[:, order],
        labels=np.argsort(order)[found.labels],
    )


def predict(cells: Cells, parameters: Parameters, runner: Runner) -> Floats:
    """The log posteriors, samples × components."""
    return core.predict(cells.for_kernel(), parameters, runner)


def constant_levels(values: Floats) -> Floats:
    """The value of each gene that is constant in samples × genes; 0 for one with no values."""
    return np.asarray(np.nan_to_num(np.fmax.reduce(values)))


def on_all_genes(parameters: Parameters, genes: Indices, constants: Floats) -> Parameters:
    """Widen the parameters of `genes` with the constant ones, which favour no component."""
    means = np.tile(constants, (len(parameters.weights), 1))
    sds = np.ones_like(means)
    means[:, genes], sds[:, genes] = parameters.means, parameters.sds
    return Parameters(parameters.weights, means, sds)


def nothing_varies(source: str) -> DataError:
    """The error for a table of constant genes."""
    return DataError(
        f"No gene varies between the samples of {source}, so there is nothing to fit. "
        "A mixture needs two or more samples that differ."
    )
