"""Scores against SciPy, and the behaviour of the q-values."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genesift as gs
from genesift._options import Method
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift.matrix import Classes, labelled
from genesift.selection import SELECTORS
from support import LABELLED_GOLUB, noise

every_method = pytest.mark.parametrize("method", ["s2n", "t", "correlation", "sam"])


def rank(method, matrix, design, *, seed=0, threads=None, **options):
    return SELECTORS[method].rank(matrix, design, Compute(seed, threads), **options)


def scores(method, matrix, design):
    return rank(method, matrix, design, permutations=0).score


def s2n(inside, outside):
    return (inside.mean() - outside.mean()) / (inside.std(ddof=1) + outside.std(ddof=1))


def by_scipy(method, x, y):
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    groups = [x[y == code] for code in np.unique(y)]
    if len(groups) == 2:
        return {
            "s2n": lambda: s2n(groups[1], groups[0]),
            "t": lambda: stats.ttest_ind(groups[1], groups[0], equal_var=False).statistic,
            "correlation": lambda: stats.pearsonr(x, y).statistic,
        }[method]()
    return {
        "s2n": lambda: max(s2n(x[y == code], x[y != code]) for code in np.unique(y)),
        "t": lambda: stats.f_oneway(*groups).statistic,
        "correlation": lambda: stats.pearsonr(x, [groups[c].mean() for c in y]).statistic,
    }[method]()


@pytest.mark.parametrize("method", ["s2n", "t", "correlation"])
@pytest.mark.parametrize("sizes", [(9, 14), (8, 12, 9, 10)])
@pytest.mark.parametrize("missing", [0, 0.15])
def test_scores_match_scipy(method, sizes, missing):
    X, y = noise(sizes, 37, missing=missing)
    expected = [by_scipy(method, gene, y) for gene in X.T]
    np.testing.assert_allclose(scores(method, *labelled(X, y)), expected, atol=1e-11)
    far_from_zero = scores(method, *labelled(X + 1e6, y))
    np.testing.assert_allclose(far_from_zero, expected, atol=1e-7)


def test_golub_signal_to_noise_takes_half_from_each_end(golub):
    matrix, design = labelled(*golub)
    ranking = rank("s2n", matrix, design, permutations=0)
    score = pd.Series(ranking.score, matrix.genes)
    checked = score[["M27891_at", "X95735_at", "U22376_cds2_s_at"]]
    assert checked.round(4).tolist() == [1.7914, 1.7254, -1.3541]
    ends = {*score.nlargest(25).index, *score.nsmallest(25).index}
    assert set(matrix.genes[ranking.order[:50]]) == ends
    assert np.isnan(ranking.q_value).all()


def test_signal_to_noise_takes_markers_of_each_class_in_turn():
    X, y = noise((10, 10, 10), 60)
    X[y == 0, :10] += 9
    X[y == 1, 10:20] += 5
    X[y == 2, 20:30] += 3
    order = rank("s2n", *labelled(X, y), permutations=0).order
    assert (order[:12] // 10).tolist() == [0, 1, 2] * 4


def test_neighbourhood_levels_come_from_the_kth_best_of_each_permutation():
    X, y = noise((7, 9), 12)
    ranking = rank("s2n", *labelled(X, y), permutations=101, seed=5)
    orders = seeds.permutations(5, "comparator permutations", 16, range(101))
    nulls = np.array([[s2n(x[v == 0], x[v == 1]) for x in X.T] for v in y[orders]])
    for name, sign in enumerate([1, -1]):
        rows = ranking.tables["neighbourhood"].set_index("class").loc[name]
        expected = np.quantile(-np.sort(-sign * nulls), [0.99, 0.95, 0.5], axis=0)
        np.testing.assert_allclose(rows[["level_1", "level_5", "level_50"]].T, expected)
        np.testing.assert_allclose(rows.observed, -np.sort(sign * ranking.score))


@every_method
@pytest.mark.parametrize("sizes", [(7, 9), (6, 7, 5)])
def test_a_gene_with_no_spread_ranks_first_and_one_with_no_values_last(method, sizes):
    X, y = noise(sizes, 600)
    X[:, :100] += 2 * y[:, None]
    X[:, 200], X[:, 201], X[:, 202] = np.where(y == 1, 0.3, 0.1), 0.1, np.nan
    ranking = rank(method, *labelled(X, y), permutations=20)
    assert ranking.order[0] == 200
    assert ranking.order[-1] == 202
    assert ranking.score[201] == 0
    assert np.flatnonzero(~np.isfinite(ranking.score + ranking.q_value)).tolist() == [202]
    assert np.isfinite(ranking.tables["null"].to_numpy()).all()


@every_method
@pytest.mark.parametrize(("sizes", "missing"), [((6, 14), 0.2), ((6, 6, 8), 0)])
def test_false_discoveries_keep_to_the_q_value(method, sizes, missing):
    any_on_noise, false_share, power = [], [], []
    for seed in range(60):
        X, y = noise(sizes, 200, seed, missing)
        options = {"permutations": 50, "seed": seed, "threads": 1}
        q = rank(method, *labelled(X, y), **options).q_value
        any_on_noise.append((q <= 0.1).any())
        X[y == 0, :30] += 2.5
        called = rank(method, *labelled(X, y), **options).q_value <= 0.1
        false_share.append(called[30:].sum() / max(called.sum(), 1))
        power.append(called[:30].mean())
    assert np.mean(any_on_noise) <= 0.2
    assert np.mean(false_share) <= 0.12
    assert np.mean(power) > 0.6


@every_method
def test_threads_and_level_change_nothing(method, simd_level, monkeypatch):
    matrix, design = labelled(*noise((9, 12), 530, missing=0.002))
    first = rank(method, matrix, design, permutations=30, threads=3)
    monkeypatch.delenv("GENESIFT_SIMD")
    second = rank(method, matrix, design, permutations=30, threads=1)
    np.testing.assert_array_equal(first.score, second.score)
    np.testing.assert_array_equal(first.q_value, second.q_value)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(second.tables[name], table, check_exact=True)


@every_method
def test_a_class_with_no_samples_is_ignored(method):
    matrix, design = labelled(*noise((5, 6), 20))
    with_empty = replace(design, classes=Classes(("a", "absent", "b"), 2 * design.classes.codes))
    expected = scores(method, matrix, design)
    np.testing.assert_array_equal(scores(method, matrix, with_empty), expected)


@every_method
def test_one_gene_is_enough(method):
    X, y = noise((8, 8), 1)
    assert rank(method, *labelled(X + 9 * y[:, None], y)).q_value[0] < 0.01


@pytest.mark.parametrize("method", ["s2n", "t"])
def test_a_class_of_one_is_refused_with_a_remedy_that_works(method):
    matrix, design = labelled(*noise((3, 3), 20))
    classes = Classes(("common", "rare"), np.array([0, 0, 0, 0, 0, 1], np.uint8))
    design = replace(design, classes=classes)
    with pytest.raises(gs.DataError, match=r'one sample of "rare".*sam'):
        rank(method, matrix, design)
    assert np.isfinite(rank("sam", matrix, design).score).all()


@pytest.mark.parametrize(
    ("method", "option"),
    [
        ("t", {"draws": -5}),
        ("sam", {"states": "median"}),
        ("pairs", {"draw_size": 10}),
        ("s2n", {"checkpoint": "saved.npz"}),
        ("correlation", {"executor": ThreadPoolExecutor()}),
    ],
)
def test_an_option_that_the_method_does_not_use_is_refused(method, option):
    with pytest.raises(gs.OptionError, match=f"{next(iter(option))} applies only to"):
        gs.select_genes(*noise((5, 5), 9), method=method, **option)


@pytest.mark.parametrize("option", ["--draws", "--checkpoint-every"])
def test_the_command_refuses_such_an_option_even_at_its_default(option, cli):
    value = {"--draws": 500_000, "--checkpoint-every": 60}[option]
    assert option in cli("select", *LABELLED_GOLUB, "--method", "t", option, value, status=2).stderr


def test_every_choice_of_method_has_a_row():
    assert set(SELECTORS) == set(get_args(Method))
