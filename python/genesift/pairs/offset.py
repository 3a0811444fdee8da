"""What a three-state gain loses so that chance favours it no more than a median-split gain.

Nine cells fit noise better than four, but no formula says how much. For two classes of 40 the gap
is 10 on normal genes, 2 on heavy-tailed ones and 0 on sparse counts, so it is measured.
"""

import numpy as np

from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift.matrix import Indices
from genesift.pairs.kernels import leading_sets
from genesift.preprocess.states import States

SHUFFLES = 32
MIN_GENES = 320
GENE_SHARE = 1 / 16
"""With `SHUFFLES`, this keeps the cost on a large table to an eighth of one scan."""


def balancing_offset(states: States, halves: States, sizes: Indices, compute: Compute) -> float:
    """The mean lead of the best three-state gain over the best median-split gain, by chance.

    It sees the class sizes but not who is in which class, so permutation p-values stay exact.
    Its seed is fixed, so scores do not depend on the user's. It is a whole number, from 0.
    """
    count = max(MIN_GENES, int(len(states) * GENE_SHARE))
    genes = seeds.permutations(0, "pair offset genes", len(states), range(1))[0, :count]
    codes = np.repeat(np.arange(len(sizes)), np.sort(sizes)).astype(np.uint8)
    labellings = codes[seeds.permutations(0, "pair offset labels", len(codes), range(SHUFFLES))]
    on_states, on_halves = (
        np.mean([best.scores for best in leading_sets(cut[genes], labellings, (2, 1), 1, compute)])
        for cut in (states, halves)
    )
    return float(max(round(on_states - on_halves), 0))
