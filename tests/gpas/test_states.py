import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genesift import DataError
from genesift._runtime.threads import make_runner
from genesift.matrix import as_matrix
from genesift.preprocess.states import fit_states
from oracles.gpas import three_means


def fit(genes, scheme="kmeans"):
    return fit_states(as_matrix(np.array(genes, float).T), scheme, make_runner(2))


@given(seed=st.integers(0, 2**32), samples=st.integers(2, 80), whole=st.booleans())
def test_states_equal_plain_three_means(seed, samples, whole):
    rng = np.random.default_rng(seed)
    genes = rng.lognormal(size=(8, samples)) * rng.choice([-3, 3], (8, 1))
    genes = genes.round() if whole else genes
    genes[:, 1:][rng.random((8, samples - 1)) < 0.1 * whole] = np.nan
    assert fit(genes)[1].tolist() == [three_means(gene).tolist() for gene in genes]


def test_stored_cuts_send_a_value_on_a_cut_down_and_a_missing_one_to_the_median():
    cuts, _ = fit([[0, 0, 4, 4, 4, 10, 10]])
    assert (cuts.lower[0], cuts.upper[0]) == (2, 7)
    new = np.array([[2], [2.1], [7], [7.1], [np.nan]])
    assert cuts.apply(new).tolist() == [[0, 1, 1, 2, 1]]


@pytest.mark.parametrize(("scheme", "shares"), [("median", [0.5]), ("tertiles", [1 / 3, 2 / 3])])
def test_quantile_schemes_cut_where_numpy_does(scheme, shares):
    genes = np.random.default_rng(0).normal(size=(5, 23))
    expected = sum(genes > np.quantile(genes, share, axis=1)[:, None] for share in shares)
    assert fit(genes, scheme)[1].tolist() == expected.tolist()


@pytest.mark.parametrize("shift", [0, -1, 1])
def test_genotypes_keep_their_three_states_by_default(shift):
    genotypes = np.array([[0, 1, 2, 2, 2, 2, 2], [0, 0, 0, 0, 1, 1, 1]])
    assert fit(genotypes + shift, "auto")[1].tolist() == genotypes.tolist()


def test_measurements_are_refused_as_given_states():
    with pytest.raises(DataError, match="at most three different values"):
        fit([[0, 1, 2, 3]], "given")


def test_genes_with_no_spread_get_one_state():
    _, states = fit([[0.1] * 7, [np.nan] * 7, [np.nan, *[3] * 6]])
    assert not states.any()
