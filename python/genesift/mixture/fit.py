"""One mixture, fitted to the numbers as given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from genesift import _options, notes
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift._runtime.progress import Progress
from genesift._stats.moments import varying
from genesift.errors import OptionError, counted, option_name
from genesift.matrix import Classes, Floats, Indices, Labels, Matrix, Table, as_matrix, name_order
from genesift.mixture.frozen import log_posteriors
from genesift.mixture.pairing import shared_genes, training_set
from genesift.mixture.problem import (
    CONSTANT,
    MAX_COMPONENTS,
    Cells,
    Parameters,
    Problem,
    Settings,
    Solution,
    constant_levels,
    nothing_varies,
    on_all_genes,
)
from genesift.result import Result, left_out_table

Start: TypeAlias = tuple[ArrayLike, ArrayLike, ArrayLike]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MixtureFit(Result):
    """A fitted mixture. Components are numbered from 1, the known classes first.

    Attributes:
        weights: One for each component.
        means: Components × genes, with the genes as in `X`.
        sds: Components × genes. A gene that was left out has 1 in every component.
        labels: Each sample's likeliest component.
        posteriors: Samples × components.
        log_likelihood: Of the training and test samples, under the final parameters.
        objective: The log-likelihood plus the log prior, which EM raises.
        aic: Akaike's criterion; lower is better.
        bic: The Bayesian criterion; lower is better.
        iterations: The EM iterations of the best start.
        converged: Whether `tol` stopped them.
        start: The weights, means and SDs from which that start began.
        classes: The names of the known classes, in the order of their components.
        genes: The gene ids.
        used: The positions of the genes that took part.
    """

    weights: Floats
    means: Floats
    sds: Floats
    labels: pd.Series[int]
    posteriors: Floats
    log_likelihood: float
    objective: float
    aic: float
    bic: float
    iterations: int
    converged: bool
    start: Parameters
    classes: tuple[Any, ...]
    genes: pd.Index
    used: Indices

    def predict(self, X: Table) -> pd.Series[int]:
        """Each sample's likeliest component, whatever the other samples are.

        Args:
            X: Samples × genes, on the scale of the fit. Genes match by id; absent ones are skipped.
        """
        matrix = as_matrix(X)
        fitted = Matrix(self.means, pd.RangeIndex(len(self.means)), self.genes, source="the fit")
        ours = theirs = name_order(self.genes)
        if not matrix.genes.equals(self.genes):
            ours, theirs, _ = shared_genes(fitted, matrix)
        used = np.isin(ours, self.used)
        ours, values = ours[used], matrix.values[:, theirs[used]]
        scores = log_posteriors(values, self.weights, self.means[:, ours], self.sds[:, ours])
        return pd.Series(scores.argmax(axis=1) + 1, index=matrix.samples, name="component")

    def tables(self) -> dict[str, pd.DataFrame]:
        """`samples` and `parameters`."""
        samples = {
            "sample": self.labels.index,
            "component": self.labels.to_numpy(),
            "posterior": self.posteriors.max(axis=1),
        }
        model = Parameters(self.weights, self.means[:, self.used], self.sds[:, self.used])
        numbers = pd.RangeIndex(1, len(self.weights) + 1, name="component")
        return {
            "samples": pd.DataFrame(samples),
            "parameters": parameter_table(model, numbers, self.genes[self.used]),
        }

    def finding(self) -> str:
        """The sizes and the log-likelihood."""
        sizes = np.bincount(self.labels - 1, minlength=len(self.weights))
        return (
            f"{counted(len(sizes), 'component')} of {', '.join(map(str, sizes))} samples, with a "
            f"log-likelihood of {self.log_likelihood:.6g} after "
            f"{counted(self.iterations, 'iteration')}."
        )


def parameter_table(model: Parameters, components: pd.Index, genes: pd.Index) -> pd.DataFrame:
    """One row for each gene in each component."""
    columns = {
        "gene": genes.repeat(len(components)),
        components.name: np.tile(components, len(genes)),
        "weight": np.tile(model.weights, len(genes)),
        "mean": model.means.T.ravel(),
        "sd": model.sds.T.ravel(),
    }
    return pd.DataFrame(columns)


def fit_mixture(
    X: Table,
    components: int,
    *,
    train: Table | None = None,
    labels: Labels | None = None,
    start: Start | None = None,
    prior: bool = _options.EM_PRIOR,
    starts: int = _options.EM_STARTS,
    init: _options.Init = _options.INIT,
    max_iter: int = _options.EM_MAX_ITER,
    tol: float = _options.EM_TOL,
    seed: int = _options.SEED,
    threads: int | None = None,
    progress: Progress = None,
) -> MixtureFit:
    """Fit a mixture of diagonal normals by EM, with no transform and no choice of genes.

    Args:
        X: The test samples × genes. Missing cells are skipped and constant genes left out.
        components: The number of components, known classes included.
        train: Training samples × genes, on the scale of `X`. Genes match by id.
        labels: The training samples' classes. In sorted order, they are the first components.
        start: Weights, means and SDs (components × genes, with the genes as in `X`) to start
            from. Without it, known classes start from their training samples and new ones at
            random.
        prior: Whether to shrink the variances and weights. False is plain maximum likelihood,
            under which a small component may collapse.
        starts: The number of random starts.
        init: How a random start divides the samples: "hartigan", "kmeans++" or "random".
        max_iter: The most EM iterations; 0 only scores the start.
        tol: Stop when the objective changes by less than this for each sample; 0 never does.
        seed: The seed of the random starts.
        threads: The number of threads; by default all that this job may use.
        progress: True to show progress, or a function of the steps done and the steps in all.

    Examples:
        >>> from genesift.mixture import fit_mixture
        >>> fit = fit_mixture([[0.1], [0.3], [0.2], [5.0], [5.2]], 2)
        >>> fit.labels.tolist()
        [1, 1, 1, 2, 2]
    """
    with notes.collect() as messages:
        settings = Settings.checked(prior, starts, init, max_iter, tol)
        compute, test = Compute(seed, threads, progress), as_matrix(X)
        known = training_set(train, labels)
        names = known[1].names if known else ()
        components = whole_number("components", components, max(len(names), 1), MAX_COMPONENTS)
        cells, training, constants, left_out = _cells(test, known)
        _require_room(len(cells.samples), len(cells.genes), components)
        problem = Problem(cells, training, settings, compute)
        if start is not None:
            found = problem.solve_from(_checked_start(start, components, len(test.genes), cells))
        elif (best := problem.solve(components)) is not None:
            found = best
        else:
            raise problem.too_many(components)
        del problem  # its copy of the samples, before the posteriors are copied
        warn_of_trouble(found, settings)
    weights, means, sds = on_all_genes(found.parameters, cells.genes, constants)
    as_given = np.argsort(cells.samples)
    return MixtureFit(
        weights=weights,
        means=means,
        sds=sds,
        labels=pd.Series(found.labels[as_given] + 1, index=test.samples, name="component"),
        posteriors=found.posteriors[as_given],
        log_likelihood=found.log_likelihood,
        objective=found.objective,
        aic=found.aic,
        bic=found.bic,
        iterations=found.iterations,
        converged=found.converged,
        start=on_all_genes(found.start, cells.genes, constants),
        classes=names,
        genes=test.genes,
        used=np.sort(cells.genes),
        parameters={"components": components, **vars(settings), "seed": compute.seed},
        notes=tuple(messages),
        left_out=left_out_table(left_out),
    )


def _require_room(samples: int, genes: int, components: int) -> None:
    require_memory(
        8 * (samples * (2 * genes + 8 + 2 * components) + 16 * components * genes),
        f"A mixture of {counted(components, 'component')} on {samples:,} × {genes:,} values",
        "Use fewer genes or components.",
    )


def _cells(
    test: Matrix, known: tuple[Matrix, Classes] | None
) -> tuple[Cells, tuple[Cells, Classes] | None, Floats, dict[object, str]]:
    """The varying genes of each table in name order, each test gene's constant, and the rest."""
    training = None
    if known:
        train, classes = known
        in_train, genes, left_out = shared_genes(train, test)
        aligned = np.full((len(train.samples), len(test.genes)), np.nan)
        aligned[:, genes] = train.values[:, in_train]
        tables = [test.values, aligned]
    else:
        genes, left_out = name_order(test.genes), {}
        tables = [test.values]
    ends = np.array([end.reduce(values) for values in tables for end in (np.fmin, np.fmax)])
    varies, constants = varying(ends), constant_levels(ends)
    if not varies[genes].any():
        raise nothing_varies(test.source)
    if len(constant := genes[~varies[genes]]):
        notes.note(f"Left out {counted(len(constant), 'constant gene')}.")
        left_out.update(dict.fromkeys(test.genes[constant].tolist(), CONSTANT))
    genes = genes[varies[genes]]
    if known:
        training = Cells(aligned, np.arange(len(aligned)), genes), classes
    return Cells(test.values, name_order(test.samples), genes), training, constants, left_out


def _checked_start(start: Start, components: int, genes: int, cells: Cells) -> Parameters:
    try:
        weights, means, sds = (np.asarray(part, dtype=np.float64) for part in start)
    except (TypeError, ValueError):
        raise OptionError("start must be three arrays of numbers: weights, means, sds.") from None
    if (weights.shape, means.shape, sds.shape) != ((components,), *[(components, genes)] * 2):
        raise OptionError(
            f"start needs {counted(components, 'weight')}, and means and sds of shape "
            f"{(components, genes)}, not {weights.shape}, {means.shape} and {sds.shape}."
        )
    means, sds = means.take(cells.genes, axis=1), sds.take(cells.genes, axis=1)
    if not (weights.min() >= 0 and 0 < weights.max() < 1e150):
        raise OptionError("The weights of start must be finite, not negative, and not all 0.")
    if not (np.isfinite(means).all() and sds.min() > 1e-150 and sds.max() < 1e150):
        raise OptionError("The means of start must be finite, and its sds positive and finite.")
    return Parameters(weights / weights.sum(), means, sds)


def warn_of_trouble(found: Solution, settings: Settings) -> None:
    """Warn if a fit lost a component or was cut short."""
    if found.emptied:
        notes.warn("A component lost all its samples. Use another start or fewer components.")
    if not found.converged and settings.tol and settings.max_iter:
        notes.warn(
            f"EM had not converged after {counted(found.iterations, 'iteration')}; "
            f"raise {option_name('max_iter')}."
        )
