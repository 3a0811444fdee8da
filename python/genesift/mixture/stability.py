"""How often a sample keeps its class when the mixture is fitted again on part of the data."""

from dataclasses import replace

import numpy as np

from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift._stats.moments import varying
from genesift.matrix import Classes, Floats, Indices
from genesift.mixture.agreement import overlaps
from genesift.mixture.problem import Cells, Problem, Settings, Solution, predict

SHARE_OF_SAMPLES = 0.8
STARTS = 10


def stability(
    values: Floats,
    classes: Classes | None,
    found: Solution,
    refits: int,
    settings: Settings,
    compute: Compute,
) -> Floats:
    """Per test sample, the share of refits that agree with `found`; NaN without any.

    Posteriors are no guide: over many genes they are all near 1, right or wrong. A refit starts
    afresh on half of the genes and four fifths of the test samples, and then labels them all.

    Args:
        values: Samples × genes, the training samples first.
        classes: The training samples' classes, if there are any.
        found: The fit to all of it.
        refits: How many refits to make.
        settings: The settings of `found`.
        compute: Its seed chooses the parts and their starts.
    """
    trained, tested = len(values) - len(found.labels), len(found.labels)
    if not refits or found.components == 1:
        return np.full(tested, 1.0 if refits else np.nan)
    settings = replace(settings, starts=min(settings.starts, STARTS))
    kept, seed = np.zeros(tested), compute.seed
    for refit in range(refits):
        samples = trained + _part(seed, "mixture refit samples", tested, SHARE_OF_SAMPLES, refit)
        genes = _part(seed, "mixture refit genes", values.shape[1], 0.5, refit)
        genes = genes[varying(values[np.r_[:trained, samples]])[genes]]
        if not len(genes):
            continue
        training = (Cells(values, np.arange(trained), genes), classes) if classes else None
        problem = Problem(Cells(values, samples, genes), training, settings, compute)
        other = problem.solve(found.components, f"mixture refit {refit}")
        if other is not None:
            everyone = Cells(values, trained + np.arange(tested), genes)
            labels = predict(everyone, other.parameters, problem.runner).argmax(axis=1)
            kept += _renamed(labels, found, problem.classes) == found.labels
    return kept / refits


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
