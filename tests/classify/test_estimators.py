import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import genesift as gs
from genesift.estimators import GeneSelector, LdaClassifier, MixtureClassifier
from oracles.classifiers import planted
from support import CASES


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
@parametrize_with_checks(
    [
        GeneSelector(top=2, draws=200, threads=1),
        GeneSelector("t", threads=1),
        LdaClassifier(threads=1),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["gpas", "pairs", "s2n", "t", "correlation", "sam"])
def test_it_keeps_what_select_genes_ranks_first(method):
    X, y = planted(missing=0.02)
    X = 2 ** (X.iloc[::-1, ::-1] + 8)
    options = {"method": method, **({"draws": 3000} if method == "gpas" else {})}
    selector = GeneSelector(top=7, **options).set_output(transform="pandas").fit(X, y[X.index])
    best = gs.select_genes(X, y, permutations=0, **options).genes["gene"][:7].tolist()
    assert X.columns[selector.best_].tolist() == best
    assert selector.transform(X).equals(X.loc[:, X.columns.isin(best)])


def test_a_pipeline_finds_signal_and_stays_at_chance_on_noise():
    pipeline = make_pipeline(GeneSelector("t", top=8), GaussianNB())
    search = GridSearchCV(pipeline, {"geneselector__top": [1, 8]}, cv=3).fit(*planted((20, 20)))
    assert search.best_params_ == {"geneselector__top": 8}
    assert search.best_score_ > 0.9
    assert np.mean(cross_val_score(pipeline, *planted((30, 30), 2000, shift=0))) < 0.7


def test_labels_that_name_their_samples_are_never_taken_by_position():
    X = gs.read_expression(CASES / "09_train.tsv")
    y = gs.read_labels(CASES / "09_train_labels.tsv", samples=X.index)
    shuffled = y.sample(frac=1, random_state=0)
    for estimator in (GeneSelector("t", top=3), MixtureClassifier(top=3)):
        expected = estimator.fit(X, y).best_.tolist()
        with pytest.warns(gs.GenesiftWarning, match="joined by name"):
            assert estimator.fit(X, shuffled).best_.tolist() == expected
        with pytest.raises(gs.DataError, match="other samples"):
            estimator.fit(X[:12], shuffled[:12])


def test_integer_sample_ids_join_by_name_as_in_select_genes():
    X, y = planted()
    X.index = y.index = 100 + np.arange(len(X))
    shuffled = y.sample(frac=1, random_state=0)
    with pytest.warns(gs.GenesiftWarning, match="joined by name"):
        selector = GeneSelector("t", top=5).fit(X, shuffled)
    best = gs.select_genes(X, shuffled, method="t", permutations=0).genes["gene"][:5]
    assert X.columns[selector.best_].tolist() == best.tolist()
    by_position = GeneSelector("t", top=5).fit(X, y.reset_index(drop=True))
    assert by_position.best_.tolist() == selector.best_.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "estimator",
    [
        LdaClassifier(),
        MixtureClassifier(),
        make_pipeline(GeneSelector("t", top=8), MixtureClassifier()),
    ],
)
def test_anndata_and_sparse_input_give_the_result_of_a_frame(estimator):
    X, y = planted((15, 15), shift=3)
    X = X.clip(lower=0)
    expected = estimator.fit(X, y).predict_proba(X)
    cells = anndata.AnnData(sparse.csr_matrix(X), y.to_frame("type"), pd.DataFrame(index=X.columns))
    for table, labels in (
        (cells, "type" if not hasattr(estimator, "steps") else y),
        (cells.X.tocsc(), y),
    ):
        np.testing.assert_allclose(estimator.fit(table, labels).predict_proba(table), expected)
    assert cross_val_score(estimator, cells, y, cv=3).mean() > 0.8


def test_the_lda_estimator_is_the_model_of_train():
    X, y = planted((9, 8, 7), missing=0.02)
    y = y.map({"c0": "2", "c1": "10", "c2": "3"})
    estimator, calls = LdaClassifier(top=12).fit(X, y), gs.train_classifier(X, y, top=12).predict(X)
    assert estimator.predict(X).tolist() == calls["class"].tolist()
    expected = calls[["prob_10", "prob_2", "prob_3"]]
    np.testing.assert_allclose(estimator.predict_proba(X), expected, atol=1e-5)
