import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from genesift.matrix import Classes, Design
from genesift.validation.splits import make_splits


def classes_of(*sizes):
    return Classes(tuple("abcdef"[: len(sizes)]), np.repeat(range(len(sizes)), sizes).astype("u1"))


def split(classes, units=None, seed=0, **options):
    design = Design(pd.RangeIndex(len(classes.codes)), classes, units)
    return make_splits(design, seed=seed, **options).held_out


def training_sizes(classes, held_out):
    return {tuple(np.bincount(classes.codes[~turn]).tolist()) for turn in held_out}


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, (34, 26)),
        ({"train_share": 0.5}, (22, 17)),
        ({"train_share": 0.01}, (2, 2)),
        ({"train_share": 0.99}, (43, 33)),
        ({"train_sizes": (20, 30)}, (20, 30)),
        ({"train_sizes": {"b": 30, "a": 20}}, (20, 30)),
    ],
)
def test_random_turns_train_on_the_sizes_asked_for(options, sizes):
    classes = classes_of(44, 34)
    held_out = split(classes, **options)
    assert training_sizes(classes, held_out) == {sizes}
    assert len(np.unique(held_out, axis=0)) == 15


def test_every_sample_is_held_out_about_equally_often():
    shares = split(classes_of(20, 8), train_share=0.75, turns=2000).mean(axis=0)
    np.testing.assert_allclose(shares, 0.25, atol=0.04)


def test_more_turns_extend_fewer_and_a_seed_changes_them():
    classes = classes_of(9, 9)
    np.testing.assert_array_equal(split(classes, turns=9)[:4], split(classes, turns=4))
    assert (split(classes, seed=1) != split(classes)).any()


@given(st.lists(st.integers(4, 30), min_size=2, max_size=5), st.integers(2, 8))
def test_folds_hold_out_each_sample_once_a_repeat_and_share_the_classes(sizes, folds):
    classes = classes_of(*sizes)
    held_out = split(classes, folds=folds, repeats=2)
    assert (held_out.reshape(2, folds, -1).sum(axis=1) == 1).all()
    assert np.ptp(held_out.sum(axis=1)) <= 1
    assert (np.ptp(list(training_sizes(classes, held_out)), axis=0) <= 1).all()


@pytest.mark.parametrize("options", [{}, {"folds": 4}, {"leave_one_out": True}])
@pytest.mark.parametrize("units", [np.arange(36) // 3, np.arange(36) % 18, np.arange(36) // 5])
def test_a_group_is_never_split(options, units):
    held_out = split(classes_of(18, 18), units, **options)
    for turn in held_out:
        assert turn.any()
        assert set(units[turn]).isdisjoint(units[~turn])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"turns": 3, "folds": 3}, "turns and folds do not go together"),
        ({"train_share": 0.5, "train_sizes": (3, 3)}, "do not go together"),
        ({"leave_one_out": True, "repeats": 2}, "do not go together"),
        ({"repeats": 2}, "repeats needs folds"),
        ({"turns": 0}, "at least 1"),
        ({"folds": 17}, "at most 16"),
        ({"train_share": 77}, "at most 0.99"),
        ({"train_sizes": (3,)}, 'one number for each class.*"a", "b"'),
        ({"train_sizes": 3}, "one number for each class"),
        ({"train_sizes": {"a": 3, "c": 3}}, "one number for each class"),
        ({"train_sizes": (5, 6)}, '6 of the 6 samples of class "b"'),
        ({"train_sizes": (5, 3), "units": np.arange(16) // 2}, "whole groups"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(gs.OptionError, match=message):
        split(classes_of(10, 6), **options)


def test_too_few_samples_or_groups_are_explained():
    with pytest.raises(gs.DataError, match=r'needs 3 samples.*"b"'):
        split(classes_of(10, 2))
    with pytest.raises(gs.DataError, match='train on 1 of the 3 samples of class "b"'):
        split(classes_of(10, 3), folds=2)
    with pytest.raises(gs.DataError, match='no sample of class "b" can be held out'):
        split(classes_of(6, 3), np.minimum(np.arange(9), 6))


def test_more_turns_than_memory_can_hold_are_refused_at_once(monkeypatch):
    monkeypatch.setenv("GENESIFT_MEMORY_GB", "4")
    with pytest.raises(gs.LimitError, match=r"20,000 splits .* folds=10"):
        split(classes_of(10_000, 10_000), leave_one_out=True)
