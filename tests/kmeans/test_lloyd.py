import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pandas.testing import assert_frame_equal, assert_series_equal

import genesift as gs
from oracles.kmeans import lloyd, squared_distances

pytestmark = pytest.mark.filterwarnings("ignore:.*ended empty")


def cluster(rows, k=None, **options):
    return gs.kmeans_clusters(rows, k, of="samples", **{"transform": "none"} | options)


def blobs(rows, width, k, spread=1.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, spread, (k, width))[rng.integers(k, size=rows)] + rng.normal(
        size=(rows, width)
    )


def assert_as_oracle(rows, centres, **options):
    result = cluster(rows, centroids=centres, **options)
    labels, centres, distortions = lloyd(rows, centres, **options)
    assert result.labels.tolist() == labels.tolist()
    np.testing.assert_allclose(result.centroids, centres, rtol=1e-13)
    np.testing.assert_allclose(result.distortions, distortions, rtol=1e-6)
    assert result.distortion == pytest.approx(distortions[-1], rel=1e-12, abs=0)


def hard_tables():
    rng = np.random.default_rng(1)
    gaps = blobs(200, 19, 4)
    gaps[:, 1:][rng.random((200, 18)) < 0.4] = np.nan
    wide_gaps = blobs(40, 270, 3, 0.1)
    wide_gaps[rng.random(wide_gaps.shape) < 0.1] = np.nan
    # Two clouds that f32 cannot see into, as each is tiny beside the distance between them.
    fine = blobs(200, 3, 1) * 1e-4 + rng.choice([-1e3, 1e3], (200, 1))
    return {
        "overlapping": blobs(400, 7, 5, 0.7),
        "one column": blobs(300, 1, 3),
        "wide": blobs(45, 300, 3, 0.1),
        "gaps": gaps,
        "wide with gaps": wide_gaps,
        "far from zero": blobs(200, 4, 3) + 1e9,
        "finer than f32": fine,
        "at the edge of f32": blobs(300, 3, 1) + rng.choice([-300, 300], (300, 1)),
        "heavy tails": np.exp(3 * blobs(200, 5, 3)),
        "huge": blobs(100, 3, 3) * 1e120,
        "tiny": blobs(100, 3, 3) * 1e-120,
        "ties": rng.integers(0, 4, (150, 2)).astype(float),
    }


HARD = hard_tables()


@pytest.mark.parametrize("name", HARD)
def test_shortcuts_never_change_the_answer(name, simd_level):
    rows = HARD[name]
    assert_as_oracle(rows, np.nan_to_num(rows[:7]))


@pytest.mark.parametrize("gap", [0, 1e-13, 1e-10, 1e-8, 1e-7, 1e-6, 1e-5])
def test_rows_on_a_boundary_go_to_the_right_side(gap, simd_level):
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(500, 9))
    rows[:, 0] = gap * rng.choice([-1, 1], 500)
    centres = np.tile(rng.normal(size=9), (2, 1))
    centres[:, 0] = -1, 1
    labels = cluster(rows, centroids=centres, max_iter=0).labels
    assert labels.tolist() == (1 + (rows[:, 0] > 0)).tolist()


@given(
    arrays(
        float,
        st.tuples(st.integers(4, 40), st.just(2)),
        elements=st.sampled_from([0, 1, 2, 3, 7, np.nan]),
        fill=st.nothing(),
    ).filter(lambda rows: not np.isnan(rows).all(axis=0).any()),
    arrays(float, st.tuples(st.integers(1, 4), st.just(3)), elements=st.integers(-2, 8)),
    st.integers(0, 6),
)
def test_small_tables_with_ties_and_gaps_match_the_oracle(rows, centres, max_iter):
    assert_as_oracle(np.c_[rows, np.zeros(len(rows))], centres, max_iter=max_iter)


@pytest.mark.parametrize("options", [{"max_iter": 0}, {"max_iter": 3}, {"tol": 0.01}])
def test_it_stops_at_the_limit_or_the_threshold(options):
    rows = HARD["overlapping"]
    assert_as_oracle(rows, rows[:7], **options)
    result = cluster(rows, centroids=rows[:7], **options)
    assert result.iterations < cluster(rows, centroids=rows[:7]).iterations
    assert result.converged == ("tol" in options)


def test_it_agrees_with_scikit_learn():
    KMeans = pytest.importorskip("sklearn.cluster").KMeans
    rows = blobs(9000, 12, 9, 0.8)
    peer = KMeans(13, init=rows[:13], n_init=1, tol=0, max_iter=1000).fit(rows)
    result = cluster(rows, 13, centroids=rows[:13])
    assert (result.labels == peer.labels_ + 1).all()
    assert result.iterations == peer.n_iter_
    assert result.distortion == pytest.approx(peer.inertia_ / len(rows), rel=1e-12)


@pytest.mark.parametrize("start", ["given", "random"])
def test_threads_simd_level_and_order_change_no_bit(start, simd_level, monkeypatch):
    X = pd.DataFrame(blobs(9000, 11, 6, 2)).rename(index="g{}".format, columns="s{}".format)
    options = {"centroids": X[:6]} if start == "given" else {"starts": 3}
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.02)
    shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    other = gs.kmeans_clusters(shuffled.T, 6, of="genes", threads=3, **options)
    monkeypatch.delenv("GENESIFT_SIMD")
    result = cluster(X, 6, threads=1, **options)
    assert other.labels.index.equals(shuffled.index)
    assert_series_equal(other.labels[X.index], result.labels)
    assert_frame_equal(other.centroids[X.columns], result.centroids, check_exact=True)
    assert_frame_equal(other.summary, result.summary, check_exact=True)
    assert other.distortions.tolist() == result.distortions.tolist()


@pytest.mark.parametrize("name", HARD)
def test_random_starts_end_at_a_fixed_point_with_no_empty_cluster(name):
    rows = HARD[name]
    result = cluster(rows, 9, starts=2)
    assert (result.summary["size"] > 0).all()
    labels, centres, _ = lloyd(rows, result.centroids, max_iter=1)
    assert result.labels.tolist() == labels.tolist()
    np.testing.assert_allclose(result.centroids, centres, rtol=1e-13)
    assert (np.diff(result.distortions) <= 0).all()


@pytest.mark.parametrize("table", [5318, 11665, 28353, 35154])
def test_a_random_centre_that_loses_its_members_is_moved(table):
    # It is rare: these are tables on which a cluster would otherwise end empty.
    rng = np.random.default_rng(table)
    rows = rng.normal(size=(40, 3))
    rows[rng.random((40, 3)) < 0.5] = np.nan
    rows[np.arange(40), np.arange(40) % 3] = rng.normal(size=40)
    result = cluster(rows, 12, starts=1)
    distances = squared_distances(rows, result.centroids.to_numpy())
    assert result.labels.tolist() == (distances.argmin(axis=1) + 1).tolist()
    assert result.labels.nunique() == 12
    start = cluster(rows, 12, starts=1, max_iter=0)
    assert result.distortions[0] == pytest.approx(start.distortion)


def test_seeds_fall_one_in_each_distant_group():
    rows = blobs(9000, 8, 25, spread=300)
    for seed in range(3):
        assert cluster(rows, 25, starts=1, max_iter=0, seed=seed).distances.max() < 12


def test_seeds_are_drawn_evenly_and_never_on_an_earlier_one():
    rows = [[0], [0], [0], [-1], [1]]
    seeds = [
        cluster(rows, 2, starts=1, max_iter=0, seed=seed, threads=1).centroids[0].tolist()
        for seed in range(300)
    ]
    after_zero = [second for first, second in seeds if first == 0]
    assert 150 < len(after_zero) < 210
    assert 0 not in after_zero
    assert abs(np.mean(after_zero)) < 0.25


def test_more_starts_are_never_worse_and_the_seed_matters():
    rows = blobs(500, 4, 12)
    distortions = [cluster(rows, 12, starts=starts).distortion for starts in (1, 3, 12)]
    assert distortions == sorted(distortions, reverse=True)
    assert distortions[0] > distortions[-1]
    assert cluster(rows, 12, starts=1, seed=1).distortion != distortions[0]


@pytest.mark.parametrize("values", [[1, 1, 1, 5, 5], [0.1, 0.1, 0.1, 0.7, 0.7], [0, 0, 0]])
def test_too_few_distinct_rows_stop_at_zero(values):
    with pytest.warns(gs.GenesiftWarning, match="fewer distinct samples"):
        result = cluster(np.array(values)[:, None], 3)
    assert (result.distortion, result.iterations) == (0, 1)


def test_an_empty_cluster_keeps_its_given_centroid():
    with pytest.warns(gs.GenesiftWarning, match='ended empty \\("2"\\)'):
        result = cluster([[1], [2], [6]], centroids=[[0], [1e60]])
    assert result.centroids[0].tolist() == [3, 1e60]
    assert result.summary["size"].tolist() == [3, 0]


def test_rows_and_columns_without_values_take_no_part():
    rows = [[1, np.nan], [np.nan, np.nan], [3, np.nan], [9, np.nan]]
    result = cluster(rows, centroids=[[0, 0], [8, 0]])
    assert result.labels.tolist() == [1, 0, 1, 2]
    assert result.left_out.to_numpy().tolist() == [[1, "no values"]]
    assert result.plain() == f"{2 / 3}\n2.0 nan\n9.0 nan\ncluster1: 1 3\ncluster2: 4\n"
    assert cluster(rows, centroids=result.centroids).iterations == 1


def test_a_transform_and_a_filter_come_before_the_clustering():
    X = np.exp(5 + blobs(30, 200, 3))
    assert cluster(X, 1).centroids.iloc[0].tolist() == pytest.approx(X.mean(axis=0))
    result = gs.kmeans_clusters(X, 3, of="genes", transform="auto", most_variable=50)
    assert (result.labels == 0).sum() == len(result.left_out) == 150
    assert set(result.labels.index[result.labels > 0]) == set(result.matrix.genes)
    assert result.centroids.abs().max(axis=None) < 15


def test_centroids_follow_the_genes_that_a_filter_keeps():
    X = pd.DataFrame(blobs(30, 20, 3)).add_prefix("g")
    kept = X[X.std().nlargest(8).index]
    expected = cluster(kept, centroids=kept[:3]).labels
    for centroids in (X[:3], X[:3].T, X[:3].to_numpy(), pd.DataFrame(X[:3].to_numpy())):
        assert cluster(X, centroids=centroids, most_variable=8).labels.equals(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "number of clusters"),
        ({"k": 0}, "at least 1"),
        ({"k": 2.5}, "whole number"),
        ({"k": 4}, "only 3 samples"),
        ({"k": 2, "tol": -1}, "at least 0"),
        ({"k": 2, "starts": 0}, "at least 1"),
        ({"k": 2, "n_init": 3}, 'no option "n_init"'),
        ({"centroids": [[1, 2, 3]]}, "has 3 values, but the table has 2 genes"),
        ({"centroids": [1, 2]}, "one row per cluster"),
        ({"centroids": [[1, 2], [3]]}, "all of one length"),
        ({"centroids": [[1, np.nan]]}, 'no finite value for gene "b"'),
        ({"centroids": [[1, 1e200]]}, "too large"),
        ({"centroids": [[1, 2]], "k": 2}, "holds 1 centroid, but k is 2"),
        ({"centroids": pd.DataFrame({"a": [1], "c": [2]})}, 'lacks 1 gene .*"b".*"c"'),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        cluster(pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 7]}), **options)


def test_a_job_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setenv("GENESIFT_MEMORY_GB", "0.01")
    with pytest.raises(gs.LimitError, match="Clustering 1,000 samples"):
        cluster(np.zeros((1000, 1000)), 2)


def test_an_interrupt_ends_a_long_run():
    def interrupt(done, total):
        assert done < total
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cluster(blobs(5000, 20, 1), 50, starts=10**6, progress=interrupt)
