"""The public calls and the command."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift import pairs
from genesift._runtime.compute import Compute
from genesift.matrix import labelled
from genesift.selection.pairs import rank
from oracles.pairs import gain, planted_parity, planted_xor
from support import CASES, SHARED, assert_same_tables, noise, table_of


@pytest.fixture(scope="module")
def planted():
    return planted_xor("bimodal", 150, 80, seed=0)


@pytest.mark.parametrize("shape", ["bimodal", "bell", "band"])
def test_a_planted_pair_ranks_first_among_5000_genes(shape):
    X, y, pair = planted_xor(shape, 5000, 80, seed=1)
    best = gs.find_pairs(X, y, permutations=0).pairs.iloc[0]
    assert (best.gene_a, best.gene_b) == pair
    assert np.isnan(best.p_value)


def test_only_the_planted_pair_is_significant(planted):
    X, y, pair = planted
    result = gs.find_pairs(X, y)
    assert list(result.pairs.columns[:5]) == ["rank", "gene_a", "gene_b", "score", "p_value"]
    assert result.pairs.p_value[0] < 0.001
    assert f"{pair[0]} with {pair[1]}" in result.finding()
    assert "1 pair is significant" in result.finding()


def test_a_pair_of_three_classes_is_found():
    X, _ = noise((90,), 500)
    a, b = np.divmod(np.arange(90) % 9, 3)
    X[:, [7, 300]] = 0.2 * X[:, [7, 300]] + np.column_stack([a, b])
    best = gs.find_pairs(X, (a + b) % 3, permutations=19).pairs.iloc[0]
    assert (best.gene_a, best.gene_b, best.states, best.p_value) == (7, 300, "kmeans", 0.05)


@pytest.mark.parametrize("sizes", [(20, 20), (34, 6), (12, 12, 12)])
def test_p_values_are_uniform_on_noise(sizes):
    found = [
        gs.find_pairs(*noise(sizes, 30, seed), permutations=19, top=1, seed=seed, threads=1)
        for seed in range(120)
    ]
    p = np.array([result.pairs.p_value[0] for result in found])
    assert (p <= 0.05).sum() <= 12
    assert 0.44 < p.mean() < 0.62


@pytest.mark.parametrize(
    ("sizes", "least", "most"), [((40, 40), 8, 13), ((6, 6), 0, 1), ((20,) * 4, 15, 22)]
)
def test_the_offset_follows_the_class_sizes(sizes, least, most):
    result = gs.find_pairs(*noise(sizes, 400), permutations=0)
    assert least <= result.parameters["offset"] <= most


def test_the_offset_lets_both_schemes_lead_by_chance():
    X, y = noise((20,) * 4, 400)

    def median_share(**options):
        table = gs.find_pairs(X, y, permutations=0, top=20, **options).pairs
        return (table.states == "median").mean()

    assert median_share(offset=6) == 0
    assert 0.15 <= median_share() <= 0.85


def test_the_offset_does_not_see_who_is_in_which_class():
    X, y = noise((30, 12, 8), 60)
    shuffled = np.random.default_rng(0).permutation(2 - y)
    offsets = {gs.find_pairs(X, v, permutations=0).parameters["offset"] for v in (y, shuffled)}
    assert len(offsets) == 1


def test_the_cuts_give_back_each_score(planted):
    X, y, _ = planted
    matrix, design = labelled(X, y)
    best = pairs.best_pairs(matrix, design, Compute(), top=25)
    offset = rank(matrix, design, Compute(), permutations=0).parameters["offset"]
    a, b = (best.cuts[i].apply(matrix.values[:, best.genes[:, i]]) for i in (0, 1))
    assert set(best.schemes) == {"median", "kmeans"}
    gains = np.array([gain(states, design.classes.codes) for states in zip(a, b, strict=True)])
    np.testing.assert_allclose(gains, best.gains)
    np.testing.assert_allclose(gains - offset * (best.schemes == "kmeans"), best.scores)


def test_genes_rank_by_their_best_pair(planted):
    X, y, pair = planted
    matrix, design = labelled(X.assign(flat=1.0), y)
    ranking = rank(matrix, design, Compute())
    assert tuple(matrix.genes[ranking.order[:2]]) == pair
    assert tuple(ranking.columns["partner"][ranking.order[:2]]) == pair[::-1]
    assert set(matrix.genes[ranking.q_value < 0.02]) == set(pair)
    assert matrix.genes[ranking.order[-1]] == "flat"
    every = gs.find_pairs(X, y, permutations=0, top=10**9).pairs
    best = every.melt("score", ["gene_a", "gene_b"]).groupby("value").score.max()
    np.testing.assert_array_equal(ranking.score[1:], best)


def test_order_threads_and_level_change_nothing(planted, simd_level, monkeypatch):
    X, y, _ = planted
    shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    result = gs.find_pairs(shuffled, y, threads=3)
    monkeypatch.delenv("GENESIFT_SIMD")
    assert_same_tables(result, gs.find_pairs(X, y, threads=1))


def test_an_executor_changes_nothing(planted):
    X, y, _ = planted
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = gs.find_pairs(X, y, permutations=110, executor=pool)
    assert_same_tables(remote, gs.find_pairs(X, y, permutations=110))
    with ThreadPoolExecutor(2) as pool:
        remote = rank(*labelled(X, y), Compute(executor=pool))
    np.testing.assert_array_equal(remote.q_value, rank(*labelled(X, y), Compute()).q_value)


def test_progress_ends_complete_and_can_stop_the_scan(planted):
    X, y, _ = planted
    calls = []
    gs.find_pairs(X, y, permutations=150, progress=lambda *call: calls.append(call))
    done = [done for done, total in calls if total == calls[-1][1]]
    assert done == sorted(done)
    assert done[-1] == calls[-1][1]
    with pytest.raises(ZeroDivisionError):
        gs.find_pairs(X, y, progress=lambda *_: 1 / 0)


def test_genotypes_are_used_as_they_are():
    X = np.random.default_rng(0).choice(3, size=(200, 50), p=[0.15, 0.25, 0.6])
    best = gs.find_pairs(X, (X[:, 3] + X[:, 9]) % 2, permutations=0).pairs.iloc[0]
    assert (best.gene_a, best.gene_b, best.states) == (3, 9, "given")
    assert best.score == best.gain == pytest.approx(gain(X.T[[3, 9]], (X[:, 3] + X[:, 9]) % 2))


def test_the_null_holds_the_best_score_of_each_labelling():
    X, y = noise((3, 4), 12)
    result = gs.find_pairs(X, y, offset=1)
    labellings = [np.isin(range(7), chosen) for chosen in combinations(range(7), 3)]
    best = [gs.find_pairs(X, it, offset=1, permutations=0).pairs.score[0] for it in labellings]
    assert sorted(result.null.best_score) == pytest.approx(sorted(best))


def test_a_design_with_too_few_labellings_says_so():
    assert "arranged in only 20 ways" in gs.find_pairs(*noise((3, 3), 50)).finding()


def test_genes_that_merely_add_up_are_no_pair():
    X, y = noise((30, 30, 20), 200)
    X[:, :20] += 2.5 * (y[:, None] == np.arange(20) % 3)
    assert gs.find_pairs(X, y).significant.empty


@pytest.mark.skipif(not SHARED.exists(), reason="needs the public data")
def test_khan_has_no_significant_pair_with_a_strong_single_gene():
    X = gs.read_expression(SHARED / "expression" / "khan.tsv.gz")
    y = gs.read_labels(SHARED / "expression" / "khan.labels.tsv", samples=X.index)
    paired = gs.find_pairs(X, y, permutations=20).significant[["gene_a", "gene_b"]]
    strong = gs.select_genes(X, y, method="moderated").genes.query("q_value < 0.001").gene
    assert len(strong) > 300
    assert not np.isin(paired, strong).any()


@pytest.mark.parametrize("outcome", ["continuous", "survival"])
def test_a_pair_is_found_for_a_number_or_a_survival_time(outcome):
    X, y, pair = planted_parity(2, 60, 400, seed=0, flipped=0)
    rng = np.random.default_rng(0)
    times = rng.exponential(np.where(y == "B", 1, 8))
    design = {"continuous": True}
    if outcome == "survival":
        design = {"event_column": rng.random(len(y)) < 0.8}
    found = gs.find_pairs(X, times, **design).significant
    assert found[["gene_a", "gene_b"]].to_numpy().tolist() == [list(pair)]


def test_a_pair_that_marks_a_stratum_is_not_called_once_that_is_adjusted_for():
    X, stratum, _ = planted_parity(2, 40, 400, seed=1, flipped=0)
    y = (stratum == "B") ^ (np.random.default_rng(0).random(400) < 0.2)
    assert gs.find_pairs(X, y).pairs.p_value[0] < 0.001
    assert gs.find_pairs(X, y, adjust=stratum).significant.empty


def test_repeated_samples_count_once():
    X, y = noise((20, 20), 100)
    patient = np.repeat(np.arange(40), 4)
    X = X[patient] + 0.1 * np.random.default_rng(1).normal(size=(160, 100))
    assert len(gs.find_pairs(X, y[patient]).significant)
    pooled = gs.find_pairs(X, y[patient], group=patient)
    assert pooled.significant.empty
    assert "pooled (from 160 samples)" in pooled.finding()


def test_constant_and_empty_genes_are_listed(planted):
    X, y, _ = planted
    result = gs.find_pairs(X.iloc[:, :3].assign(flat=2.0, empty=np.nan), y, permutations=0)
    assert set(result.left_out.id) == {"flat", "empty"}
    assert len(result.pairs) == 3
    with pytest.raises(gs.DataError, match="two genes that vary"):
        gs.find_pairs(X.iloc[:, :1].assign(flat=2.0), y)


def test_too_few_permutations_are_pointed_out(planted):
    with pytest.warns(gs.GenesiftWarning, match="no p-value can reach"):
        assert "too few" in gs.find_pairs(*planted[:2], permutations=5).finding()


@pytest.mark.parametrize(
    "option", [{"top": 0}, {"permutations": -1}, {"states": "four"}, {"offset": np.nan}]
)
def test_bad_options_are_named(planted, option):
    with pytest.raises(gs.OptionError, match=next(iter(option))):
        gs.find_pairs(*planted[:2], **option)


def test_the_command_matches_the_call_and_finds_nothing_in_noise(cli, tmp_path):
    table, labels = CASES / "08_noise.tsv", CASES / "08_labels.tsv"
    done = cli("pairs", table, "--labels", labels, "--top", 5)
    X = gs.read_expression(table)
    result = gs.find_pairs(X, gs.read_labels(labels, samples=X.index), top=5)
    pd.testing.assert_frame_equal(table_of(done), result.pairs, check_dtype=False)
    assert "No pair is significant" in done.stderr
    cli("pairs", table, "--labels", labels, "--top", 5, "-o", "out", "--no-report")
    assert (tmp_path / "out" / "pairs.tsv").read_text() == done.stdout
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert record["parameters"]["offset"] == result.parameters["offset"]
