"""What a three-state gain loses so that chance favours it no more than a median-split gain.

Nine cells fit noise better than four. The gap is about 6 for two even classes and 80 samples, but
0 for 12 samples, 17 for four classes and over 20 when one class is rare, so it is measured.
"""

import numpy as np

from genesift._core import pairs as core
from genesift._runtime import seeds
from genesift._runtime.threads import Runner
from genesift.matrix import Indices
from genesift.preprocess.states import States

USUAL_OFFSET = 6.0
NEAR_USUAL = 3.0
SHUFFLES = 34
MIN_GENES = 320
GENE_SHARE = 1 / 16
"""With `SHUFFLES`, this keeps the cost on a large table to about a quarter of one scan."""


def balancing_offset(states: States, halves: States, sizes: Indices, runner: Runner) -> float:
    """`null_gap` as a whole number. Two-class tables near the usual offset share it."""
    measured = float(max(round(null_gap(states, halves, sizes, runner)), 0))
    is_usual = np.count_nonzero(sizes) == 2 and abs(measured - USUAL_OFFSET) <= NEAR_USUAL
    return USUAL_OFFSET if is_usual else measured


def null_gap(states: States, halves: States, sizes: Indices, runner: Runner) -> float:
    """The mean lead of the best three-state gain over the best median-split gain, by chance.

    It sees the class sizes but not who is in which class, so permutation p-values stay exact.
    Its seed is fixed, so scores do not depend on the user's.
    """
    count = max(MIN_GENES, int(len(states) * GENE_SHARE))
    genes = seeds.permutations(0, "pair offset genes", len(states), range(1))[0, :count]
    codes = np.repeat(np.arange(len(sizes)), np.sort(sizes)).astype(np.uint8)
    labellings = codes[seeds.permutations(0, "pair offset labels", len(codes), range(SHUFFLES))]
    # A scheme whose genes have one state gains nothing, which leaves the other on its own.
    flat = np.zeros_like(states[genes])
    on_states = core.best_scores((states[genes], flat, 0.0), labellings, runner)
    on_halves = core.best_scores((flat, halves[genes], 0.0), labellings, runner)
    return float(np.mean(on_states - on_halves))
