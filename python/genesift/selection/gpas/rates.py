"""Return rates, and q-values for them that do not favour skewed genes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from genesift._core.gpas import Tally
from genesift._stats.significance import q_values
from genesift.matrix import Floats, Indices
from genesift.preprocess.states import States

MAX_BINS = 10
MIN_GENES_PER_BIN = 50


def return_rates(tallies: Sequence[Tally], held: NDArray[np.uint64]) -> Floats:
    """Runs × genes: returns over the draws that held the gene, and 0 if none did."""
    rates = np.empty((len(tallies), len(held)))
    for row, tally in zip(rates, tallies, strict=True):
        np.divide(tally.returns, np.maximum(held, 1), out=row)
    return rates


def fair_q_values(rates: Floats, states: States, *, is_enumerated: bool) -> Floats:
    """The q-values of the first row of `rates`, whose other rows come from shuffled labels.

    If the rows are all the labellings there are, the real one is part of the null too.
    """
    if len(rates) == 1:
        return np.full(rates.shape[1], np.nan)
    scaled = on_fair_scale(rates, states)
    return q_values(scaled[0], scaled if is_enumerated else scaled[1:])


def on_fair_scale(rates: Floats, states: States) -> Floats:
    """Each rate against those of genes with like entropy: 0 at their median, 1 at their top 1%.

    A gene with a rare state returns more often by chance. The real run helps to set the scale as
    any other run does, which keeps the runs exchangeable.
    """
    bins = _entropy_bins(states)
    centre, spread = np.empty((2, len(bins)))
    for members in (bins == number for number in np.unique(bins)):
        median, high, highest = np.quantile(rates[:, members], [0.5, 0.99, 1])
        centre[members], spread[members] = median, high - median or highest - median or 1.0
    scaled: Floats = rates - centre
    scaled /= spread
    return scaled


def _entropy_bins(states: States) -> Indices:
    """Deciles of state entropy, or fewer bins for few genes. Equal genes share a bin."""
    # Sorted counts give equal genes the same sum, whichever state is the rare one.
    counts = np.sort([np.count_nonzero(states == state, axis=1) for state in range(3)], axis=0)
    unevenness = np.round((counts * np.log(np.maximum(counts, 1))).sum(axis=0), 6)
    _, group, sizes = np.unique(unevenness, return_inverse=True, return_counts=True)
    twice_middle_rank = 2 * np.cumsum(sizes) - sizes
    bins = min(max(len(states) // MIN_GENES_PER_BIN, 1), MAX_BINS)
    return np.asarray(twice_middle_rank * bins // (2 * len(states)))[group]
