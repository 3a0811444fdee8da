"""Clusters against gene sets and sample traits, with SciPy as the oracle."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genesift as gs
from genesift.io.gene_sets import read_gene_sets
from support import assert_same_tables

GENES = pd.Index([f"g{number}" for number in range(400)])
SAMPLES = pd.Index([f"s{number}" for number in range(36)])


@pytest.fixture(scope="module")
def modules():
    """Three modules of 40 genes. The first follows `treated`, and the second `age`."""
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame(
        {
            "treated": ["no", "yes"] * 18,
            "age": rng.uniform(20, 80, 36),
            "site": rng.choice(list("abc"), 36),
            "title": SAMPLES,
        },
        SAMPLES,
    )
    signals = [sheet["treated"] == "yes", -sheet["age"], rng.normal(size=36)]
    X = rng.normal(size=(36, 400))
    X[:, :120] += 2.5 * np.repeat(stats.zscore(np.array(signals, float), axis=1).T, 40, axis=1)
    sets = {f"random {n}": list(rng.choice(GENES[:350], 5 + n, replace=False)) for n in range(60)}
    sets["planted"] = [*GENES[:25], *GENES[200:210], "not measured"]
    return pd.DataFrame(X, SAMPLES, GENES), sets, sheet


@pytest.mark.parametrize(
    "call", [gs.qt_clusters, lambda X, **options: gs.kmeans_clusters(X, 6, **options)]
)
def test_enrichment_equals_the_hypergeometric_test(call, modules):
    X, sets, _ = modules
    result = call(X, of="genes", gene_sets=sets)
    labels = result.labels[GENES.isin([gene for genes in sets.values() for gene in genes])]
    p_values = {
        (name, number): stats.hypergeom.sf(
            (inside & labels.index.isin(genes)).sum() - 1,
            len(labels),
            labels.index.isin(genes).sum(),
            inside.sum(),
        )
        for number in set(labels) - {0}
        for inside in [labels == number]
        for name, genes in sets.items()
    }
    expected = pd.DataFrame({"p_value": p_values})
    expected["q_value"] = stats.false_discovery_control(expected["p_value"])
    found = result.gene_sets.set_index(["set", "cluster"])
    np.testing.assert_allclose(found[["p_value", "q_value"]], expected.loc[found.index], rtol=1e-9)
    assert set(expected.query("q_value <= 0.1").index) <= set(found.index)
    best = result.gene_sets.iloc[0]
    assert (best["set"], best["cluster"]) == ("planted", result.labels["g0"])
    assert set(best["members"].split(",")) == set(GENES[:25])
    assert f"planted in cluster {best['cluster']}" in result.finding()


def test_the_probes_of_one_gene_count_once_and_match_in_any_case(modules):
    X, _, _ = modules
    symbols = {gene: f"Gene{number // 10}" for number, gene in enumerate(GENES)}
    sets = {"one": ["GENE0"], "all": [name.upper() for name in symbols.values()]}
    tests = gs.qt_clusters(X, of="genes", gene_sets=sets, gene_names=symbols).gene_sets
    row = tests.set_index("set").loc["one"]
    assert (row["genes"], row["cluster_size"], row["p_value"]) == (1, 4, pytest.approx(4 / 40))


def test_sets_of_other_ids_are_refused_with_both_kinds_shown(modules):
    with pytest.raises(gs.DataError, match=r'"g0".*"TP53".*gene_names'):
        gs.qt_clusters(modules[0], of="genes", gene_sets={"p53": ["TP53", "MDM2"]})


def test_traits_equal_the_tests_of_each_clusters_mean_profile(modules):
    X, _, sheet = modules
    result = gs.qt_clusters(X, of="genes", labels=sheet)
    assert set(result.traits["trait"]) == {"treated", "age", "site"}
    for row in result.traits.itertuples():
        profile = stats.zscore(X.loc[:, result.labels == row.cluster].to_numpy()).mean(axis=1)
        if row.trait == "age":
            assert (row.r, row.p_value) == pytest.approx(
                tuple(stats.pearsonr(profile, sheet["age"]))
            )
        else:
            levels = dict(list(pd.Series(profile, SAMPLES).groupby(sheet[row.trait])))
            assert row.p_value == pytest.approx(stats.f_oneway(*levels.values()).pvalue)
            assert row.higher_in == max(levels, key=lambda level: levels[level].mean())
    best = result.traits.head(2).set_index("trait")["cluster"].to_dict()
    assert best == {"treated": result.labels["g0"], "age": result.labels["g40"]}


def test_repeated_samples_of_a_patient_count_once():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(6), 6)
    X = np.repeat(rng.normal(size=(6, 10)), 20, axis=1)[patients] + 0.2 * rng.normal(size=(36, 200))
    sheet = pd.DataFrame({"patient": [f"p{n}" for n in patients], "sex": patients % 2}, SAMPLES)
    traits = gs.kmeans_clusters(pd.DataFrame(X, SAMPLES), 10, of="genes", labels=sheet).traits
    by_trait = traits.groupby("trait")["p_value"].min()
    assert by_trait["patient"] < 1e-10
    assert by_trait["sex"] > 0.005


def test_clusters_of_samples_get_fishers_test(modules):
    X, _, sheet = modules
    result = gs.kmeans_clusters(X.iloc[:, :40], 2, of="samples", labels=sheet)
    best = result.traits.iloc[0]
    assert best["trait"] == "treated"
    assert best["p_value"] == pytest.approx(
        2 * stats.fisher_exact([[18, 0], [0, 18]], "greater")[1]
    )
    assert set(sheet["treated"][result.labels == best["cluster"]]) == {best["higher_in"]}


def test_the_order_of_the_inputs_changes_nothing(modules):
    X, sets, sheet = modules
    first = gs.qt_clusters(X, of="genes", gene_sets=sets, labels=sheet)
    sets = {name: genes[::-1] for name, genes in reversed(sets.items())}
    turned = X.iloc[::-1, ::-1]
    assert_same_tables(
        first, gs.qt_clusters(turned, of="genes", gene_sets=sets, labels=sheet.iloc[::-1, ::-1])
    )


@pytest.mark.parametrize(
    "words", [["qt"], ["kmeans", "-k", 4], ["kmeans", "-k", 2, "--of", "samples"]]
)
def test_the_commands_write_the_same_files_for_a_shuffled_table(
    words, modules, saved, cli, tmp_path
):
    X, sets, sheet = modules
    gmt = saved("".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()))
    options = ["--labels", saved(sheet.to_csv(index_label="sample"), "sheet.csv")]
    options += [] if "samples" in words else ["--gene-sets", gmt]
    shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    for name, table in (("a", X), ("b", shuffled)):
        cli(*words, saved(table.T.to_csv(sep="\t"), "table.tsv"), *options, "-o", name)
    names = {path.name for path in (tmp_path / "a").iterdir()} - {"run.json"}
    assert "traits.tsv" in names
    assert ("gene_sets.tsv" in names) == ("samples" not in words)
    # k-means lists its rows in the table's order.
    for name in names - {"clusters.tsv" * (words[0] == "kmeans")}:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes(), name


def test_a_set_named_twice_is_refused(modules, saved):
    with pytest.raises(gs.DataError, match=r'line 2.*another set called "a"'):
        gs.qt_clusters(modules[0], of="genes", gene_sets=saved("a\tna\tg1\tg2\na\tna\tg3\tg4\n"))


def test_default_clusters_of_yeast_have_their_functions(shared):
    X = gs.read_expression(shared / "expression" / "spellman.tsv.gz")
    result = gs.qt_clusters(X, of="genes", gene_sets=shared / "yeast" / "go.gmt")
    enriched = result.gene_sets.query("q_value <= 0.05")
    for term in ("DNA replication", "ribosome biogenesis"):
        assert enriched["set"].str.endswith(term).any()
    assert result.summary.query("size >= 20")["cluster"].isin(enriched["cluster"]).mean() > 0.85


@pytest.mark.parametrize("separator", "\t;,")
def test_a_gene_set_file_may_come_from_a_spreadsheet(separator, saved):
    text = "cell cycle|na|CDK1|CCNB1|PLK1\r\nDNA damage response||ATM|TP53|\r\n"
    sets = {"cell cycle": ["CDK1", "CCNB1", "PLK1"], "DNA damage response": ["ATM", "TP53"]}
    assert read_gene_sets(saved(text.replace("|", separator))) == sets
