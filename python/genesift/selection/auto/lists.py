"""The lists of genes that come from states: of each gene alone, of pairs and of triples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from genesift._core import pairs as core
from genesift._runtime.compute import Compute
from genesift._stats.permutations import Labellings, Permutations
from genesift._stats.significance import count_reaching
from genesift.matrix import Design, Floats, Indices
from genesift.pairs.discretised import Scheme
from genesift.pairs.kernels import Sets, shuffled
from genesift.pairs.search import Search
from genesift.preprocess.states import States
from genesift.selection.auto.null import expected_genes

SCORES_PER_TASK = 2**20


@dataclass(frozen=True, eq=False)
class SetList:
    """The leading sets of one size on one scheme, the best first.

    Attributes:
        scheme: The states.
        sets: The sets and their scores.
        expected: For each set, the genes that reach its score by chance.
    """

    scheme: Scheme
    sets: Sets
    expected: Floats

    @property
    def size(self) -> int:
        """The genes in each set."""
        return int(self.sets.genes.shape[1])

    def genes(self) -> tuple[NDArray[np.uint32], Indices, Floats]:
        """The genes in the list, the best set of each, and their q-values."""
        genes, best = _best_set_of_each_gene(self.sets)
        scores = self.sets.scores[best]
        false_share = self.expected[best] / count_reaching(scores, scores)
        return genes, best, np.minimum.accumulate(false_share[::-1])[::-1]


def states_list(scheme: Scheme, design: Design, shuffles: int, compute: Compute) -> SetList:
    """Each gene alone, by the G² of the classes against its states."""
    [scores] = _gene_scores(scheme.states, design.classes.codes[None], compute.silent())
    order = np.argsort(-scores, kind="stable")
    sets = Sets(order.astype(np.uint32)[:, None], scores[order])
    permutations = Permutations(design, compute.seed, "state permutations", total=shuffles)
    size = SCORES_PER_TASK // len(scores) + 1
    nulls = permutations.map(_gene_scores, scheme.states, compute, count=shuffles, size=size)
    return SetList(scheme, sets, expected_genes(sets.scores, nulls, 1, shuffles))


def set_lists(
    scheme: Scheme, sizes: tuple[int, ...], design: Design, shuffles: int, compute: Compute
) -> Iterator[SetList]:
    """The leading sets of each of the `sizes`, by their gains."""
    search, labelling = Search(scheme.states, sizes), design.classes.codes[None]
    sample = replace(search, is_sampled=True)
    for_real, for_shuffles = compute.split(search_seconds(scheme, sizes, design, shuffles))
    [real] = search.run(labelling, for_real)
    permutations = Permutations(design, compute.seed, "set permutations", total=shuffles)
    by_chance = zip(
        *shuffled(Search.run, sample, permutations, shuffles, for_shuffles), strict=True
    )
    for size, sets, null_sets in zip(sizes, real, by_chance, strict=True):
        nulls = (null.scores[_best_set_of_each_gene(null)[1]] for null in null_sets)
        expected = expected_genes(sets.scores, nulls, size, shuffles)
        yield SetList(scheme, sets, expected * sample.stride(size))


def search_seconds(
    scheme: Scheme, sizes: tuple[int, ...], design: Design, shuffles: int
) -> tuple[float, float]:
    """Rough times of `set_lists` on one thread: for the real labels, and for the shuffles."""
    real, sample = (
        sum(Search(scheme.states, sizes, is_sampled).seconds(design.classes.codes[None]))
        for is_sampled in (False, True)
    )
    return real, shuffles * sample


def _best_set_of_each_gene(sets: Sets) -> tuple[NDArray[np.uint32], Indices]:
    """The genes in the order of their first sets, and the places of those."""
    first = np.sort(np.unique(sets.genes, return_index=True)[1])
    return sets.genes.ravel()[first], first // sets.genes.shape[1]


def _gene_scores(states: States, labellings: Labellings, compute: Compute) -> Floats:
    """Unlike the kernel itself, this pickles."""
    return core.gene_scores(states, labellings, compute.runner())
