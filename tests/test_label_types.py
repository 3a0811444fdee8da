"""Labels of any type that Python users have give the result of the same labels as text."""

import numpy as np
import pandas as pd
import pytest

import genesift as gs

SECOND = np.arange(24) % 2 == 1
KINDS = {
    "bool array": SECOND,
    "bool list": SECOND.tolist(),
    "nullable bool": pd.Series(SECOND, dtype="boolean"),
    "uint8": SECOND.astype(np.uint8),
    "float": SECOND.astype(float),
    "signs": np.where(SECOND, 1, -1),
    "nullable int": pd.Series(SECOND.astype(int), dtype="Int64"),
    "categorical": pd.Categorical(np.where(SECOND, "b", "a"), categories=["unused", "b", "a"]),
    "numpy text": np.where(SECOND, "b", "a"),
    "tuple": tuple(np.where(SECOND, "b", "a").tolist()),
}
X = np.random.default_rng(0).normal(size=(24, 30)) + 4 * np.outer(SECOND, np.arange(30) < 8)
TEXT = np.where(SECOND, "b", "a").tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_every_call_takes_them(kind, tmp_path):
    y = KINDS[kind]
    selection = gs.select_genes(X, y, draws=500, checkpoint=tmp_path / "run.npz")
    expected = gs.select_genes(X, TEXT, draws=500).genes["score"].tolist()
    assert selection.genes["score"].tolist() == expected
    assert gs.merge_shards([tmp_path / "run.npz"]).genes["higher_in"][0] == y[1]
    assert gs.find_pairs(X, y).pairs.equals(gs.find_pairs(X, TEXT).pairs)
    assert gs.validate(X, y, method="t", top=5, turns=3).summary["error"][0] == 0
    gs.train_classifier(X, y, top=5).save(tmp_path / "model.json")
    assert gs.load_classifier(tmp_path / "model.json").predict(X)["class"].tolist() == list(y)
    found = gs.discover_classes(X[:8], train=X[8:], labels=list(y)[8:], components=2)
    assert found.samples["class"].tolist() == list(y)[:8]


def test_results_with_boolean_classes_draw(tmp_path):
    for result in (
        gs.select_genes(X, SECOND, draws=500),
        gs.find_pairs(X, SECOND),
        gs.validate(X, SECOND, method="t", top=5, turns=3),
    ):
        result.save_report(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert "could not be drawn" not in page
        assert "<svg" in page
