"""The kernels against a scan of every contingency table."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genesift import DataError
from genesift._core import pairs as core
from genesift._runtime.compute import Compute
from genesift.pairs import pair_scores
from genesift.pairs.kernels import leading_sets
from oracles.pairs import all_gains, g_squared, gain


def random_genes(genes, sizes, seed, states=3):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes)).astype(np.uint8)
    values = rng.random((genes, len(codes))) ** rng.uniform(0.3, 4, (genes, 1))
    return (states * values).astype(np.uint8), codes


def ranked(states, codes, size, sets=None):
    """Every set, scored one by one without the screen, the best first."""
    sets = np.array(list(combinations(range(len(states)), size))) if sets is None else sets
    gains = core.gains(states, codes, sets.astype(np.uint32))
    order = np.argsort(-gains, kind="stable")
    return sets[order], gains[order]


def assert_leads(found, expected, top):
    np.testing.assert_array_equal(found.genes, expected[0][:top])
    np.testing.assert_array_equal(found.scores, expected[1][:top])


@cache
def case(sizes, size):
    states, codes = random_genes(7, sizes, seed=len(sizes))
    return states, codes, dict(zip(*map(_hashable, all_gains(states, codes, size)), strict=True))


def _hashable(rows):
    return [tuple(row) if row.ndim else row for row in rows]


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("sizes", [(3, 2), (32, 32), (350, 9), (20, 1, 45), (7,) * 12])
def test_every_gain_matches_the_contingency_tables(sizes, size, simd_level):
    states, codes, expected = case(sizes, size)
    [found] = leading_sets(states, codes[None], (size, 1), 1000, Compute(threads=2))
    gains = dict(zip(map(tuple, found.genes), found.scores, strict=True))
    assert gains == pytest.approx(expected, abs=1e-8)
    [alone] = core.gene_scores(states, codes[None], Compute().runner())
    assert alone == pytest.approx([g_squared([row], codes) for row in states], abs=1e-8)


@pytest.mark.parametrize("levels", [2, 3])
@pytest.mark.parametrize(
    "sizes", [(4, 4), (40, 41), (127, 128), (128, 128), (3000, 5), (900, 700, 2), (3,) * 40]
)
def test_the_screen_loses_no_leading_set(sizes, levels, simd_level):
    for size, genes in ((2, 140), (3, 24)):
        states, codes = random_genes(genes, sizes, seed=1, states=levels)
        expected = ranked(states, codes, size)
        for threads in (1, 3):
            [found] = leading_sets(states, codes[None], (size, 1), 25, Compute(threads=threads))
            assert_leads(found, expected, 25)


def test_more_samples_than_sixteen_bits_can_count(simd_level):
    states, codes = random_genes(6, (70_000, 300), seed=1)
    [found] = leading_sets(states, codes[None], (2, 1), 3, Compute())
    assert_leads(found, ranked(states, codes, 2), 3)
    assert found.scores[0] == pytest.approx(gain(states[found.genes[0]], codes), abs=1e-5)


@pytest.mark.parametrize(("size", "genes"), [(2, 135), (3, 20)])
@pytest.mark.parametrize("sizes", [(5, 6), (30, 45), (100, 20, 200)])
def test_labellings_scanned_together_keep_their_own_best(sizes, size, genes):
    states, codes = random_genes(genes, sizes, seed=2)
    labellings = np.random.default_rng(0).permuted(np.tile(codes, (67, 1)), axis=1)
    found = leading_sets(states, labellings, (size, 1), 4, Compute(threads=2))
    for at in (0, 1, 42, 43, 66):
        assert_leads(found[at], ranked(states, labellings[at], size), 4)


@given(st.integers(3, 20), st.lists(st.integers(1, 90), min_size=2, max_size=4), st.integers(0, 99))
def test_the_best_sets_are_found_at_any_shape(count, sizes, seed):
    states, codes = random_genes(count, sizes, seed, states=2 + seed % 2)
    for size in (2, 3):
        [found] = leading_sets(states, codes[None], (size, 1), 2, Compute(threads=1))
        assert_leads(found, ranked(states, codes, size), 2)


def test_grown_pairs_give_each_triple_once():
    states, codes = random_genes(150, (40, 30), seed=5)
    pairs = np.array([[3, 9], [3, 140], [9, 140], [0, 149]], dtype=np.uint32)
    triples = {tuple(sorted({a, b, c})) for a, b in pairs.tolist() for c in range(150)}
    expected = ranked(states, codes, 3, np.array(sorted(t for t in triples if len(t) == 3)))
    for top in (10, 10_000):
        assert_leads(leading_sets(states, codes[None], pairs, top, Compute())[0], expected, top)


def test_a_stride_tries_that_share_of_the_sets():
    states, codes = random_genes(60, (40, 30), seed=5)
    for size, every in ((2, 1770), (3, 34_220)):
        [found] = leading_sets(states, codes[None], (size, 3), 10**6, Compute())
        assert len(found.scores) == pytest.approx(every / 3, rel=0.05)


def test_no_set_falls_below_the_floor():
    states, codes = random_genes(60, (40, 30), seed=5)
    expected, labellings = ranked(states, codes, 2), np.array([codes, codes])
    floors = np.array([expected[1][4:6].mean(), 1000])
    some, none = leading_sets(states, labellings, (2, 1), 9, Compute(), floors)
    assert_leads(some, expected, 5)
    assert none.genes.shape == (0, 2)


@pytest.mark.parametrize("levels", [2, 3])
@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 2, 1), (20, 25)])
def test_ties_go_to_the_earliest_genes(sizes, levels):
    states, codes = random_genes(200, sizes, seed=3, states=levels)
    pairs, gains = expected = ranked(states, codes, 2)
    compute = Compute(threads=3)
    for top in (1, 3, 40, 500):
        assert_leads(leading_sets(states, codes[None], (2, 1), top, compute)[0], expected, top)
    square = np.full((200, 200), -np.inf)
    square[*pairs.T] = square[*pairs.T[::-1]] = gains
    [(best, scores)] = core.best_pairs(states, codes[None], compute.runner())
    np.testing.assert_array_equal(scores, square.max(axis=1))
    np.testing.assert_array_equal(best.sum(axis=1) - np.arange(200), square.argmax(axis=1))


def test_given_pairs_are_scored_in_either_order_and_with_unused_classes():
    states, codes = random_genes(4, (9, 0, 12), seed=4)
    expected = gain(states[[3, 1]], codes)
    assert pair_scores(states, codes, [[3, 1], [1, 3]]) == pytest.approx([expected] * 2)
    assert pair_scores(states, codes, np.empty((0, 2), int)).shape == (0,)


def test_bad_states_and_positions_are_errors():
    states, codes = random_genes(4, (9, 12), seed=4)
    with pytest.raises(DataError, match="no gene 4"):
        pair_scores(states, codes, [[0, 4]])
    with pytest.raises(DataError, match="state"):
        pair_scores(states + 3, codes, [[0, 1]])
    with pytest.raises(DataError, match="one class"):
        pair_scores(states, codes[1:], [[0, 1]])
