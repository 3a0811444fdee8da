"""SAM against R's samr."""

import numpy as np
import pytest

from genesift._runtime.compute import Compute
from genesift.matrix import Design, labelled
from genesift.selection import SELECTORS
from oracles.samr import is_installed, run_samr


def sam(matrix, design, **options):
    return SELECTORS["sam"].rank(matrix, design, Compute(), **options)


def test_golub_check_values(golub):
    matrix, design = labelled(*golub)
    ranking = sam(matrix, design, permutations=0)
    assert ranking.parameters["s0"] == pytest.approx(0.0606485918852, abs=1e-12)
    assert list(matrix.genes[ranking.order[:2]]) == ["M27891_at", "D88422_at"]
    assert ranking.score[ranking.order[:2]] == pytest.approx([8.440546817, 6.691466320], abs=1e-9)


def uneven(sizes, genes):
    rng = np.random.default_rng(genes)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), genes)) * rng.lognormal(0, 0.7, genes)
    X[:, : genes // 8] += np.outer(y, rng.normal(size=genes // 8))
    return X, y


@pytest.mark.parametrize("table", ["golub", ((12, 15), 300), ((8, 11, 9), 900)], ids=str)
def test_every_gene_and_the_delta_table_match_samr(table, golub, tmp_path):
    if not is_installed():
        pytest.skip("needs R's samr")
    matrix, design = labelled(*(golub if table == "golub" else uneven(*table)))
    samr = run_samr(tmp_path, matrix.values, design.classes.codes, 30)
    labellings = samr["labellings"].reshape(30, -1)
    orders = np.argsort(design.classes.codes)[labellings.argsort().argsort()]

    class PermutedAsInR(Design):
        def permutations(self, seed, purpose, which, total):
            return orders[which]

    ranking = sam(matrix, PermutedAsInR(design.samples, design.classes), permutations=30)
    assert ranking.parameters["s0"] == pytest.approx(samr["s0"][0], rel=1e-12)
    np.testing.assert_allclose(ranking.score, samr["d"], atol=1e-11)
    np.testing.assert_allclose(np.sort(ranking.columns["expected"]), samr["expected"], atol=1e-11)
    assert ranking.parameters["pi0"] == pytest.approx(samr["pi0"][0], abs=2.1 / len(matrix.genes))
    # The last Δ is the largest gap itself, so rounding decides whether it calls a gene.
    ours, theirs = ranking.tables["sam_delta"][:-1], samr["deltas"].reshape(50, 8)[:-1]
    np.testing.assert_allclose(ours.delta, theirs[:, 0], atol=1e-11)
    np.testing.assert_array_equal(ours.called, theirs[:, 3])
    np.testing.assert_allclose(ours[["fdr", "fdr_90"]], np.minimum(theirs[:, 4:6], 1), rtol=0.01)
    cuts = ours.fillna({"cut_lower": -1e10, "cut_upper": 1e10})[["cut_lower", "cut_upper"]]
    np.testing.assert_allclose(cuts, theirs[:, 6:], atol=1e-11)


def test_the_cuts_call_the_stated_number_of_genes():
    X, y = uneven((10, 10), 800)
    X[:, 700:] = 0
    X[3:, 650] = np.nan
    ranking = sam(*labelled(X, y), permutations=50)
    assert ranking.parameters["s0"] > 0
    assert np.flatnonzero(np.isnan(ranking.columns["expected"])).tolist() == [650]
    for row in ranking.tables["sam_delta"].itertuples():
        beyond = (ranking.score <= row.cut_lower) | (ranking.score >= row.cut_upper)
        assert row.called == beyond.sum()
