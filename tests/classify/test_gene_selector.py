import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import genesift as gs
from genesift.estimators import GeneSelector
from oracles.classifiers import planted
from support import CASES


@parametrize_with_checks([GeneSelector(top=2, draws=200, threads=1), GeneSelector("t", threads=1)])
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
    from genesift.estimators import MixtureClassifier

    X = gs.read_expression(CASES / "09_train.tsv")
    y = gs.read_labels(CASES / "09_train_labels.tsv", samples=X.index)
    shuffled = y.sample(frac=1, random_state=0)
    for estimator in (GeneSelector("t", top=3), MixtureClassifier(top=3)):
        expected = estimator.fit(X, y).best_.tolist()
        with pytest.warns(gs.GenesiftWarning, match="joined by name"):
            assert estimator.fit(X, shuffled).best_.tolist() == expected
        with pytest.raises(gs.DataError, match="other samples"):
            estimator.fit(X[:12], shuffled[:12])
