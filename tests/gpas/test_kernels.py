from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genesift import _core
from genesift._core import gpas as core
from genesift._runtime import seeds
from genesift.errors import LimitError
from genesift.selection.gpas.study import Plan
from oracles import gpas as oracle
from support import ROOT

# Each kernel's depth is the number of deletions that it makes before the dense table.
KERNELS = [("auto", 0), ("pair-bits", 0)] + [
    (name, depth) for name in ("neighbours", "near-pairs") for depth in (3, 5, 15)
]


def random_study(seed, genes, samples, classes, skew=1.0):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([skew] * 3, size=genes)
    states = np.array([rng.choice(3, samples, p=p) for p in shares], dtype=np.uint8)
    labels = rng.choice(classes, samples, p=rng.dirichlet([3] * classes)).astype(np.uint8)
    labels[:classes] = range(classes)
    return rng, states, labels


def eliminate(states, labellings, draws, kernel, ordered=False, level=None):
    """The returned sets and their scores, for one labelling after another."""
    runner, draws = _core.Runner(1, None, level), np.array(draws, np.uint32)
    scores, sets = core.eliminate(states, np.atleast_2d(labellings), ordered, draws, kernel, runner)
    return [row[row >= 0].tolist() for row in sets], scores.tolist()


def assert_equal_to_oracle(states, labels, draws, kernels=KERNELS, ordered=False):
    score = oracle.ordered_set_score if ordered else oracle.set_score
    expected = [oracle.survivors(states, labels, draw, score) for draw in draws]
    scores = [float(score(states, labels, genes)) for genes in expected]
    for level in _core.simd_levels():
        for kernel in kernels:
            sets, got = eliminate(states, labels, draws, kernel, ordered, level)
            assert sets == expected, (level, kernel)
            np.testing.assert_allclose(got, scores, rtol=1e-12)


def test_the_worked_example_returns_the_third_gene():
    states = np.array([[0, 0, 1, 1], [0, 1, 1, 2], [0, 0, 2, 2]], np.uint8)
    labels = np.array([0, 0, 1, 1], np.uint8)
    assert [oracle.gpas(states, labels, [0, 1, 2], gene) * 48 for gene in range(3)] == [0, 32, 0]
    assert oracle.survivors(states, labels, [0, 1, 2]) == [2]
    assert_equal_to_oracle(states, labels, list(permutations(range(3))))


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 1, 1], [0, 1, 1, 2, 2, 2]])
def test_set_scores_have_mean_zero_over_all_labellings(labels):
    gene = np.array([[0, 0, 0, 1, 1, 2]], np.uint8)
    orders = [np.array(order, np.uint8) for order in set(permutations(labels))]
    for score in (oracle.set_score, oracle.ordered_set_score):
        assert sum(score(gene, order, [0]) for order in orders) == 0


@given(
    seed=st.integers(0, 2**32),
    samples=st.integers(7, 140),
    classes=st.integers(2, 7),
    size=st.integers(1, 11),
    ordered=st.booleans(),
    skew=st.sampled_from([0.2, 1.0, 10.0]),
)
def test_every_kernel_at_every_level_equals_the_oracle(seed, samples, classes, size, ordered, skew):
    rng, states, labels = random_study(seed, 14, samples, classes, skew)
    assert_equal_to_oracle(states, labels, [rng.permutation(14)[:size]], ordered=ordered)


@pytest.mark.parametrize(("classes", "ordered"), [(2, False), (5, False), (5, True), (9, False)])
@pytest.mark.parametrize("runs", [21, 75])
def test_labellings_made_together_return_what_each_does_alone(classes, ordered, runs):
    rng, states, labels = random_study(6, 30, 90, classes)
    labellings = np.array([rng.permutation(labels) for _ in range(runs)])
    draws = [rng.permutation(30)[:10] for _ in range(12)]
    alone = eliminate(states, labellings, draws, ("pair-bits", 0), ordered)
    for level in _core.simd_levels():
        assert eliminate(states, labellings, draws, ("near-pairs", 5), ordered, level) == alone


def test_the_largest_draw_equals_the_oracle():
    rng, states, labels = random_study(1, 20, 30, 2, skew=0.3)
    assert_equal_to_oracle(
        states,
        labels,
        [rng.permutation(20)[: core.MAX_GENES]],
        [("auto", 0), ("pair-bits", 0), ("neighbours", 9), ("near-pairs", 9)],
    )


def test_a_set_that_stops_while_its_table_is_sparse_keeps_its_score():
    bits = (np.arange(128) >> np.arange(7)[:, None] & 1).astype(np.uint8)
    parity = (bits.sum(axis=0) % 2).astype(np.uint8)
    assert oracle.survivors(bits, parity, range(7)) == list(range(7))
    assert_equal_to_oracle(bits, parity, [range(7)])


@pytest.mark.parametrize(
    ("samples", "classes", "ordered", "kernels"),
    [
        (2500, 2, False, [("pair-bits", 0), ("near-pairs", 2), ("neighbours", 1)]),
        (1300, 5, True, [("pair-bits", 0), ("near-pairs", 2), ("neighbours", 1)]),
        (65_535, 3, False, [("auto", 0), ("neighbours", 1)]),
        (16_383, 5, True, [("auto", 0), ("neighbours", 1)]),
    ],
)
def test_crowded_cells_and_large_sums_do_not_overflow(samples, classes, ordered, kernels):
    rng, states, _ = random_study(2, 3, samples, classes)
    labels = (np.arange(samples) % classes).astype(np.uint8)
    states[rng.random(states.shape) < 0.97] = 0
    states[0] = labels == 1
    assert_equal_to_oracle(states, labels, [rng.permutation(3)], kernels, ordered)


def test_too_many_samples_are_refused():
    _, states, labels = random_study(2, 1, 16_384, 5)
    with pytest.raises(LimitError, match="at most 16383 samples"):
        eliminate(states, labels, [[0]], ("auto", 0), ordered=True)


@pytest.mark.parametrize("samples", [38, 200, 1000])
def test_counts_equal_the_count_table_baseline(samples, monkeypatch):
    pytest.importorskip("numba")
    monkeypatch.syspath_prepend(ROOT / "benchmarks" / "baselines")
    from gpas_count_table import count_returns

    rng, states, labels = random_study(3, 100, samples, 2)
    draws = np.array([rng.permutation(100)[:10] for _ in range(300)], np.uint32)
    expected = count_returns(states, labels == 1, draws.astype(np.int64))
    for kernel in [("pair-bits", 0), ("neighbours", 4), ("near-pairs", 4)]:
        sets, _ = eliminate(states, labels, draws, kernel)
        returned = [gene for genes in sets for gene in genes]
        assert np.bincount(returned, minlength=100).tolist() == expected.tolist()


def count(states, labels, start, stop, shard=(0, 1), threads=1):
    plan = Plan(seeds.key(0, "gpas draws"), 10, start, stop, shard)
    return core.count_returns(states, labels[None], False, True, plan, _core.Runner(threads))[0]


def test_any_split_of_the_draws_gives_the_same_tally():
    _, states, labels = random_study(4, 60, 30, 3)
    whole = count(states, labels, 0, 6000)
    for parts in (
        count(states, labels, 0, 6000, threads=5),
        count(states, labels, 1234, 6000).plus(count(states, labels, 0, 1234)),
        count(states, labels, 0, 3000, (1, 2)).plus(count(states, labels, 0, 3000, (0, 2))),
        core.Tally(*whole.__getnewargs__()),
    ):
        np.testing.assert_equal(parts.__getnewargs__(), whole.__getnewargs__())


def test_identical_genes_return_equally_often():
    _, states, labels = random_study(5, 1, 40, 2)
    states[0] = labels
    tally = count(np.repeat(states, 30, axis=0), labels, 0, 30_000)
    assert tally.returns.sum() == 30_000
    assert np.abs(tally.returns.astype(int) - 1000).max() < 130
    assert np.abs(tally.held.astype(int) - 10_000).max() < 350
