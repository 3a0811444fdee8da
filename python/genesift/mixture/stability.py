"""How often a sample keeps its class when the mixture is fitted again on part of the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift._stats.moments import varying
from genesift.matrix import Classes, Floats, Indices
from genesift.mixture.agreement import overlaps
from genesift.mixture.problem import Cells, Problem, Settings, Solution, predict

SHARE_OF_SAMPLES = 0.8
STARTS = 10
MAX_OTHER_REFITS = 20


def refit_labels(
    values: Floats,
    classes: Classes | None,
    fits: Sequence[Solution],
    refits: int,
    settings: Settings,
    compute: Compute,
) -> list[NDArray[np.int16]]:
    """For each fit, refits × test samples: the labels, under its names; −1 if a refit failed.

    Posteriors are no guide: over many genes they are all near 1, right or wrong. A refit starts
    afresh on half of the genes and four fifths of the test samples, and then labels them all.

    Args:
        values: Samples × genes, the training samples first.
        classes: The training samples' classes, if there are any.
        fits: The fits to all of it, the chosen one first.
        refits: How many refits to make of that one. The others get `MAX_OTHER_REFITS` at most.
        settings: The settings of the fits.
        compute: Its seed chooses the parts and their starts.
    """
    trained, tested, seed = len(values) - len(fits[0].labels), len(fits[0].labels), compute.seed
    if fits[0].components == 1:
        return [np.zeros((refits, tested), dtype=np.int16)]
    counts = [refits] + [min(refits, MAX_OTHER_REFITS)] * (len(fits) - 1)
    labels = [np.full((count, tested), -1, dtype=np.int16) for count in counts]
    settings = replace(settings, starts=min(settings.starts, STARTS))
    for refit in range(refits):
        samples = trained + _part(seed, "mixture refit samples", tested, SHARE_OF_SAMPLES, refit)
        genes = _part(seed, "mixture refit genes", values.shape[1], 0.5, refit)
        genes = genes[varying(values[np.r_[:trained, samples]])[genes]]
        if not len(genes):
            continue
        training = (Cells(values, np.arange(trained), genes), classes) if classes else None
        problem = Problem(Cells(values, samples, genes), training, settings, compute)
        everyone = Cells(values, trained + np.arange(tested), genes)
        for fit, found in zip(fits, labels, strict=True):
            if refit < len(found) and (
                other := problem.solve(fit.components, f"mixture refit {refit}")
            ):
                called = predict(everyone, other.parameters, problem.runner).argmax(axis=1)
                found[refit] = _renamed(called, fit, problem.classes)
    return labels


def stability(fit: Solution, refitted: NDArray[np.int16]) -> Floats:
    """Per test sample, the share of refits that agree with `fit`; NaN without any."""
    if not len(refitted):
        return np.full(len(fit.labels), np.nan)
    return np.asarray((refitted == fit.labels).mean(axis=0))


def _part(seed: int, purpose: str, size: int, share: float, refit: int) -> Indices:
    order = seeds.permutations(seed, purpose, size, range(refit, refit + 1))[0]
    return np.sort(order[: int(np.ceil(share * size))]).astype(np.intp)


def _renamed(labels: Indices, found: Solution, known: int) -> Indices:
    """`labels`, with new classes paired to those of `found`, the greatest overlap first."""
    table = overlaps(labels, found.labels, found.components)[known:, known:]
    names = np.arange(found.components)
    for _ in range(len(table)):
        ours, theirs = divmod(int(table.argmax()), len(table))
        names[known + ours] = known + theirs
        table[ours, :] = table[:, theirs] = -1
    return names[labels]
