import numpy as np
import pytest

from genesift._stats.maxima import family_wise_with_tail
from genesift._stats.significance import family_wise
from genesift.matrix import labelled


def design_of(samples):
    return labelled(np.eye(samples), np.arange(samples) % 2)[1]


@pytest.mark.parametrize("level", [0.05, 0.01, 0.002])
def test_p_values_past_the_floor_hold_their_level(level):
    rng, design = np.random.default_rng(0), design_of(40)
    p = [
        family_wise_with_tail(rng.gumbel(size=500), rng.gumbel(size=20), design) for _ in range(600)
    ]
    assert 0.2 * level < np.mean(np.array(p) <= level) < 1.25 * level


def test_a_statistic_that_a_permutation_reaches_keeps_its_counted_p_value():
    maxima, observed = np.arange(20.0), np.array([-5, 10, 19, 40, 80])
    p = family_wise_with_tail(observed, maxima, design_of(40))
    assert p[:3].tolist() == family_wise(observed[:3], maxima).tolist()
    assert 0 < p[4] < p[3] < 1 / 21


def test_no_p_value_is_below_what_the_design_allows():
    assert family_wise_with_tail([1e6], np.arange(20.0), design_of(10)) == pytest.approx(2 / 252)


@pytest.mark.parametrize("maxima", [np.ones(20), np.arange(5.0), np.r_[-np.inf, np.arange(19)]])
def test_maxima_that_show_no_tail_give_the_floor(maxima):
    assert family_wise_with_tail([100], maxima, design_of(40)) == 1 / (len(maxima) + 1)
