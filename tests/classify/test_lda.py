import numpy as np
import pytest

import genesift as gs
from genesift._classifiers.lda import Lda, choose_genes
from genesift._runtime.compute import Compute
from genesift.matrix import labelled
from oracles.classifiers import expressed, forward_selection, lda_scores, planted


@pytest.mark.parametrize("genes", [1, 7, 19, 70])
@pytest.mark.parametrize(("sizes", "power"), [((12, 7), 3), ((8, 9, 4), 3), ((5, 4, 6, 3, 4), 2)])
def test_scores_match_the_oracle_with_more_genes_than_samples_or_fewer(sizes, power, genes):
    matrix, design = labelled(*planted(sizes, genes))
    new = planted(sizes, genes, seed=1)[0].to_numpy()
    for fit, constants in ((Lda.fit, (power, 0.5)), (Lda.fit_adapted, (1.5, 3))):
        expected = lda_scores(matrix.values, design.classes.codes, new, *constants)
        np.testing.assert_allclose(fit(matrix, design, Compute()).scores(new), expected, atol=1e-10)


def test_a_fit_is_the_same_bits_at_any_simd_level_and_thread_count(simd_level, monkeypatch):
    matrix, design = labelled(*planted((30, 21, 9), 700, missing=0.05))
    ours = Lda.fit(matrix, design, Compute(threads=3))
    monkeypatch.setenv("GENESIFT_SIMD", "baseline")
    for name, array in vars(Lda.fit(matrix, design, Compute(threads=1))).items():
        np.testing.assert_array_equal(getattr(ours, name), array)


@pytest.mark.parametrize("sizes", [(12, 7), (8, 9, 4)])
def test_a_short_signature_matches_the_oracle(sizes):
    matrix, design = labelled(*planted(sizes, 30))
    expected = forward_selection(matrix.values, design.classes.codes, 9)
    assert choose_genes(matrix, design, Compute(), 9).tolist() == expected


def test_a_short_signature_passes_over_copies_of_its_best_gene():
    X, y = planted((60, 60), 100, shift=0)
    rng, effect = np.random.default_rng(1), np.where(y == "c1", 1.0, 0.0)[:, None]
    X.iloc[:, :20] = 2 * effect + rng.normal(size=(120, 1)) + 0.05 * X.iloc[:, :20]
    X.iloc[:, 20:25] += 1.5 * effect
    own, by_t = (gs.train_classifier(X, y, method=m, top=6, turns=3) for m in ("lda", "t"))
    assert by_t.genes.isin(X.columns[:20]).all()
    assert own.genes.isin(X.columns[20:25]).sum() >= 4


def test_the_covariance_cancels_noise_that_genes_share():
    X, y = planted((40, 40), 200, shift=1.5)
    rng = np.random.default_rng(0)
    X += 3 * rng.normal(size=(80, 1)) * rng.normal(size=200)
    errors = gs.validate(X, y, classifier=["lda", "dlda"]).summary.set_index("classifier")["error"]
    assert errors["lda"] < errors["dlda"] / 2


def test_missing_cells_and_absent_genes_cost_little():
    (X, y), (new, truth) = expressed(genes=1500), expressed((100, 100), 1500, seed=1)
    rng = np.random.default_rng(0)
    model = gs.train_classifier(X.mask(rng.random(X.shape) < 0.2), y, turns=5)
    calls = model.predict(new.mask(rng.random(new.shape) < 0.1).iloc[:, np.arange(1500) % 4 > 0])
    assert (calls["class"] == truth.to_numpy()).mean() > 0.95
    assert (calls["flag"] == "").all()
    assert calls["adapted"].mean() < 0.05


def test_a_table_with_a_fifth_of_the_genes_is_flagged_unless_they_carry_the_weight():
    (X, y), (new, _) = expressed(genes=1000), expressed(genes=1000, seed=1)
    model = gs.train_classifier(X, y, turns=5)
    with pytest.warns(gs.GenesiftWarning):
        markers, others = model.predict(new.iloc[:, :200]), model.predict(new.iloc[:, 800:])
    assert (markers["flag"] == "").all()
    assert (others["flag"] == "too few values").all()
