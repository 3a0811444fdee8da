"""The moderated test and Cox's, against least squares, limma and coxph."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array

import genesift as gs
from genesift.preprocess import depths_of, fit_preprocessing
from oracles import rpeers
from support import assert_same_tables

needs_r = pytest.mark.skipif(not rpeers.are_installed(), reason="needs limma and survival")


def study(samples=18, genes=150, classes="ab", missing=0.0, seed=0):
    """Logs with unequal variances, and a sheet. The first ten genes are higher in class b."""
    rng = np.random.default_rng(seed)
    sheet = pd.DataFrame(
        {
            "label": np.resize(list(classes), samples),
            "patient": [f"p{at // len(classes)}" for at in range(samples)],
            "site": rng.permutation(np.resize(list("xyz"), samples)),
            "age": rng.uniform(20, 80, samples),
            "dose": rng.uniform(0, 3, samples),
            "time": rng.integers(1, 15, samples),
            "event": (rng.random(samples) < 0.7).astype(int),
        },
        index=[f"s{at:03}" for at in range(samples)],
    )
    values = rng.normal(size=(samples, genes)) / np.sqrt(rng.gamma(3, 1, genes))
    values[:, :10] += 3 * (sheet[["label"]] == "b").to_numpy()
    values[rng.random(values.shape) < missing] = np.nan
    return pd.DataFrame(values, sheet.index, [f"g{at:03}" for at in range(genes)]), sheet


def moderated(X, y, **options):
    return gs.select_genes(X, y, method="moderated", transform="none", **options)


def by_gene(result):
    return result.genes.set_index("gene").sort_index()


@needs_r
@pytest.mark.parametrize(
    ("classes", "formula", "missing"),
    [
        ("ab", "~ label", 0.1),
        ("ab", "~ patient + age + label", 0.03),
        ("abc", "~ site + age + label", 0),
        ("ab", "~ site + dose", 0.1),
    ],
)
def test_without_a_trend_it_is_limma(classes, formula, missing):
    X, sheet = study(classes=classes, missing=missing)
    *terms, outcome = formula[2:].split(" + ")
    result = moderated(
        X,
        sheet[outcome],
        group=sheet["patient"] if "patient" in terms else None,
        adjust=sheet[[term for term in terms if term != "patient"]],
        continuous=outcome == "dose",
    )
    ours, limma = by_gene(result), rpeers.run_peer("limma", X, sheet, formula)
    # limma's newer estimate of the prior, for genes of unequal df, differs a little.
    tolerance = 0.05 if missing else 1e-6
    assert result.parameters["prior_df"] == pytest.approx(limma["prior_df"].iloc[0], tolerance)
    np.testing.assert_allclose(ours["score"], limma.get("t", limma.get("F")), rtol=tolerance)
    np.testing.assert_allclose(np.log(ours["p_value"]), np.log(limma["p"]), rtol=tolerance)
    np.testing.assert_allclose(ours["q_value"], stats.false_discovery_control(ours["p_value"]))
    np.testing.assert_allclose(ours["mean"], limma["AveExpr"], atol=1e-12)
    if len(classes) == 2:
        np.testing.assert_allclose(ours["log2_fold_change"], limma["logFC"], atol=1e-10)


@needs_r
@pytest.mark.parametrize("formula", ["~ 1", "~ age + site", "~ age + strata(site)"])
def test_survival_is_coxph(formula):
    X, sheet = study(samples=60, genes=20, missing=0.05)
    is_stratified = "strata" in formula
    if is_stratified:  # Samples that share group and outcome would be pooled.
        sheet["time"], sheet["event"] = np.random.default_rng(0).permutation(60) + 1, 1
    X["g000"] -= sheet["time"] / sheet["time"].std()
    result = moderated(
        X,
        sheet["time"],
        event_column=sheet["event"],
        group=sheet["site"] if is_stratified else None,
        adjust=sheet[["age"] * ("age" in formula) + ["site"] * ("+ site" in formula)],
    )
    ours, coxph = by_gene(result), rpeers.run_peer("coxph", X, sheet, formula)
    np.testing.assert_allclose(ours["score"] ** 2, coxph["score"], rtol=1e-5, atol=1e-9)
    np.testing.assert_allclose(np.log(ours["hazard_ratio"]), coxph["slope"], atol=1e-6)
    assert result.genes.loc[0, ["gene", "higher_in"]].tolist() == ["g000", "high risk"]


def test_the_prior_follows_the_mean():
    rng = np.random.default_rng(0)
    levels = np.linspace(2, 12, 4000)
    X = levels + rng.normal(size=(6, 4000)) * 4 / levels
    p_values = by_gene(moderated(X, list("aaabbb")))["p_value"].to_numpy()
    for quarter in p_values.reshape(4, -1):
        assert (quarter < 0.05).mean() == pytest.approx(0.05, abs=0.025)


def test_an_outlier_moves_the_fold_change_but_hardly_the_p_value():
    X, sheet = study(samples=60)
    spoiled = X.copy()
    spoiled.loc["s000", "g003"] += 60
    clean, found = (by_gene(moderated(table, sheet["label"])).loc["g003"] for table in (X, spoiled))
    assert found["log2_fold_change"] == pytest.approx(clean["log2_fold_change"] - 2)
    assert found["q_value"] < 1e-6


def test_each_class_gets_its_markers():
    X, sheet = study(classes="abc")
    X.loc[sheet["label"] == "c", "g020"] += 5
    result = moderated(X, sheet["label"])
    markers = result.tables()["markers"]
    assert list(markers) == ["class", "rank", "gene", "log2_fold_change", "q_value"]
    assert set(markers[markers["class"] == "b"]["gene"].head(10)) == set(X.columns[:10])
    means = X["g020"].groupby(sheet["label"]).mean()
    first = markers[markers["class"] == "c"].iloc[0]
    assert first["gene"] == "g020"
    assert first["log2_fold_change"] == pytest.approx(means["c"] - means[["a", "b"]].mean())
    assert by_gene(result).loc["g020", "log2_fold_change"] == first["log2_fold_change"]
    over_b = by_gene(moderated(X, sheet["label"], reference="b")).loc["g020"]
    assert over_b["log2_fold_change"] == pytest.approx(means["c"] - means["b"])


@pytest.mark.parametrize("method", ["moderated", "t", "sam", "pairs"])
def test_every_method_gives_the_fold_change_over_the_reference(method):
    X, sheet = study()
    means = X.groupby(sheet["label"]).mean()
    for reference, other in ("ab", "ba"):
        result = gs.select_genes(X, sheet["label"], method=method, reference=reference)
        genes = by_gene(result)
        np.testing.assert_allclose(
            genes["log2_fold_change"], means.loc[other] - means.loc[reference]
        )
        assert (genes["higher_in"] == means.idxmax()).all()
        assert result.comparison == f"{other} over {reference}"
    with pytest.raises(ValueError, match='names "c", but the classes are "a", "b"'):
        moderated(X, sheet["label"], reference="c")


def test_genes_that_cannot_be_tested_are_left_out_and_change_nothing():
    X, sheet = study()
    more = X.assign(flat=1.1, empty=np.nan, half=X["g000"].where(sheet["label"] == "a"))
    result = moderated(more, sheet["label"])
    assert dict(result.left_out.to_numpy()) == {
        "flat": "constant",
        "empty": "no values",
        "half": "too few values, or too little spread",
    }
    pd.testing.assert_frame_equal(result.genes, moderated(X, sheet["label"]).genes)


def test_one_sample_a_class_is_refused():
    with pytest.raises(ValueError, match="some class needs two samples"):
        moderated(study(samples=2)[0], ["a", "b"])


@pytest.mark.parametrize("outcome", ["label", "time"])
def test_the_result_is_the_same_however_it_is_computed(outcome, simd_level, monkeypatch):
    X, sheet = study(samples=60, genes=2500, classes="abc", missing=0.02)
    options = {"adjust": sheet[["site", "age"]]}
    options |= {"event_column": sheet["event"]} if outcome == "time" else {}
    found = moderated(X.iloc[::-1, ::-1], sheet[outcome], threads=3, **options)
    monkeypatch.delenv("GENESIFT_SIMD")
    assert_same_tables(found, moderated(X, sheet[outcome], threads=1, **options))


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_permutation_methods_score_a_measure_by_its_slope(missing):
    X, sheet = study(missing=missing)
    fits = [stats.linregress(sheet["dose"][X[g].notna()], X[g].dropna()) for g in X]
    for method, expected in (
        ("t", [fit.slope / fit.stderr for fit in fits]),
        ("correlation", [fit.rvalue for fit in fits]),
    ):
        result = gs.select_genes(X, sheet["dose"], method=method, continuous=True, permutations=20)
        np.testing.assert_allclose(by_gene(result)["score"], expected, rtol=1e-9)
    with pytest.raises(ValueError, match="compares classes"):
        gs.select_genes(X, sheet["dose"], method="s2n", continuous=True)


@pytest.mark.parametrize("method", ["t", "sam", "s2n", "correlation"])
def test_pairs_reveal_what_patients_hide(method):
    X, sheet = study(samples=20)
    X += np.random.default_rng(1).normal(size=(10, 150)).repeat(2, axis=0) * 10
    paired = gs.select_genes(X, sheet["label"], method=method, group=sheet["patient"])
    assert set(X.columns[:10]) <= set(paired.significant["gene"])
    assert len(paired.significant) < 15
    assert "paired by patient" in paired.finding()
    assert gs.select_genes(X, sheet["label"], method=method).significant.empty


def test_a_small_design_is_enumerated_and_said_to_be_too_small():
    X, sheet = study(samples=6)
    first, second = (gs.select_genes(X, sheet["label"], method="t", seed=seed) for seed in (1, 2))
    assert_same_tables(first, second)
    assert first.parameters["permutations"] == 20
    assert "too small for method='t'" in first.finding()
    assert "no evidence" not in first.finding()


def test_a_finding_names_only_significant_genes():
    X, sheet = study()
    X = X.iloc[:, 9:]
    assert moderated(X, sheet["label"]).finding() == (
        "1 of 141 genes differs between a (n = 9) and b (n = 9) at q ≤ 0.1. The top gene is g009."
    )
    null = X.iloc[:, 1:]
    assert moderated(null, sheet["label"]).finding().endswith("There is no evidence of signal.")
    assert "a very large difference" in moderated(null[:6], sheet["label"][:6]).finding()
    assert "g0" not in gs.select_genes(X, sheet["label"], method="t", permutations=0).finding()


def counts(samples, genes, mean, seed=0):
    """Counts at depths that differ eightfold. The first ten genes are fourfold in class b."""
    rng, (X, sheet) = np.random.default_rng(seed), study(samples, genes)
    means = np.outer(2 ** rng.uniform(0, 3, samples), mean * rng.lognormal(size=genes))
    means[sheet["label"] == "b", :10] *= 4
    return pd.DataFrame(
        rng.poisson(means * rng.gamma(9, 1 / 9, X.shape)), X.index, X.columns
    ), sheet


def test_counts_are_fitted_by_weighted_least_squares():
    X, sheet = counts(12, 60, 30)
    _, logs = fit_preprocessing(X)
    scales, means, dispersion = depths_of(logs)
    model = np.c_[np.ones(12), sheet["age"], sheet["label"] == "b"]
    roots = (dispersion + scales / means[:, None]) ** -0.5
    expected = [
        np.linalg.lstsq(model * root[:, None], gene * root)[0][-1]
        for gene, root in zip(logs.values.T, roots, strict=True)
    ]
    result = gs.select_genes(X, sheet["label"], method="moderated", adjust=sheet["age"])
    np.testing.assert_allclose(by_gene(result)["log2_fold_change"], expected, atol=1e-10)


@pytest.mark.parametrize("terms", [[], ["site"], ["site", "age"]])
@pytest.mark.parametrize("pooled", [False, True])
def test_a_sparse_table_gives_the_dense_result(terms, pooled):
    X, sheet = counts(120, 1100, 0.05)
    X = X.astype(float).mask(np.random.default_rng(0).random(X.shape) < 0.002)
    options = {"adjust": sheet[terms], "group": np.arange(120) // 6 if pooled else None}
    dense, sparse = (
        by_gene(gs.select_genes(table, sheet["label"].tolist(), method="moderated", **options))
        for table in (X.to_numpy(), csr_array(X))
    )
    pd.testing.assert_frame_equal(
        sparse.drop(columns="rank"), dense.drop(columns="rank"), rtol=1e-4
    )


def test_repeats_are_summed_as_if_they_were_one_sample():
    X, sheet = counts(24, 200, 10)
    source = np.arange(24) // 4 * 2 + np.arange(24) % 2
    pooled = gs.select_genes(X, sheet["label"], method="moderated", group=source)
    summed = gs.select_genes(X.groupby(source).sum(), list("ab" * 6), method="moderated")
    pd.testing.assert_frame_equal(pooled.genes, summed.genes)
