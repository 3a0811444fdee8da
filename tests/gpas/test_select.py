import logging

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift._runtime.compute import Compute
from genesift.matrix import as_matrix, labelled
from genesift.preprocess.states import fit_states
from genesift.selection.gpas import real_return_rates
from genesift.selection.gpas.rates import on_fair_scale, return_rates
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import Study
from oracles import gpas as oracle
from support import CASES, LABELLED_GOLUB, assert_same_tables, table_of


def noise(seed, genes, samples, classes=2):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(samples, genes))).add_prefix("g").add_prefix("s", axis=0)
    return rng, X, pd.Series(np.array(list("ABCD"))[np.arange(samples) % classes], index=X.index)


def plant_xor(rng, X, y, first, second):
    bit = rng.permutation(len(X)) % 2
    X[first] = 4 * bit + rng.normal(0, 0.3, len(X)) - 2
    X[second] = 4 * (bit ^ (y == "A")) + rng.normal(0, 0.3, len(X)) - 2


def test_golubs_known_markers_lead_with_defaults(golub):
    result = gs.select_genes(*golub, method="gpas")
    genes = result.genes.set_index("gene")
    assert list(result.genes)[:5] == ["rank", "gene", "score", "q_value", "higher_in"]
    assert genes.loc[["M55150_at", "X95735_at"], "rank"].max() <= 5
    assert genes.loc["M27891_at", "rank"] <= 50
    assert genes.loc["M27891_at", "q_value"] <= 0.1
    assert genes.loc["M27891_at", "higher_in"] == "AML"
    assert (genes["score"] == genes["returns"] / genes["draws"]).all()
    assert genes["draws"].sum() == 10 * 100 * 3051
    assert "q ≤ 0.1" in result.finding()


def test_threads_simd_level_and_order_change_nothing(golub, simd_level, monkeypatch):
    X, y = golub
    X = X.iloc[:, :300]
    shuffled = X.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    result = gs.select_genes(shuffled, y[::-1], draws=3000, permutations=2, threads=3)
    monkeypatch.delenv("GENESIFT_SIMD")
    assert_same_tables(result, gs.select_genes(X, y, draws=3000, permutations=2, threads=1))


def test_the_command_gives_the_calls_numbers(cli, golub):
    printed = table_of(
        cli("select", *LABELLED_GOLUB, "--draws", "2e4", "--permutations", 2, "--seed", 7)
    )
    called = gs.select_genes(*golub, draws=20_000, permutations=2, seed=7).genes
    for column in ("gene", "score", "q_value", "higher_in"):
        assert printed[column].tolist() == called[column].tolist()
    other_seed = gs.select_genes(*golub, draws=20_000, permutations=0).genes
    assert other_seed["gene"].tolist() != called["gene"].tolist()
    assert other_seed["q_value"].isna().all()


def test_set_scores_equal_the_oracle():
    _, X, y = noise(0, 30, 41, classes=3)
    result = gs.select_genes(X, y, draws=2000, permutations=0)
    states = fit_states(as_matrix(X), "kmeans", Compute())[1]
    codes = y.factorize()[0]
    assert result.sets["score"].is_monotonic_decreasing
    assert result.sets["genes"].is_unique
    for row in result.sets.head(10).itertuples():
        genes = X.columns.get_indexer(row.genes.split(","))
        assert row.score == pytest.approx(float(oracle.set_score(states, codes, genes)))
        assert row.gptd == pytest.approx(float(oracle.gptd(states, codes, genes)))
    leader = result.sets["genes"][0]
    assert result.genes.set_index("gene")["best_set"][leader.split(",")[0]] == leader


def test_shuffled_labels_seldom_give_a_call():
    calls = modules = sets = 0
    for seed in range(60):
        _, X, y = noise(seed, 150, 30)
        result = gs.select_genes(np.exp(X) - 3, y, draws=2000, seed=seed, transform="none")
        calls += (result.genes["q_value"] <= 0.1).any()
        sets += result.sets["p_value"][0] <= 0.05
        modules += result.modules["significant"].any()
    assert 1 <= calls <= 13
    assert sets <= 8
    assert modules <= 8


def test_skewed_genes_take_only_their_share_of_the_top_once_scaled():
    rng, X, y = noise(1, 1000, 60)
    X.iloc[:, :100] = rng.lognormal(0, 2, (60, 100))
    study = Study.of(
        *labelled(X.to_numpy(), y.to_numpy()), Compute(), permutations=20, states="kmeans"
    )
    search = Search.begin(study, 30_000)
    search.complete(Compute(), second_round=False)
    rates = return_rates(search.tallies, search.tallies[0].held)

    def skewed_share(scores):
        return np.mean(np.argsort(-scores, axis=1)[:, :50] < 100)

    assert skewed_share(rates) > 0.3
    assert 0.05 < skewed_share(on_fair_scale(rates, study.states)) < 0.17


def test_planted_interactions_are_the_best_sets_and_modules():
    rng, X, y = noise(2, 500, 80)
    plant_xor(rng, X, y, "g1", "g2")
    plant_xor(rng, X, y, "g3", "g4")
    result = gs.select_genes(X, y, draws=50_000)
    assert set(result.sets["genes"][:2]) == {"g1,g2", "g3,g4"}
    assert result.sets["p_value"][0] <= 0.05
    found = result.modules[result.modules["significant"]]
    assert set(zip(found["gene_a"], found["gene_b"], strict=True)) == {("g1", "g2"), ("g3", "g4")}
    assert sorted(found["module"]) == [1, 2]
    assert "2 modules are significant" in result.finding()


def test_unequal_classes_missing_cells_and_constant_genes():
    rng, X, _ = noise(3, 60, 70)
    y = pd.Series(["A"] * 40 + ["B"] * 20 + ["C"] * 10, index=X.index)
    X.loc[y == "B", "g7"] += 5
    X = X.mask(rng.random(X.shape) < 0.05)
    X["flat"], X["empty"] = 1.0, np.nan
    result = gs.select_genes(X, y, draws=5000)
    assert result.genes.loc[0, ["gene", "higher_in"]].tolist() == ["g7", "B"]
    assert dict(result.left_out.to_numpy()) == {"flat": "constant", "empty": "no values"}
    assert not result.genes[["score", "q_value"]].isna().any(axis=None)


@pytest.mark.parametrize("genes", [1, 2, 4])
def test_tables_with_fewer_genes_than_a_draw(genes):
    _, X, y = noise(4, genes, 30)
    X.loc[y == "A", "g0"] += 6
    result = gs.select_genes(X.to_numpy(), y.tolist(), draws=500)
    assert result.genes["gene"][0] == 0
    assert (result.genes["draws"] == 500).all()


def test_labels_join_by_name(cli):
    labels = CASES / "04_labels_shuffled.tsv"
    genes = table_of(cli("select", CASES / "04_expr.tsv", "--labels", labels, "--draws", 2000))
    assert genes.loc[0, ["gene", "higher_in"]].tolist() == ["TRUE_MARKER", "tumour"]


def test_counts_are_normalised_before_selection(cli):
    table, labels = CASES / "07_counts.tsv", CASES / "07_labels.tsv"
    genes = table_of(
        cli("select", table, "--labels", labels, "--method", "gpas", "--permutations", 0)
    )
    assert set(genes["gene"][:5]) == {f"G00{number}" for number in range(5)}


@pytest.mark.parametrize(
    "options",
    [
        {"draws": 0},
        {"draws": 1.5},
        {"permutations": -1},
        {"draw_size": 16},
        {"seed": -1},
        {"threads": 0},
        {"method": "lasso"},
        {"states": "five"},
        {"progress": "yes"},
    ],
)
def test_a_bad_option_is_named(options):
    _, X, y = noise(5, 12, 10)
    with pytest.raises(gs.OptionError, match=next(iter(options))):
        gs.select_genes(X, y, **{"method": "gpas"} | options)


def test_too_few_draws_get_a_warning():
    _, X, y = noise(6, 500, 10)
    with pytest.warns(gs.GenesiftWarning, match="draws=5000"):
        gs.select_genes(X, y, draws=100, permutations=0)


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        ("g\ta\tb\nx\t1\t2\ny\t2\t1\n", "sample\tclass\na\tA\nb\tA\n", "class"),
        ("g\ta\tb\nx\t1\t2\ny\t2\t1\n", "sample\tclass\na\tT\nc\tN\n", '"c"'),
        ("g\ta\tb\nx\t1\t2\ny\t2\toops\nz\t1\t1\n", "sample\tclass\na\tA\nb\tB\n", "oops"),
        ("g\ta\tb\nx\t1\t1\ny\t2\t2\n", "sample\tclass\na\tA\nb\tB\n", "constant"),
    ],
)
def test_bad_data_gets_one_message_and_spares_earlier_results(
    cli, tmp_path, table, labels, message
):
    good = (CASES / "04_expr.tsv", "--labels", CASES / "04_labels_shuffled.tsv")
    cli("select", *good, "--draws", 100, "--no-report", "-o", "out")
    before = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    (tmp_path / "x.tsv").write_text(table)
    (tmp_path / "y.tsv").write_text(labels)
    bad = ("x.tsv", "--labels", "y.tsv", "--transform", "none")
    failed = cli("select", *bad, "--method", "gpas", "-q", "-o", "out", "--overwrite", status=1)
    assert message in failed.stderr
    assert failed.stderr.count("\n") == 1
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize("classes", [2, 3])
def test_a_small_study_of_unlike_tissues_is_not_said_to_lack_signal(classes):
    rng, X, y = noise(0, 1000, 3 * classes, classes)
    tissues = pd.get_dummies(y).to_numpy() @ rng.normal(0, 10, (classes, 1000))
    result = gs.select_genes(X + tissues, y, draws=20_000)
    assert result.significant.empty
    assert "method='moderated'" in result.finding()


@pytest.mark.parametrize(("genes", "draws"), [(5, 2000), (70, 7000), (5100, 500_000)])
def test_the_default_draws_follow_the_genes(genes, draws):
    _, X, y = noise(7, genes, 8)
    assert gs.select_genes(X, y, method="gpas", permutations=0).parameters["draws"] == draws


def test_the_real_labels_alone_give_the_whole_runs_rates():
    rng = np.random.default_rng(8)
    X, y = rng.integers(0, 3, size=(60, 25)).astype(np.uint8), np.arange(60) % 2
    X[:, 4] = 1
    rates = real_return_rates(X.T.copy(), labelled(X, y)[1], Compute())
    scores = gs.select_genes(X, y, method="gpas").genes.set_index("gene")["score"]
    np.testing.assert_array_equal(rates, scores.reindex(range(25)))


def test_a_long_run_says_so_before_it_starts(caplog):
    def interrupt(done, total):
        raise KeyboardInterrupt

    _, X, y = noise(9, 30, 20)
    with caplog.at_level(logging.INFO, "genesift"):
        gs.select_genes(X, y, draws=1000)
        assert "will take" not in caplog.text
        with pytest.raises(KeyboardInterrupt):
            gs.select_genes(X, y, draws=10**13, threads=1, progress=interrupt)
    assert "days on 1 thread" in caplog.text
