"""The default selection."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.selection.auto.null import expected_genes
from oracles.pairs import g_squared, gain, planted_parity, planted_xor
from support import GOLUB, GOLUB_LABELS, SHARED, assert_same_tables, noise, table_of

needs_data = pytest.mark.skipif(not SHARED.exists(), reason="needs the public data")


@pytest.fixture(scope="module")
def every_kind():
    """Genotypes with a gene that differs in mean, one in spread alone, a pair and a triple."""
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.binomial(2, 0.5, (400, 30))

    def make_heterozygous(gene, wanted):
        wanted = wanted ^ (rng.random(400) < 0.15)
        X[:, gene] = np.where(wanted, 1, 2 * rng.integers(2, size=400))

    X[:, 0] = rng.binomial(2, 0.3 + 0.4 * y)
    make_heterozygous(1, y == 1)
    make_heterozygous(2, (y == 1) ^ (X[:, 3] == 1))
    make_heterozygous(4, (y == 1) ^ (X[:, 5] == 1) ^ (X[:, 6] == 1))
    X = pd.DataFrame(X).rename(index="s{:03}".format, columns="g{:02}".format)
    y = pd.Series(y, X.index)
    return X, y, gs.select_genes(X, y)


def test_each_kind_of_gene_is_found_with_its_evidence(every_kind):
    X, y, result = every_kind
    found = result.significant.set_index("gene").sort_index().head(7)
    assert found.index.tolist() == X.columns[:7].tolist()
    assert len(result.significant) <= 8
    assert found.evidence.tolist() == ["mean", "states", "pair", "pair", *["triple"] * 3]
    assert found.partners.tolist() == ["", "", "g03", "g02", "g05,g06", "g04,g06", "g04,g05"]
    states = X.to_numpy().T
    scores = [g_squared(states[[1]], y), gain(states[[2, 3]], y), gain(states[[4, 5, 6]], y)]
    assert found.score.iloc[[1, 2, 4]].tolist() == pytest.approx(scores)
    assert result.genes.q_value.is_monotonic_increasing
    assert "states for 1 gene, a pair for 2 genes and a triple for 3" in result.finding()


def test_significant_sets_are_listed_and_joined_into_modules(every_kind):
    sets, modules = every_kind[2].sets, every_kind[2].modules
    assert set(sets.genes[sets.p_value <= 0.05]) == {"g02,g03", "g04,g05,g06"}
    assert sets.p_value.is_monotonic_increasing
    members = modules.melt("module", ["gene_a", "gene_b"]).groupby("module").value.nunique()
    assert sorted(members) == [2, 3]


def test_the_return_rate_is_that_of_gpas(every_kind):
    X, y, result = every_kind
    rates = gs.select_genes(X, y, method="gpas", permutations=0).genes.set_index("gene").score
    assert result.genes.return_rate.tolist() == rates[result.genes.gene].tolist()


def test_the_mean_has_four_fifths_of_the_false_discovery_rate(every_kind):
    X, y, result = every_kind
    alone = gs.select_genes(X, y, method="moderated").genes.set_index("gene").q_value
    by_mean = result.genes.query("evidence == 'mean'")
    assert by_mean.q_value.tolist() == pytest.approx(np.minimum(alone[by_mean.gene] / 0.8, 1))


@pytest.mark.parametrize(
    ("sizes", "lists"), [((9, 9), 1), ((10, 10), 2), ((19, 19, 1), 2), ((20, 20), 3), ((30, 30), 4)]
)
def test_a_list_runs_only_where_it_has_power(sizes, lists):
    result = gs.select_genes(*noise(sizes, 20))
    assert result.parameters["lists"] == ["mean", "states", "pair", "triple"][:lists]
    assert result.genes.return_rate.notna().all() == (lists > 1)
    assert {"sets", "modules"} <= result.tables().keys()


@pytest.mark.parametrize(("sizes", "permutations"), [((4, 4), None), ((40, 40), 0)])
def test_with_one_list_the_table_is_the_moderated_tests(sizes, permutations):
    X, y = noise(sizes, 50)
    X[:, :10] += 2 * y[:, None]
    alone = gs.select_genes(X, y, method="moderated").genes
    genes = gs.select_genes(X, y, permutations=permutations).genes
    pd.testing.assert_frame_equal(genes[alone.columns], alone)


@pytest.mark.parametrize("genes", [1, 2, 3])
def test_a_table_of_very_few_genes(genes):
    X, y = noise((40, 40), genes)
    result = gs.select_genes(np.column_stack([X, np.ones(80)]), y)
    assert len(result.genes) == genes
    assert len(result.sets) == [0, 1, 4][genes - 1]


@pytest.mark.parametrize("shape", ["bimodal", "bell", "band"])
def test_a_pair_of_expression_values_comes_first(shape):
    X, y, pair = planted_xor(shape, 100, 100, seed=0)
    result = gs.select_genes(X, y)
    assert tuple(result.significant.gene[:2]) == pair
    assert (result.sets.states[0] == "median") == (shape == "bell") or shape == "bimodal"


def test_past_the_limit_triples_are_grown_from_the_best_pairs():
    X, y, triple = planted_parity(3, 1100, 100, seed=0, flipped=0)
    result = gs.select_genes(X, y, permutations=2)
    # The best third of all pairs are grown, so the triple is met unless all three of its are poor.
    assert result.sets.genes[0] == ",".join(triple)


def test_order_threads_and_level_change_nothing(simd_level, monkeypatch):
    X, y, _ = planted_xor("bimodal", 40, 60, seed=0)
    shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    result = gs.select_genes(shuffled, y, threads=3)
    monkeypatch.delenv("GENESIFT_SIMD")
    assert_same_tables(result, gs.select_genes(X, y, threads=1))


def test_an_executor_changes_nothing(every_kind):
    X, y, result = every_kind
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same_tables(result, gs.select_genes(X, y, executor=pool))


def test_progress_only_rises(every_kind):
    calls = []
    gs.select_genes(*every_kind[:2], progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


def test_a_long_search_is_announced_before_it_starts():
    def stop(*_):
        raise KeyboardInterrupt

    X = np.random.default_rng(0).integers(3, size=(60, 120_000), dtype=np.int8)
    with gs.notes.collect() as notes, pytest.raises(KeyboardInterrupt):
        gs.select_genes(X, np.arange(60) % 5, permutations=100, threads=1, progress=stop)
    assert any("will take about" in note.text for note in notes)


@pytest.mark.parametrize("design", ["plain", "paired", "batch", "continuous"])
def test_about_one_null_run_in_ten_calls_a_gene(design):
    called = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y, level, options = rng.normal(size=(60, 15)), np.arange(60) % 2, np.arange(60) // 2, {}
        if design == "paired":
            X, options = X + 2 * rng.normal(size=(30, 15))[level], {"group": level}
        elif design == "batch":
            batch = y ^ (rng.random(60) < 0.2)
            X, options = X * (1 + batch[:, None]) + batch[:, None], {"adjust": batch.astype(str)}
        elif design == "continuous":
            y, options = rng.normal(size=60), {"continuous": True}
        called += not gs.select_genes(X, y, seed=seed, threads=1, **options).significant.empty
    assert called <= 6


def test_the_tail_is_right_on_average_for_exponential_scores():
    rng = np.random.default_rng(0)
    best = rng.exponential(2, (4000, 50)).max(axis=1)
    chances = [expected_genes(c[None], [rng.exponential(2, 1000)], 1, 20)[0] for c in best]
    assert np.mean(np.array(chances) <= 0.01) == pytest.approx(0.01, abs=0.005)


def test_the_report_counts_the_classes_in_each_cell_of_a_set(every_kind):
    X, y, result = every_kind
    rank = result.sets.genes.tolist().index("g02,g03") + 1
    [axes] = result.plot("set", rank).axes
    counts = pd.crosstab([X.g02, X.g03], y).to_numpy().ravel()
    assert [int(text.get_text()) for text in axes.texts] == counts.tolist()
    assert len(result.plot("sets").axes) == 1 + 3


def test_an_option_of_gpas_means_gpas(cli, every_kind, tmp_path):
    X, y, _ = every_kind
    assert gs.select_genes(X, y, draws=3000, permutations=0).parameters["method"] == "gpas"
    with pytest.raises(gs.OptionError, match="draws"):
        gs.select_genes(X, y, method="auto", draws=3000)
    golub = ("select", GOLUB, "--labels", GOLUB_LABELS, "--permutations", 0)
    assert "returns" in table_of(cli(*golub, "--draws", 40_000))
    assert "evidence" in table_of(cli(*golub))


def test_golub_has_750_genes_or_more():
    X = gs.read_expression(GOLUB)
    assert len(gs.select_genes(X, gs.read_labels(GOLUB_LABELS, samples=X.index)).significant) >= 750


@needs_data
@pytest.mark.parametrize("name", ["2w20_h01", "3w20_h02", "het75", "missing", "continuous"])
def test_the_causal_snps_of_gametes_come_first(name):
    X = pd.read_csv(SHARED / "genotypes" / f"{name}.tsv.gz", sep="\t")
    y = X.pop(X.columns[-1])
    result = gs.select_genes(X, y, continuous=name == "continuous")
    causal = {snp for snp in X if "P" in snp}
    assert set(result.significant.gene[: len(causal)]) == causal
    assert len(result.significant) <= len(causal) + 1
