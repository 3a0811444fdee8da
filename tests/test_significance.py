import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genesift._stats.significance import family_wise, null_by_rank, q_values

five_scores = st.lists(st.integers(-3, 6), min_size=5, max_size=5)


@given(five_scores, st.lists(five_scores, min_size=1, max_size=8))
def test_a_q_value_is_the_least_rate_of_any_cut_that_calls_the_gene(observed, nulls):
    observed, nulls = np.array(observed), np.array(nulls)

    def rate(cut):
        return (1 + (nulls >= cut).sum()) / len(nulls) / (observed >= cut).sum()

    expected = [min(1, *map(rate, observed[observed <= own])) for own in observed]
    assert q_values(observed, iter(nulls)) == pytest.approx(expected)


def test_nan_takes_no_part():
    q = q_values([np.nan, 5.0], [[np.nan, 1.0]] * 4)
    np.testing.assert_array_equal(q, [np.nan, 0.25])


def test_without_permutations_nothing_is_known():
    assert np.isnan(q_values([1.0], [])).all()
    assert np.isnan(family_wise([1.0], [])).all()


def test_a_tie_counts_against_the_observed_value_however_it_rounds():
    assert family_wise([0.1 + 0.2, 0.31, np.inf], [0.3, -np.inf, 0.0]).tolist() == [0.5, 0.25, 0.25]


def test_the_null_table_compares_equal_ranks():
    table = null_by_rank([1, 9, 5], [[3, 0, 1], [2, 4, 0], [0, 8, 0]], ranks=2)
    assert table.to_numpy().tolist() == [[1, 9, 4, 8], [2, 5, 1, 2]]
