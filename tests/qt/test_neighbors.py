import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.qt import find_neighbors
from oracles import qt as oracle
from support import CASES


@pytest.fixture
def small():
    return gs.read_expression(CASES / "15_missing_constant.tsv")


def around(X, *target, threshold=0.9, of="genes", **options):
    return gs.neighbors(X, *target, of=of, threshold=threshold, transform="none", **options)


@pytest.mark.parametrize("similarity", ["pearson", "spearman", "jackknife"])
@pytest.mark.parametrize("mode", [{}, {"inverse": True}, {"absolute": True}])
def test_neighbours_equal_the_oracle(similarity, mode):
    rng = np.random.default_rng(0)
    table = rng.integers(9, size=(120, 10)).astype(float)
    table[1:][rng.random((119, 10)) < 0.2] = np.nan
    sign = -1 if "inverse" in mode else 1
    scores = [oracle.score(sign * table[0], row, similarity, "absolute" in mode) for row in table]
    expected = {row: s / 1e9 for row, s in enumerate(scores) if s is not None and s >= 2e8}
    found = around(table.T, 0, threshold=0.2, similarity=similarity, **mode)
    assert dict(zip(found["id"], found["r"].abs(), strict=True)) == pytest.approx(expected)
    assert found["r"].abs().is_monotonic_decreasing
    assert (found["r"] < 0).any() == bool(mode)
    assert found["overlap"].tolist() == np.isfinite(table[found["id"]]).sum(axis=1).tolist()


def test_a_gene_heads_its_own_list_and_has_an_inverse(small):
    assert around(small, "up2").to_numpy().tolist() == [["up2", 1, 5], ["up1", 1, 5]]
    assert around(small, "up1", inverse=True).to_numpy().tolist() == [["down", -1, 6]]
    assert around(small.T, "UP1", of="samples")["id"].tolist() == ["up1", "up2"]


def test_every_form_of_a_class_vector_gives_the_same_list(golub):
    X, y = golub
    signs = pd.Series(np.where(y == "AML", 1, -1), index=y.index)
    expected = around(X, signs.tolist(), threshold=0.6)
    np.testing.assert_allclose(expected["r"], X[expected["id"]].corrwith(signs), atol=1e-9)
    assert len(expected) == (X.corrwith(signs) >= 0.6).sum()
    for target in ({"vector": signs[::-1]}, {"vector": signs.to_dict()}, {"labels": y[::-1]}):
        assert around(X, threshold=0.6, **target).equals(expected)
    opposite = around(X, threshold=0.6, labels=y, positive="ALL", inverse=True)
    assert opposite["id"].equals(expected["id"])


def test_samples_without_a_value_take_no_part(small):
    found = around(small, [1, 2, None, None, None, 6])
    assert found[["id", "overlap"]].to_numpy().tolist() == [["up1", 3], ["up2", 3]]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("dwon", {}, 'nearest: "down"'),
        ("a", {}, "of='samples'"),
        ("flat", {}, r"left out \(constant"),
        ("down", {"most_variable": 2}, "left out"),
        ([1, 2, 3], {}, "3 values, but .* 6 samples"),
        ([2] * 6, {}, "constant"),
        (list("abcdef"), {}, "numbers"),
        ([1, 2, 3, 4, 5, np.inf], {}, "infinity"),
        ({"a": 1, "b": 2}, {}, "no value for 4 samples"),
        (None, {}, "exactly one"),
        ("up1", {"inverse": True, "absolute": True}, "use one"),
        (None, {"labels": list("xxyyzz")}, "3 classes"),
        (None, {"labels": list("xxxyyy"), "positive": "q"}, 'no class "q"'),
    ],
)
def test_bad_targets_are_refused(small, target, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        around(small, target, **options)


def test_a_gene_symbol_in_a_description_is_suggested(small):
    small.attrs["descriptions"] = {"down": "estrogen receptor (ESR1)"}
    with pytest.raises(gs.DataError, match='description of "down"'):
        around(small, "ESR1")


def test_the_result_lists_what_was_left_out(small):
    found = find_neighbors(small, "up1", of="genes", threshold=0.9, transform="none")
    assert sorted(found.left_out["id"]) == ["empty", "flat", "two_points"]
    assert 'for 1 gene, led by "up2"' in found.finding()
