"""Gene sets in a ranking, with limma's camera as the oracle."""

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from oracles import rpeers

GENES = pd.Index([f"g{number}" for number in range(600)])


def study(seed, classes=2):
    """The first 300 genes form ten correlated sets."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(24, 600)) * rng.lognormal(0, 0.3, 600)
    X[:, :300] += 0.6 * np.repeat(rng.normal(size=(24, 10)), 30, axis=1)
    sets = {f"module {n}": GENES[30 * n : 30 * n + 30] for n in range(10)}
    sets |= {f"random {n}": rng.choice(GENES, 4 + 9 * n, replace=False) for n in range(10)}
    return pd.DataFrame(X, columns=GENES), np.arange(24) % classes, sets


@pytest.mark.parametrize("outcome", ["classes", "paired", "continuous"])
def test_p_values_equal_cameras(outcome):
    if not rpeers.are_installed():
        pytest.skip("needs R's limma")
    X, y, sets = study(0)
    X.iloc[:, :30] += y[:, None]
    sheet = pd.DataFrame({"y": y, "pair": [f"p{n // 2}" for n in range(24)]})
    if outcome == "continuous":
        sheet["y"] = y + np.linspace(0, 1, 24)
    options = {
        "classes": {},
        "paired": {"group": sheet["pair"]},
        "continuous": {"continuous": True},
    }
    result = gs.select_genes(X, sheet["y"], method="moderated", gene_sets=sets, **options[outcome])
    formula = "~ pair + y" if outcome == "paired" else "~ y"
    expected = rpeers.run_camera(X, sheet, formula, sets).loc[result.gene_sets["set"]]
    found = result.gene_sets
    # limma approximates the normal deviate of a t.
    np.testing.assert_allclose(
        found[["p_value", "q_value"]], expected[["PValue", "FDR"]], rtol=2e-3
    )
    np.testing.assert_allclose(found["correlation"], expected["Correlation"], atol=1e-9)
    assert found["direction"].tolist() == expected["Direction"].str.lower().tolist()
    assert found["genes"].tolist() == expected["NGenes"].tolist()


def test_correlated_sets_are_not_called_without_a_difference():
    called = []
    for seed in range(40):
        X, y, sets = study(seed)
        tests = gs.select_genes(X, y, method="moderated", gene_sets=sets).gene_sets
        called.append((tests["q_value"] <= 0.1).any())
    assert np.mean(called) <= 0.2


def test_each_of_several_classes_gets_its_sets():
    X, y, sets = study(1, classes=3)
    X.iloc[y == 2, 30:60] += 3
    result = gs.select_genes(X, y, method="t", gene_sets=sets)
    assert result.gene_sets.loc[0, ["set", "class", "direction"]].tolist() == ["module 1", 2, "up"]
    assert "led by module 1" in result.finding()
    assert "gene_sets" in result.figures
