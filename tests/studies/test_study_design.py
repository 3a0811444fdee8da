"""The design that a sheet and the options give: groups, terms, outcomes, pools and shuffles."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from genesift import notes
from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift.errors import DataError, OptionError
from genesift.matrix import Design, as_matrix, with_sheet
from genesift.matrix.adjustment import Adjustment
from genesift.matrix.terms import Term


def study(labels, **columns):
    names = [f"s{number:03}" for number in range(len(labels))]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(names), 11)), index=names)
    y = pd.Series(list(labels), index=names, name="label")
    sheet = pd.DataFrame({name: list(cells) for name, cells in columns.items()}, index=names)
    return as_matrix(X), with_sheet(y, sheet.assign(label=y))


def design_of(labels, options=None, **columns):
    return Design.of(*study(labels, **columns), **(options or {}))


@pytest.mark.parametrize(
    "heading",
    ["patient", "Subject ID", "donorId", "cell line", "case_id", "Characteristics[individual]"],
)
def test_a_column_that_names_the_source_is_the_group(heading):
    columns = {heading: "ppqqrrss"}
    assert design_of("aaaabbbb", **columns).describe() == f"grouped by {heading}"
    assert design_of("aaaabbbb", {"no_group": True}, **columns).groups is None


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("patient", "pqrstuvw"),
        ("patient", "pppppppp"),
        ("patient_sex", "mmffmmff"),
        ("replicate", "12341234"),
        ("bio_rep", "12341234"),
        ("dish", ["R1", "R2", "R3", "R4"] * 2),
    ],
)
def test_other_columns_are_no_group(heading, cells):
    assert design_of("aaaabbbb", **{heading: cells}).groups is None


def test_a_column_that_holds_each_class_once_pairs_them():
    assert (
        design_of("aaaabbbb", celltype=[f"N{n}" for n in "12344321"]).describe()
        == "paired by celltype"
    )


def test_the_label_column_is_not_its_own_group():
    matrix, y = study("aabbcc", donor="aabbcc", other="xyxyxx")
    assert Design.of(matrix, y.rename("donor")).groups is None


def test_the_sheet_follows_labels_that_are_reordered_or_cut():
    matrix, y = study("aaaabbbb", patient="pqrspqrs")
    design = Design.of(matrix.take(np.array([5, 0, 1, 4])), y.iloc[[4, 5, 1, 0]])
    assert design.to_frame()["patient"].tolist() == list("pqpq")


def test_renamed_labels_keep_their_sheet_or_are_refused():
    matrix, y = study("aaaabbbb", patient="pqrspqrs")
    renamed, y = as_matrix(matrix.to_frame().rename(str.upper)), y.rename(str.upper)
    assert Design.of(renamed, y).describe() == "paired by patient"
    with pytest.raises(DataError, match='"patient" in their sheet'):
        Design.of(renamed, y.iloc[[4, 0, 1, 2, 3, 5, 6, 7]])


def test_batches_are_factors_and_adjust_adds_to_them():
    columns = {"seq_batch": [3, 7, 3, 7] * 3, "age": np.arange(12.0) ** 2, "site": "123" * 4}
    labels = "aabb" * 3
    assert design_of(labels, **columns).describe() == "adjusted for seq_batch"
    design = design_of(labels, {"adjust": ["Age", "site"]}, **columns)
    assert design.parameters == {
        "adjust": ["age", "site", "seq_batch"],
        "factors": ["site", "seq_batch"],
    }
    only = design_of(labels, {"adjust": "age", "no_adjust": True}, **columns)
    assert only.describe() == "adjusted for age"


def test_covariates_may_be_given_in_any_container():
    matrix, y = study("aabb" * 3)
    frame = pd.DataFrame({"u": np.arange(12.0) ** 2, "v": np.sqrt(np.arange(12))}, index=y.index)
    for given in (frame.iloc[::-1], frame.to_numpy(), [frame["u"], frame["v"].tolist()]):
        terms = Design.of(matrix, y, adjust=given).terms
        np.testing.assert_array_equal([term.values for term in terms], frame.T)
    assert len(Design.of(matrix, y, adjust=list("xyz" * 4)).terms) == 1


def test_columns_that_follow_the_class_are_listed_and_not_used():
    with notes.collect() as messages:
        design = design_of("a" * 10 + "b" * 10, size=range(20), sex="mf" * 10)
    assert not design.terms
    assert ['"size"' in note.text and "sex" not in note.text for note in messages] == [True]


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({}, {"batch": "11112222"}, r'(?s)"batch" cannot be told apart.*no_adjust.*1 +4 +0'),
        ({}, {"donor": "ppppqqqq"}, r'(?s)"donor" leaves no replicates.*no_group.*p +1 +0'),
        ({}, {"donor": "ppqqrrss", "lane": "11223344"}, '"lane" cannot be told apart'),
        ({"adjust": "age"}, {"age": [1, 5, None, 3, 9, 2, 4, 4]}, r'1 sample \("s002"\)'),
        ({"adjust": "weight"}, {"age": range(8)}, 'names "weight".*"age"'),
        ({}, {"donor": [*"ppqqrrs", None]}, 'no group for "s007".*no_group'),
        ({"group": "age", "no_group": True}, {"age": range(8)}, "not both"),
        ({"continuous": True}, {}, 'must be numbers.*"a", "b"'),
        ({"event_column": "e"}, {"e": "01201201"}, '"e" has 3 values'),
        ({"event_column": "e"}, {"e": "uvuvuvuv"}, "which is which"),
    ],
)
def test_a_design_that_cannot_be_used_gets_one_message(options, columns, message):
    with pytest.raises((DataError, OptionError), match=message):
        design_of("aaaabbbb", options, **columns).pooled()


def test_a_word_among_numbers_does_not_make_a_factor():
    with pytest.raises(DataError, match='numbers, but also ">89"'):
        design_of("ab" * 10, {"adjust": "age"}, age=[*map(str, range(40, 59)), ">89"])


@pytest.mark.parametrize(
    "events",
    [
        "10110",
        "21221",
        [True, False, True, True, False],
        ["Dead", "Alive", "Dead", "Dead", "Alive"],
    ],
)
def test_events_are_read_as_people_code_them(events):
    design = design_of([2, 2, 3, 5, 8, None], {"event_column": "e"}, e=[*events, events[0]])
    assert design.measure.event.tolist() == [True, False, True, True, False]
    hazard = np.cumsum([1 / 5, 0, 1 / 3, 1 / 2, 0])
    np.testing.assert_allclose(design.measure.values, design.measure.event - hazard)


def test_a_measure_makes_five_ordered_classes_that_keep_ties_together():
    assert design_of(range(20), {"continuous": True}).classes.sizes.tolist() == [4] * 5
    tied = design_of([0] * 12 + list(range(1, 9)), {"continuous": True})
    assert tied.classes.codes.tolist() == [0] * 12 + [1] * 4 + [2] * 4


def test_samples_that_share_group_and_class_are_pooled():
    given = design_of("aababbab", {"adjust": "rin"}, donor="pppqqqrr", rin=[1, 3, 4, 9, 1, 2, 7, 7])
    samples, pools, design = given.pooled()
    assert pools.tolist() == [0, 0, 1, 2, 3, 3, 4, 5]
    assert samples.equals(given.samples)
    assert design.terms[0].values.tolist() == [2, 4, 9, 1.5, 7, 7]
    assert design.describe() == "pooled (from 8 samples) and paired by donor, adjusted for rin"


def test_a_few_pairs_among_many_singles_lose_one_sample_each():
    with pytest.warns(UserWarning, match='left out 1 sample: "s000"'):
        _, pools, design = design_of("abaaaabb", patient="ppqrstuv").pooled()
    assert pools is None
    assert design.blocks is None
    assert design.classes.sizes.tolist() == [4, 3]


def test_a_plain_design_is_shuffled_freely():
    orders = design_of("ab" * 10).permutations(3, "test", range(5, 9), total=400)
    np.testing.assert_array_equal(orders, seeds.permutations(3, "test", 20, range(5, 9)))


def test_shuffles_stay_within_levels_and_runs():
    age = np.random.default_rng(1).permutation(40) + 20
    design = design_of("aabb" * 10, {"adjust": "age"}, batch="xy" * 20, age=age)
    runs = pd.Series(age).groupby(np.arange(40) % 2).rank().sub(1).to_numpy() // 5
    orders = design.permutations(0, "test", range(200))
    assert (np.sort(orders) == np.arange(40)).all()
    assert (orders % 2 == np.arange(40) % 2).all()
    assert (runs[orders] == runs).all()
    assert {len(set(column)) for column in orders.T} == {5}


def test_equal_covariates_share_a_stratum():
    design = design_of("a" * 15 + "b" * 15, {"adjust": "dose"}, dose=[0.5, 2.5] * 15)
    assert np.bincount(design.strata).tolist() == [15, 15]


@pytest.mark.parametrize(
    ("labels", "batch", "is_too_small"),
    [("abbaab", "111111", True), ("babaaba", "1111111", False), ("cababcab", "11221221", False)],
)
def test_few_labellings_are_enumerated(labels, batch, is_too_small):
    design = design_of(labels, batch=batch)
    every = {
        "".join(labels[at] for at in order)
        for order in itertools.permutations(range(len(labels)))
        if "".join(batch[at] for at in order) == batch
    }
    count = design.permutation_count(400)
    made = [
        "".join(labels[at] for at in o) for o in design.permutations(0, "", range(count), count)
    ]
    assert sorted(made) == sorted(every)
    assert made[0] == labels
    assert design.is_too_small == is_too_small


def test_adjusted_values_are_the_residuals_of_least_squares():
    age = np.arange(24.0) ** 1.5
    matrix, y = study("ab" * 12, patient=np.arange(24) // 2, lane="xyz" * 8, age=age)
    values = matrix.values.copy()
    values[[0, 1, 7], 2] = np.nan
    found = Design.of(matrix, y, adjust="age").adjusted(values)
    model = np.c_[np.eye(12).repeat(2, axis=0), np.tile(np.eye(3), (8, 1)), age]
    for gene, residuals in zip(values.T, found.T, strict=True):
        has = ~np.isnan(gene)
        expected = gene - model @ np.linalg.lstsq(model[has], gene[has])[0]
        np.testing.assert_allclose(residuals, expected, atol=1e-10)


def test_a_frozen_adjustment_corrects_only_what_it_knows():
    matrix, y = study("ab" * 12, batch="xxy" * 8, age=np.arange(24.0) ** 1.5)
    design = Design.of(matrix, y, adjust="age")
    adjustment = Adjustment.fit(matrix, design.terms, Compute())
    expected = design.adjusted(matrix.values) + matrix.values.mean(axis=0)
    np.testing.assert_allclose(adjustment.apply(matrix, design.terms).values, expected, atol=1e-12)
    unknown = [Term.factor("batch", ["z", None] * 12)]
    np.testing.assert_array_equal(adjustment.apply(matrix, unknown).values, matrix.values)


@pytest.mark.parametrize("options", [{"continuous": True}, {"event_column": "e"}])
def test_a_design_survives_json(options):
    columns = {"e": "110" * 8, "donor": np.arange(24) // 2, "plate": "xyz" * 8}
    design = design_of(np.arange(24) * 1.5, options, **columns)
    again = Design.from_json(json.loads(json.dumps(design.to_json())))
    pd.testing.assert_frame_equal(again.to_frame(), design.to_frame())
    np.testing.assert_array_equal(again.strata, design.strata)
