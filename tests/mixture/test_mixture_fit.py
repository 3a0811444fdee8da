import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import genesift as gs
from genesift.mixture import class_parameters, log_posteriors
from oracles.mixture import blobs, em

INITS = ["hartigan", "kmeans++", "random"]


def as_bytes(fit):
    parts = fit.weights, fit.means, fit.sds, fit.posteriors, np.array(fit.objective)
    return [part.tobytes() for part in parts]


def assert_sound(fit):
    for part in (fit.weights, fit.means, fit.sds, fit.posteriors, fit.bic):
        assert np.isfinite(part).all()
    assert (fit.sds > 0).all()
    assert_allclose(fit.posteriors.sum(axis=1), 1)


def test_the_original_example():
    train = np.transpose([[1.01, -1.32, -0.93, 0.56, 1.67], [-1.21, -2.31, 0.74, 2.78, 4.70]])
    test = np.transpose([[1.92, 2.45, -0.78, 3.21], [2.82, 3.57, 1.77, 3.43]])
    means = [[-0.65398, -0.69958], [0.78583, 0.99953]]
    start = [0.5, 0.5], means, [[0.55307, 0.56101], [0.79989, 0.61332]]
    options = {"train": train, "labels": [1, 1, 2, 2, 2], "start": start, "prior": False}
    before = gs.fit_mixture(test, 2, max_iter=0, **options)
    assert before.log_likelihood == pytest.approx(-78.734254, abs=1e-6)
    fit = gs.fit_mixture(test, 2, **options)
    assert_allclose([fit.log_likelihood, fit.aic, fit.bic], [-28.576338, 75.152676, 76.927697])
    assert_allclose(fit.weights, [0, 1], atol=1e-9)
    assert_allclose(fit.means, [[-0.155, -1.76], [1.157143, 2.83]], atol=1e-6)
    assert_allclose(fit.sds, [[1.165, 0.55], [1.473380, 1.189165]], atol=1e-6)
    assert fit.labels.tolist() == [2, 2, 2, 2]


def test_a_large_offset_costs_no_precision():
    fit = gs.fit_mixture(1e9 + np.arange(3.0)[:, None], 1, prior=False)
    assert fit.sds.item() ** 2 == pytest.approx(2 / 3, rel=1e-12)


@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("known", [0, 2])
@pytest.mark.parametrize(("samples", "genes"), [(61, 1), (130, 21), (700, 570)])
def test_em_follows_the_definition(prior, missing, known, samples, genes):
    X, classes, start = blobs(samples, genes, 3, missing=missing)
    is_train = (classes < known) & (np.arange(samples) < 40)
    test, train, codes = X[~is_train], X[is_train], classes[is_train]
    training = {"train": train, "labels": codes} if known else {}
    fit = gs.fit_mixture(test, 3, start=start, prior=prior, max_iter=2, tol=0, **training)
    expected, posteriors, likelihood, objective = em(
        test, start, 2, prior=prior, train=train, codes=codes
    )
    for ours, theirs in zip((fit.weights, fit.means, fit.sds), expected, strict=True):
        assert_allclose(ours, theirs, atol=1e-9)
    assert_allclose(fit.posteriors, posteriors, atol=1e-9)
    assert_allclose([fit.log_likelihood, fit.objective], [likelihood, objective], rtol=1e-11)
    assert fit.iterations == 2


@pytest.mark.filterwarnings("ignore:Best performing")
def test_plain_likelihood_equals_scikit_learns():
    mixture = pytest.importorskip("sklearn.mixture")
    X, _, (weights, means, sds) = blobs(300, 12, 4)
    start = {"weights_init": weights, "means_init": means, "precisions_init": sds**-2}
    theirs = mixture.GaussianMixture(
        4, covariance_type="diag", reg_covar=0, max_iter=20, tol=0, **start
    ).fit(X)
    fit = gs.fit_mixture(X, 4, start=(weights, means, sds), prior=False, max_iter=20, tol=0)
    assert_allclose([fit.log_likelihood, fit.bic], [300 * theirs.score(X), theirs.bic(X)], 1e-12)
    assert_array_equal(fit.labels, theirs.predict(X) + 1)


@pytest.mark.parametrize("init", INITS)
def test_same_bytes_at_any_level_thread_count_and_layout(init, simd_level, monkeypatch):
    X = blobs(1100, 270, 4, missing=0.05 * (init == "random"))[0]
    options = {"init": init, "starts": 3, "max_iter": 3, "tol": 0}
    fit = gs.fit_mixture(np.asfortranarray(X), 4, threads=3, **options)
    monkeypatch.delenv("GENESIFT_SIMD")
    assert as_bytes(fit) == as_bytes(gs.fit_mixture(X, 4, threads=1, **options))


def test_the_order_of_named_rows_and_columns_does_not_matter():
    X = pd.DataFrame(blobs(50, 20, 3)[0]).add_prefix("g").add_prefix("s", axis=0)
    fit, mirrored = gs.fit_mixture(X, 3, starts=5), gs.fit_mixture(X.iloc[::-1, ::-1], 3, starts=5)
    assert_array_equal(fit.means, mirrored.means[:, ::-1])
    assert_array_equal(fit.posteriors, mirrored.posteriors[::-1])
    assert fit.predict(X.iloc[:, ::-1]).equals(fit.labels)


@given(st.integers(0, 999), st.integers(1, 30), st.booleans(), st.sampled_from([0, 0.3]))
def test_no_iteration_lowers_the_objective(seed, genes, prior, missing):
    X, _, start = blobs(40, genes, 3, missing=missing, seed=seed)
    path = [gs.fit_mixture(X, 3, start=start, prior=prior, max_iter=n, tol=0) for n in range(6)]
    assert all(b.objective >= a.objective - 1e-7 for a, b in itertools.pairwise(path))


@given(st.integers(0, 999), st.sampled_from(INITS))
def test_more_starts_never_lower_the_objective(seed, init):
    X = blobs(40, 15, 4, seed=seed)[0]
    fits = [gs.fit_mixture(X, 4, init=init, starts=starts, seed=seed) for starts in (1, 4, 16)]
    assert fits[0].objective <= fits[1].objective <= fits[2].objective
    assert fits[2].labels.equals(fits[2].predict(X))
    assert (np.diff(np.bincount(fits[2].labels, minlength=5)[1:]) <= 0).all()


def test_the_winning_start_gives_the_fit_again():
    X = blobs(60, 10, 3)[0]
    fit = gs.fit_mixture(X, 3)
    again = gs.fit_mixture(X, 3, start=fit.start)
    assert again.labels.equals(fit.labels)
    assert again.objective == pytest.approx(fit.objective, rel=1e-12)


def test_constant_and_empty_genes_are_left_out():
    X = blobs(30, 6, 2)[0]
    wider = np.column_stack([X, np.full(30, 0.1), np.full(30, np.nan)])
    fit = gs.fit_mixture(wider, 2)
    assert_sound(fit)
    assert fit.bic == gs.fit_mixture(X, 2).bic
    assert fit.left_out["id"].tolist() == [6, 7]
    assert fit.tables()["parameters"]["gene"].unique().tolist() == list(range(6))
    with pytest.raises(gs.DataError, match="No gene varies"):
        gs.fit_mixture(wider[:, 6:], 1)


@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize("init", INITS)
def test_awkward_samples_give_a_sound_fit(prior, init):
    X = blobs(12, 9, 3, apart=20)[0]
    options = {"prior": prior, "init": init}
    assert_sound(gs.fit_mixture(np.repeat(X[:3], 5, axis=0), 3, **options))
    assert_sound(gs.fit_mixture(X[3:], 3, train=X[:2], labels=["a", "b"], **options))
    assert_sound(gs.fit_mixture(X[:1], 2, train=X[1:3], labels=["a", "b"], **options))
    X[0], X[1::3, :4] = np.nan, np.nan
    assert_sound(gs.fit_mixture(X, 3, **options))


def test_components_that_the_samples_cannot_fill_are_refused():
    X = blobs(4, 5, 2)[0]
    with pytest.raises(gs.DataError, match="4 samples cannot fill 5 components"):
        gs.fit_mixture(X, 5)
    with pytest.raises(gs.DataError, match="too few or too alike"):
        gs.fit_mixture(np.repeat(X[:2], 10, axis=0), 3)


@pytest.mark.parametrize("prior", [True, False])
def test_a_start_that_empties_a_component_is_reported(prior):
    X, _, (weights, means, sds) = blobs(30, 5, 3)
    means[2] = 1000
    with pytest.warns(gs.GenesiftWarning, match="lost all its samples"):
        fit = gs.fit_mixture(X, 3, start=(weights, means, sds), prior=prior)
    assert_sound(fit)
    assert set(fit.labels) == {1, 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": ([1], [[0, 0]], [[1, 1]])}, r"shape \(2, 2\)"),
        ({"start": ([1, 1], np.zeros((2, 2)), np.zeros((2, 2)))}, "positive"),
        ({"start": ([-1, 2], np.zeros((2, 2)), np.ones((2, 2)))}, "negative"),
        ({"start": ([1, 1], np.full((2, 2), 1e200), np.ones((2, 2)))}, "no likelihood"),
        ({"start": 3}, "three arrays"),
        ({"init": "best"}, "hartigan"),
        ({"labels": [0, 1] * 5}, "go together"),
        ({"train": np.eye(3), "labels": [0, 1, 1]}, "no ids to match"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.fit_mixture(blobs(10, 2, 2)[0], 2, **options)


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(gs.DataError, match="rescale"):
        gs.fit_mixture(blobs(10, 2, 2)[0] * 1e200, 2)


def test_an_endless_fit_can_be_interrupted():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gs.fit_mixture(blobs(50, 5, 2)[0], 2, max_iter=10**9, tol=0, progress=interrupt)


def test_frozen_parameters_are_the_m_step_of_the_training_samples():
    X, classes, start = blobs(40, 25, 3, missing=0.1)
    model = class_parameters(X, classes, 3)
    expected = em(X[:0], start, 1, prior=True, train=X, codes=classes)[0]
    for ours, theirs in zip(model, expected, strict=True):
        assert_allclose(ours, theirs, atol=1e-12)
    scores = log_posteriors(X, *model)
    assert_allclose(np.exp(scores), em(X, expected, 0, prior=True)[1], atol=1e-12)
    assert_array_equal(log_posteriors(X[7:8], *model), scores[7:8])


def test_the_classifier_passes_scikit_learns_checks():
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    from genesift.estimators import MixtureClassifier

    results = checks.check_estimator(MixtureClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_the_classifier_keeps_the_genes_of_highest_f():
    selection = pytest.importorskip("sklearn.feature_selection")
    from genesift.estimators import MixtureClassifier

    X, classes, _ = blobs(60, 300, 3, apart=12)
    model = MixtureClassifier(top=40).fit(X[:40], classes[:40])
    assert_array_equal(model.best_, np.argsort(-selection.f_classif(X[:40], classes[:40])[0])[:40])
    assert model.score(X[40:], classes[40:]) == 1


@pytest.mark.filterwarnings("error")
def test_start_weights_whose_sum_overflows_are_refused():
    start = ([1e308, 1e308], np.zeros((2, 2)), np.ones((2, 2)))
    with pytest.raises(gs.OptionError, match="weights"):
        gs.fit_mixture(np.arange(8.0).reshape(4, 2), 2, start=start)
