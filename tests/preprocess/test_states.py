import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from genesift import DataError
from genesift._runtime.compute import Compute
from genesift.matrix import Design, Matrix, as_matrix
from genesift.preprocess import fit_steps
from genesift.preprocess.states import fit_states, values_to_cut
from oracles.gpas import three_means
from oracles.log_norm import counts


def fit(genes, scheme="kmeans", **options):
    return fit_states(as_matrix(np.array(genes, float).T), scheme, Compute(threads=2), **options)


@given(seed=st.integers(0, 2**32), samples=st.integers(2, 80), whole=st.booleans())
def test_states_equal_plain_three_means(seed, samples, whole):
    rng = np.random.default_rng(seed)
    genes = rng.lognormal(size=(8, samples)) * rng.choice([-3, 3], (8, 1))
    genes = genes.round() if whole else genes
    genes[:, 1:][rng.random((8, samples - 1)) < 0.1 * whole] = np.nan
    assert fit(genes, missing="median")[1].tolist() == [
        three_means(gene).tolist() for gene in genes
    ]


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


@given(seed=st.integers(0, 999), absent=st.integers(1, 50))
def test_missing_cells_take_the_states_in_their_observed_shares(seed, absent):
    observed = np.random.default_rng(seed).lognormal(size=(6, 30))
    cuts, states = fit(np.hstack([observed, np.full((6, absent), np.nan)]))
    assert cuts.lower.tolist() == fit(observed)[0].lower.tolist()
    assert states[:, :30].tolist() == fit(observed)[1].tolist()
    for state in range(3):
        expected = (states[:, :30] == state).mean(axis=1) * absent
        assert np.abs((states[:, 30:] == state).sum(axis=1) - expected).max() < 1


def test_the_place_of_a_missing_cell_says_nothing_of_its_state():
    genes = np.tile(np.r_[np.arange(20.0), [np.nan] * 6], (2000, 1))
    states = fit(genes)[1]
    assert np.abs(states[:, 20:].mean(axis=0) - states[0, :20].mean()).max() < 0.07


def test_genotypes_in_bytes_have_the_states_of_their_numbers():
    stored = np.random.default_rng(0).integers(-1, 3, (40, 9), dtype=np.int8)
    numbers = as_matrix(np.where(stored < 0, np.nan, stored))
    compact = Matrix(stored, numbers.samples, numbers.genes)
    assert (
        fit_states(compact, "auto", Compute())[1].tolist()
        == fit(numbers.values.T, "auto")[1].tolist()
    )


def by_depth(depths, sparse=False, factor=1.0):
    X = counts(60, 1500, depth=np.repeat(depths, 30)) * factor
    table = Matrix(csr_array(X.to_numpy()), X.index, X.columns) if sparse else as_matrix(X)
    design = Design.of(table, [0] * 30 + [1] * 30)
    return fit_steps(table, {}, samples=design.samples)[1], design


@pytest.mark.parametrize("factor", [1, 0.37])
def test_thinning_gives_a_deep_class_the_zeros_and_spread_of_a_shallow_one(factor):
    matrix, design = by_depth([0.1, 1], factor=factor)
    thinned = values_to_cut(matrix, design, Compute()).values
    for measure in (lambda part: np.mean(part == 0), lambda part: part.var(axis=0).mean()):
        assert measure(matrix.values[30:]) < 0.6 * measure(matrix.values[:30])
        assert measure(thinned[30:]) == pytest.approx(measure(thinned[:30]), rel=0.2)
    assert thinned.mean() == pytest.approx(matrix.values.mean(), abs=0.03)


def test_thinning_depends_on_the_seed_alone():
    matrix, design = by_depth([0.1, 1])
    states = fit_states(matrix, "auto", Compute(1, 1), design)[1]
    sparse = by_depth([0.1, 1], sparse=True)[0]
    assert np.array_equal(fit_states(sparse, "auto", Compute(1, 3), design)[1], states)
    some = np.arange(5, 50)
    assert np.array_equal(
        fit_states(matrix.take(genes=some), "auto", Compute(1), design)[1], states[some]
    )
    assert not np.array_equal(fit_states(matrix, "auto", Compute(2), design)[1], states)


def test_classes_of_one_depth_are_not_thinned():
    matrix, design = by_depth([1, 1])
    assert values_to_cut(matrix, design, Compute()) is matrix
