"""The kernels against a scan of every contingency table."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genesift import DataError
from genesift._core import pairs as core
from genesift._runtime.threads import make_runner
from genesift.pairs import pair_scores
from genesift.pairs.scan import Genes
from oracles.pairs import all_scores, gain


def random_genes(genes, sizes, seed, offset=2.0):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes)).astype(np.uint8)
    skew = rng.uniform(0.3, 4, (genes, 1))
    values = rng.random((genes, len(codes))) ** skew
    return Genes((3 * values).astype(np.uint8), (2 * values).astype(np.uint8), offset), codes


def exact_scores(genes, codes):
    pairs = np.array(list(combinations(range(len(genes.states)), 2)))
    on_states = np.round(pair_scores(genes.states, codes, pairs) - genes.offset, 9)
    return pairs, np.maximum(on_states, pair_scores(genes.halves, codes, pairs))


@cache
def case(sizes):
    genes, codes = random_genes(19, sizes, seed=len(sizes))
    return genes, codes, all_scores(*genes, codes)


@pytest.mark.parametrize("sizes", [(3, 2), (32, 32), (150, 9), (20, 1, 45), (7,) * 12])
def test_every_score_matches_the_contingency_tables(sizes, simd_level):
    genes, codes, expected = case(sizes)
    pairs, scores = core.leading_pairs(genes, codes, 1000, make_runner(2))
    assert sorted(map(tuple, pairs)) == list(combinations(range(19), 2))
    np.testing.assert_allclose(scores, expected[*pairs.T], atol=1e-8)
    best, partners = core.best_partners(genes, codes[None], make_runner(2))
    np.testing.assert_allclose(best[0], expected.max(axis=1), atol=1e-8)
    np.testing.assert_allclose(best[0], expected[range(19), partners[0]], atol=1e-8)


@pytest.mark.parametrize("sizes", [(4, 4), (40, 41), (3000, 5), (900, 700, 2), (3,) * 40])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_screen_loses_no_leading_pair(sizes, threads, simd_level):
    genes, codes = random_genes(70, sizes, seed=1)
    pairs, scores = exact_scores(genes, codes)
    best = np.argsort(-scores, kind="stable")[:25]
    found, found_scores = core.leading_pairs(genes, codes, 25, make_runner(threads))
    np.testing.assert_array_equal(found, pairs[best])
    np.testing.assert_array_equal(found_scores, scores[best])


@pytest.mark.parametrize("sizes", [(30, 45), (10, 20, 30)])
def test_labellings_scanned_together_keep_their_own_best(sizes, simd_level):
    genes, codes = random_genes(40, sizes, seed=2)
    labellings = np.random.default_rng(0).permuted(np.tile(codes, (37, 1)), axis=1)
    expected = [exact_scores(genes, row)[1].max() for row in labellings]
    assert core.best_scores(genes, labellings, make_runner(2)).tolist() == expected
    best, _ = core.best_partners(genes, labellings, make_runner(2))
    assert best.max(axis=1).tolist() == expected


@given(st.integers(2, 40), st.lists(st.integers(1, 40), min_size=2, max_size=4), st.integers(0, 99))
def test_the_best_score_is_found_at_any_shape(count, sizes, seed):
    genes, codes = random_genes(count, sizes, seed)
    found = core.best_scores(genes, codes[None], make_runner(1))
    assert found[0] == exact_scores(genes, codes)[1].max()


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 2, 1)])
@pytest.mark.parametrize("offset", [-3.0, 0.0, 3.0])
def test_ties_between_copies_go_to_the_earliest_genes(sizes, offset):
    genes, codes = random_genes(200, sizes, seed=3, offset=offset)
    pairs, scores = exact_scores(genes, codes)
    for top in (1, 3, 40, 500):
        found, _ = core.leading_pairs(genes, codes, top, make_runner(3))
        np.testing.assert_array_equal(found, pairs[np.argsort(-scores, kind="stable")[:top]])
    square = np.full((200, 200), -np.inf)
    square[*pairs.T] = square[*pairs.T[::-1]] = scores
    best, partners = core.best_partners(genes, codes[None], make_runner(3))
    np.testing.assert_array_equal(best[0], square.max(axis=1))
    np.testing.assert_array_equal(partners[0], square.argmax(axis=1))


def test_given_pairs_are_scored_in_either_order_and_with_unused_classes():
    genes, codes = random_genes(4, (9, 0, 12), seed=4)
    expected = gain(genes.states[3], genes.states[1], codes)
    assert pair_scores(genes.states, codes, [[3, 1], [1, 3]]) == pytest.approx([expected] * 2)
    assert pair_scores(genes.states, codes, np.empty((0, 2), int)).shape == (0,)


def test_bad_states_and_positions_are_errors():
    genes, codes = random_genes(4, (9, 12), seed=4)
    with pytest.raises(DataError, match="no gene 4"):
        pair_scores(genes.states, codes, [[0, 4]])
    with pytest.raises(DataError, match="state"):
        pair_scores(genes.states + 3, codes, [[0, 1]])
    with pytest.raises(DataError, match="one class"):
        pair_scores(genes.states, codes[1:], [[0, 1]])
