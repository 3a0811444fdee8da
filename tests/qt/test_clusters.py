import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from oracles import qt as oracle
from support import CASES

RULES = ["radius", "diameter"]


def cluster(rows, threshold, **options):
    """Clusters rows given as a table, or as strings of digits by name."""
    if isinstance(rows, dict):
        X = pd.DataFrame({name: [float(digit) for digit in row] for name, row in rows.items()})
    else:
        X = np.asarray(rows, dtype=float).T
    return gs.qt_clusters(X, of="genes", threshold=threshold, transform="none", **options)


def members(result):
    clustered = result.clusters[result.clusters["cluster"] > 0]
    return [group["id"].tolist() for _, group in clustered.groupby("cluster")]


def assert_matches_oracle(table, s, threshold, rule, min_size=2, **options):
    result = cluster(table, threshold, rule=rule, min_size=min_size, **options)
    expected = oracle.clusters(table, s, threshold, rule, min_size)
    assert members(result) == expected
    lowest = [np.nanmin(s[np.ix_(rows, rows)]) / 1e9 if rows[1:] else np.nan for rows in expected]
    np.testing.assert_allclose(result.summary["lowest_pair"], lowest, rtol=0, atol=1.5e-9)
    assert result.left_out["id"].tolist() == np.flatnonzero(np.isnan(np.diag(s))).tolist()


@functools.cache
def modules(missing, similarity, absolute):
    """Rows over three panels, with modules, ties, outliers and, if any, uneven gaps."""
    rng = np.random.default_rng(1)
    count, width = 140, 11
    table = rng.normal(size=(4, width))[rng.integers(4, size=count)]
    table = table * rng.choice([1, 1, -1], (count, 1)) + rng.normal(size=table.shape) * 0.6
    table[:20] = table[:20].round()
    table[20:30, 0] += 300
    table[30:33] = table[33]
    table[rng.random(table.shape) < missing * 2 * rng.random((count, 1))] = np.nan
    table = rng.permutation(table)
    return table, oracle.scores(table, similarity=similarity, absolute=absolute)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(
    ("similarity", "absolute"),
    [("pearson", False), ("pearson", True), ("spearman", False), ("jackknife", True)],
)
def test_every_simd_level_equals_the_oracle(missing, similarity, absolute, monkeypatch):
    table, s = modules(missing, similarity, absolute)
    options = {"similarity": similarity, "absolute": absolute}
    for rule, threshold in [("radius", 0.3), ("radius", 0.8), ("diameter", 0.7)]:
        assert_matches_oracle(table, s, threshold, rule, **options)
        run = functools.partial(cluster, table, threshold, rule=rule, permutations=2, **options)
        first = run(threads=1)
        for level, threads in zip(gs._core.simd_levels(), itertools.cycle([3, 1, 2])):
            monkeypatch.setenv("GENESIFT_SIMD", level)
            other = run(threads=threads)
            assert other.clusters.equals(first.clusters)
            assert other.summary.equals(first.summary)
            np.testing.assert_array_equal(other.null.shuffled, first.null.shuffled)
        monkeypatch.delenv("GENESIFT_SIMD")

    others = np.where(np.eye(len(s), dtype=bool), np.nan, s)[~np.isnan(np.diag(s))]
    best = np.sort(np.fmax.reduce(others, axis=1)) / 1e9
    np.testing.assert_allclose(np.sort(first.null.real), best, rtol=0, atol=1.5e-9)


@given(
    seed=st.integers(0, 10**6),
    count=st.integers(2, 22),
    width=st.integers(3, 9),
    missing=st.sampled_from([0, 0.15]),
    similarity=st.sampled_from(["pearson", "spearman", "jackknife"]),
    absolute=st.booleans(),
    threshold=st.sampled_from([0, 0.3, 0.5, 0.9, 1]),
    min_size=st.integers(1, 3),
)
def test_tables_full_of_ties_equal_the_oracle(
    seed, count, width, missing, similarity, absolute, threshold, min_size
):
    rng = np.random.default_rng(seed)
    table = rng.integers(4, size=(count, width)).astype(float)
    table[rng.random(table.shape) < missing] = np.nan
    table[0] = np.arange(width)
    measure = {"similarity": similarity, "absolute": absolute}
    s = oracle.scores(table, **measure)
    for rule in RULES:
        assert_matches_oracle(table, s, threshold, rule, min_size, **measure)


@pytest.mark.parametrize("similarity", ["pearson", "spearman"])
@pytest.mark.parametrize(("width", "missing"), [(6, 0), (300, 0), (12, 0.3), (700, 0.45)])
def test_a_pair_joins_at_its_own_score_and_not_a_billionth_above(
    width, missing, similarity, simd_level
):
    rng = np.random.default_rng(width)
    for trial in range(12):
        pair = rng.normal(size=width) + rng.normal(size=(2, width)) * 0.5
        gaps = rng.random(pair.shape) < missing
        gaps[:, :4] = False
        # Most of a row's spread may lie in the columns that its partner lacks.
        pair[gaps[::-1]] *= 10.0 ** (trial % 6)
        pair[gaps] = np.nan
        options = {"similarity": similarity, "absolute": True, "min_overlap": 3}
        s = oracle.score(*pair, **options)
        assert len(cluster(pair, s / 1e9, **options).summary) == 1
        assert s == 10**9 or cluster(pair, (s + 1) / 1e9, **options).summary.empty


def test_rows_with_few_and_with_many_neighbours_mix_correctly():
    table = np.random.default_rng(3).normal(size=(1100, 11))
    s = np.round(np.corrcoef(table) * 1e9)
    assert_matches_oracle(table, s, 0.82, "radius", min_size=5)


@pytest.mark.parametrize("rule", RULES)
def test_tight_groups_whose_candidates_all_tie_equal_the_oracle(rule):
    rng = np.random.default_rng(5)
    table = np.repeat(rng.normal(size=(2, 20)), 35, axis=0) + rng.normal(size=(70, 20)) * 0.1
    assert_matches_oracle(table, oracle.scores(table), 0.8, rule)


@pytest.mark.parametrize(("width", "noise", "threshold"), [(4, 0.5, 0.6), (3000, 0.5, 0.795)])
def test_rivals_with_nearly_equal_scores_join_in_the_oracles_order(
    width, noise, threshold, simd_level
):
    rng = np.random.default_rng(width)
    table = np.arange(width) / width * 12**0.5 + rng.normal(size=(90, width)) * noise
    table[80:] = table[:10]
    s = np.round(np.corrcoef(table) * 1e9)
    assert_matches_oracle(table, s, threshold, "diameter")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("threshold", ["auto", 0.5])
def test_the_order_of_rows_and_columns_never_matters(rule, threshold):
    rng = np.random.default_rng(2)
    values = rng.integers(3, size=(14, 300)).astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    values[:, 200:] = values[:, :100]
    X = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    mixed = X.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    one, two = (
        gs.qt_clusters(
            table, of="genes", threshold=threshold, rule=rule, min_size=2, transform="none"
        )
        for table in (X, mixed)
    )
    assert len(one.summary) > 10
    assert one.clusters.equals(two.clusters)
    assert one.summary.equals(two.summary)
    assert two.labels.equals(one.labels[mixed.columns])


def test_a_tie_in_size_goes_to_the_closer_cluster_in_every_order():
    rows = {"A": "12346", "B": "12354", "C": "21354", "D": "31254"}
    for order in itertools.permutations(rows):
        assert members(cluster({name: rows[name] for name in order}, 0.81)) == [["C", "B", "D"]]


def test_the_two_rules_differ_on_a_chain_at_exactly_the_threshold():
    rows = {"A": "21345", "B": "12345", "C": "12354"}
    radius = cluster(rows, 0.9)
    assert members(radius) == [["B", "C", "A"]]
    assert radius.summary.iloc[0].tolist() == [1, 3, "B", 0.9, 0.8]
    assert members(cluster(rows, 0.9, rule="diameter")) == [["B", "C"]]


def test_a_candidate_may_grow_after_a_removal():
    rows = "56266 89465 90144 51643 36744 97605 62521 47520 83218 41347 10408"
    result = cluster(dict(enumerate(rows.split())), 0.3, rule="diameter")
    assert result.labels.tolist() == [3, 3, 4, 4, 0, 2, 2, 2, 1, 1, 1]


def test_constant_rows_are_left_out_though_their_mean_rounds():
    result = cluster([[0.1] * 3, [0.2] * 3, [1, 2, 3]], 0)
    assert result.left_out.to_numpy().tolist() == [[0, "constant"], [1, "constant"]]
    assert members(cluster([[0.1, 0.1, 0.1, 7], [0.2, 0.3, 0.4, np.nan]], 0)) == []


def test_a_table_of_constant_rows_gives_no_cluster_and_a_warning():
    with pytest.warns(gs.GenesiftWarning, match="constant: 2"):
        result = cluster([[0.1] * 3, [0.2] * 3], 0.5)
    assert result.labels.tolist() == [0, 0]
    assert result.left_out["reason"].tolist() == ["constant"] * 2


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (-1e15, 1), (0, 1e300), (0, 1e-300)])
def test_offset_and_scale_change_nothing(offset, scale):
    row = np.array([1.0, 2, 3, 4])
    assert len(cluster([offset + scale * row, row], 1).summary) == 1


def test_the_jackknife_sees_through_one_outlier():
    rows = [[1, 2, 1, 2, 20], [2, 1, 2, 1, 20]]
    assert cluster(rows, 0.99).clusters["r"][1] == pytest.approx(0.9927, abs=5e-5)
    assert members(cluster(rows, 0, similarity="jackknife")) == []
    found = gs.qt.find_neighbors(
        np.transpose(rows),
        0,
        of="genes",
        similarity="jackknife",
        threshold=0,
        permutations=1,
        transform="none",
    )
    assert found.null.real.tolist() == [-1]


def test_missing_and_constant_genes_are_listed_with_reasons():
    X = gs.read_expression(CASES / "15_missing_constant.tsv")
    result = gs.qt_clusters(X, of="genes", threshold=0.9, transform="none")
    assert members(result) == [["up1", "up2"]]
    assert dict(result.left_out.to_numpy().tolist()) == {
        "flat": "constant",
        "empty": "fewer than 3 values",
        "two_points": "fewer than 3 values",
    }


def test_filtered_genes_keep_a_label_and_a_reason(golub):
    X, _ = golub
    result = gs.qt_clusters(X, of="genes", threshold=0.7, most_variable=300)
    kept = X.columns.difference(result.left_out["id"])
    assert len(kept) == 300
    assert result.labels.index.equals(X.columns)
    assert result.labels[kept].equals(gs.qt_clusters(X[kept], of="genes", threshold=0.7).labels)
    assert not result.labels.drop(kept).any()


def test_samples_are_clustered_on_centred_genes(golub):
    X, y = golub
    result = gs.qt_clusters(X, of="samples", threshold=0.2)
    as_genes = gs.qt_clusters((X - X.mean()).T, of="genes", threshold=0.2, transform="none")
    assert result.labels.equals(as_genes.labels)
    assert (y[result.labels > 0].groupby(result.labels).nunique() == 1).mean() > 0.5
    assert gs.qt_clusters(X, of="samples", threshold=0.2, transform="none").labels.eq(1).all()


@pytest.mark.parametrize(
    ("name", "rule", "threshold", "count", "genes", "largest"),
    [
        ("spellman", "radius", 0.7, 416, 2359, [158, 127, 81, 67, 57]),
        ("spellman", "radius", 0.5, 255, 5778, []),
        ("spellman", "diameter", 0.7, 746, 2065, [33, 26, 18, 18, 15]),
        ("spellman", "diameter", 0.5, 1312, 5519, [110, 60, 48, 42, 39]),
        ("eisen", "radius", 0.7, 191, 1250, [182, 98, 76, 48, 47]),
        ("eisen", "diameter", 0.7, 351, 1153, [102, 24, 20, 17, 14]),
    ],
)
def test_yeast_tables_give_the_reference_clusters(
    shared, name, rule, threshold, count, genes, largest
):
    X = gs.read_expression(shared / "expression" / f"{name}.tsv.gz")
    summary = gs.qt_clusters(X, of="genes", threshold=threshold, rule=rule).summary
    assert (len(summary), summary["size"].sum()) == (count, genes)
    assert summary["size"].tolist()[: len(largest)] == largest
    if largest[:1] == [158]:
        assert summary["center"][0] == "YLR276C"


def test_the_largest_tight_cluster_of_yeast_is_the_ribosome(shared):
    X = gs.read_expression(shared / "expression" / "eisen.tsv.gz")
    listed = gs.qt_clusters(X, of="genes", threshold=0.7, rule="diameter").clusters
    is_ribosomal = listed["description"][listed["cluster"] == 1].str.contains("RIBOSOMAL PROTEIN")
    assert (is_ribosomal.sum(), len(is_ribosomal)) == (96, 102)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.1}, "at most 1"),
        ({"threshold": -0.1}, "at least 0"),
        ({"threshold": np.nan}, "must be a number"),
        ({"threshold": "high"}, "from 0 to 1"),
        ({"rule": "ball"}, "radius"),
        ({"similarity": "cosine"}, "pearson"),
        ({"of": "rows"}, "genes"),
        ({"of": "samples"}, "need a threshold"),
        ({"permutations": 0}, "give one"),
        ({"min_overlap": 2}, "at least 3"),
        ({"min_overlap": 7}, "6 samples"),
        ({"min_size": 0}, "at least 1"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(gs.OptionError, match=message):
        gs.qt_clusters(np.eye(6) - 0.5, **{"of": "genes", **options})


def test_two_samples_are_too_few():
    with pytest.raises(gs.DataError, match="at least 3 samples"):
        cluster([[1, 2], [3, 5]], 0.5)


def test_jobs_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setenv("GENESIFT_MEMORY_GB", "0.01")
    rng = np.random.default_rng(0)
    with pytest.raises(gs.LimitError, match="most_variable"):
        cluster(rng.normal(size=(20_000, 4)), 0.9)
    with pytest.raises(gs.LimitError, match="Raise the threshold"):
        cluster(rng.normal(size=(3000, 4)), 0, rule="diameter")


def test_a_dense_diameter_run_stops_when_its_progress_callback_raises():
    def interrupt(done, total):
        if total == 2 * 3000 and done < total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cluster(
            np.random.default_rng(0).normal(size=(3000, 5)), 0, rule="diameter", progress=interrupt
        )
