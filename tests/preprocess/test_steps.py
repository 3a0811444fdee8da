import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import genesift as gs
from genesift import notes
from genesift.matrix import as_matrix
from genesift.preprocess import Preprocessing, fit_preprocessing

RECIPES = [
    {},
    {"transform": "log-cpm", "floor": 0},
    {"transform": "none", "most_variable": 300},
    {"floor": 20, "ceiling": 4000, "min_fold": 3, "standardise": True},
    {"min_sd": 0.3, "max_cv": 0.9, "standardise": True, "center_genes": True},
]


def intensities(missing=0.0, samples=24, genes=700):
    rng = np.random.default_rng(3)
    logs = rng.normal(8, 2, genes) + rng.normal(0, 0.5, (samples, genes))
    values = 2 ** (logs + rng.normal(0, 0.4, (samples, 1))) + rng.normal(0, 10, logs.shape)
    values[:12][rng.random((12, genes)) < missing] = np.nan
    return pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format)


def fitted(X, **options):
    frozen, matrix = fit_preprocessing(X, **options)
    return frozen, matrix.to_frame()


def applied(frozen, X):
    return frozen.apply(X).to_frame()


def test_intensities_are_floored_logged_and_centred():
    X = intensities()
    floor = -np.median(X.to_numpy()[X < 0])
    logs = np.log2(X.clip(lower=floor))
    level = np.log2(floor) - logs.to_numpy().mean()
    expected = logs.sub(logs.mean(axis=1), axis=0).clip(lower=level).where(floor < X, level)
    assert_frame_equal(fitted(X)[1], expected, atol=1e-11)
    assert_frame_equal(fitted(X, center_samples=False)[1], logs, atol=1e-12)


def test_silent_genes_are_neither_markers_nor_a_cluster():
    X = intensities(genes=400).clip(lower=1)
    X.iloc[12:, :100] *= 8  # which lifts those samples' means
    X.iloc[:, 300:] = 1.0
    for at in range(50):
        X.iloc[at % 24, 300 + at] = 1.5 + at // 24
    silent = X.columns[300:]
    genes = gs.select_genes(X, [0] * 12 + [1] * 12, method="t", permutations=20).genes
    assert not genes.loc[genes["q_value"] <= 0.1, "gene"].isin(silent).any()
    labels = gs.qt_clusters(X, of="genes", threshold=0.9).labels[silent]
    assert (labels[labels > 0].value_counts() <= 3).all()
    assert not labels.iloc[50:].any()


@pytest.mark.parametrize(
    "recipe", [{}, {"transform": "log-cpm"}, {"transform": "none", "standardise": True}]
)
def test_a_constant_gene_stays_constant(recipe):
    X = intensities().clip(lower=0).assign(g5=500.0)
    X.loc["s3", "g5"] = np.nan
    frozen, done = fitted(X, **recipe)
    assert (done["g5"].nunique(), done["g5"].count()) == (1, 23)
    restored = Preprocessing.from_json(json.loads(json.dumps(frozen.to_json())))
    assert_frame_equal(applied(restored, X), done)


@pytest.mark.parametrize(
    ("values", "floor"),
    [
        ([-3, -5, -40, 900], 5),
        ([-0.1, 2, 30, 900], 1),
        ([0, 7.5, 30.5, 900], 7.5),
        ([0, 0.2, 30.5, 900], 1),
        ([0.2, 3, 5, 30, 900], 1),
        ([0.01, 0.5, 2, 150], 0.01),
    ],
)
@pytest.mark.filterwarnings("ignore:.*seems logged already")
def test_the_floor_follows_the_noise(values, floor):
    frozen, result = fitted([values], transform="log2")
    assert frozen.parameters["log_floor"] == floor
    # So few genes say nothing of a sample's brightness.
    assert np.allclose(result, np.log2(np.maximum([values], floor)))


def test_a_missing_value_code_does_not_set_the_floor():
    with pytest.warns(gs.GenesiftWarning, match="Every negative value is -999"):
        frozen, _ = fitted([[-999, -999, 7.5, 300, 90_000]], transform="log2")
    assert frozen.parameters["log_floor"] == 7.5


@pytest.mark.parametrize(("logged", "code"), [(True, -999), (True, 999.9), (False, -9999)])
def test_a_missing_value_code_is_missing_in_training_and_afterwards(logged, code):
    X = intensities(missing=0.05).clip(lower=1)
    X = np.log2(X) - 8 if logged else X
    with pytest.warns(gs.GenesiftWarning, match="mark missing"):
        frozen, done = fitted(X.fillna(code))
    assert_frame_equal(done, fitted(X)[1])
    assert_frame_equal(applied(Preprocessing.from_json(frozen.to_json()), X.fillna(code)), done)
    assert_frame_equal(fitted(X.fillna(-1234), missing_code=-1234)[1], done)


def test_a_count_or_a_percentage_of_nines_is_no_code():
    for values in ([[0, 3, 12, 99]], [[0.5, 45.2, 99.9, 7]], [[-99, -20.5, 300, 4000]]):
        assert "missing_code" not in fitted(values)[0].parameters


def test_counts_become_log_cpm_and_an_empty_library_missing():
    X = intensities().clip(lower=0).round()
    X.iloc[3] = 0
    with pytest.warns(gs.GenesiftWarning, match='No counts in 1 sample .*"s3"'):
        result = fitted(X, transform="log-cpm")[1]
    assert_frame_equal(result, np.log2(X.div(X.sum(axis=1), axis=0) * 1e6 + 1), atol=1e-12)


def test_samples_are_standardised_then_genes_centred():
    X = intensities()
    z = X.sub(X.mean(axis=1), axis=0).div(X.std(axis=1), axis=0)
    result = fitted(X, transform="none", standardise=True, center_genes=True)[1]
    assert_frame_equal(result, z - z.mean(), atol=1e-12)


def test_a_constant_sample_standardises_to_zeros():
    result = fitted([[0.1, 0.1, 0.1], [1, 2, 3]], standardise=True)[1]
    assert np.allclose(result, [[0, 0, 0], [-1, 0, 1]])


def test_filters_act_in_order_and_count_what_each_drops():
    X = intensities(missing=0.2)
    options = {"min_present": 0.85, "min_fold": 3, "min_range": 150, "over": 300, "over_in": 4}
    options |= {"min_sd": 0.55, "min_cv": 0.38, "max_cv": 0.6, "most_variable": 50}
    with notes.collect() as messages:
        frozen, result = fitted(X, floor=10, ceiling=9000, center_samples=False, **options)
    X = X.clip(10, 9000)
    sd, cv = np.log2(X).std(), X.std() / X.mean()
    passes = {
        "min_present": X.notna().mean() >= 0.85,
        "min_fold": X.max() / X.min() > 3,
        "min_range": X.max() - X.min() > 150,
        "over": (X > 300).sum() >= 4,
        "min_sd": sd >= 0.55,
        "min_cv": cv >= 0.38,
        "max_cv": cv <= 0.6,
    }
    live, dropped = X.columns, {}
    for name, passed in passes.items():
        dropped[name], live = (~passed[live]).sum(), live[passed[live]]
    dropped["most_variable"] = len(live) - 50
    assert all(dropped.values())
    assert frozen.parameters["genes_dropped"] == dropped
    assert set(result.columns) == set(sd[live].nlargest(50).index)
    assert set(frozen.left_out) == set(X.columns) - set(result.columns)
    assert sum(note.text.startswith("Dropped") for note in messages) == 8


def test_golubs_filter_leaves_his_genes(shared):
    X = gs.read_expression(shared / "expression" / "golub7129.tsv.gz")
    recipe = {"floor": 100, "ceiling": 16_000, "min_fold": 5, "min_range": 500}
    result = fitted(X[:38], **recipe, standardise=True)[1]
    published = gs.read_expression(shared / "expression" / "golub3051.tsv.gz")
    assert result.shape == (38, 3051)
    # The two copies list the patients in different orders.
    nearest = [np.abs(result.to_numpy() - row).max(axis=1).min() for row in published.to_numpy()]
    assert max(nearest) < 1e-4


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("recipe", RECIPES)
class TestEveryRecipe:
    def test_order_and_layout_change_no_bit(self, recipe, missing):
        X = intensities(missing)
        frozen, result = fitted(X, **recipe)
        shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
        shuffled = pd.DataFrame(
            np.ascontiguousarray(shuffled), shuffled.index, shuffled.columns, copy=False
        )
        again, other = fitted(shuffled, **recipe)
        assert again.to_json() == frozen.to_json()
        assert other.index.equals(shuffled.index)
        assert_frame_equal(other.loc[result.index, result.columns], result, check_exact=True)

    def test_a_saved_copy_repeats_training_on_each_sample_alone(self, recipe, missing):
        X = intensities(missing)
        frozen, result = fitted(X, **recipe)
        loaded = Preprocessing.from_json(json.loads(json.dumps(frozen.to_json(), allow_nan=False)))
        assert (loaded.parameters, loaded.left_out) == (frozen.parameters, frozen.left_out)
        for rows in (slice(None), slice(0, 1), slice(23, 24), slice(10, 14)):
            new = X[rows].assign(extra=1e7)
            assert_frame_equal(applied(loaded, new), result[rows], check_exact=True)
        assert_frame_equal(X, intensities(missing), check_exact=True)

    def test_losing_the_brightest_genes_barely_moves_the_rest(self, recipe, missing):
        X = intensities(missing)
        frozen, result = fitted(X, **recipe)
        rest = applied(frozen, X[X.mean().nsmallest(400).index])
        assert (rest - result[rest.columns]).abs().mean(axis=None) < 0.12


def test_numbered_genes_match_after_saving():
    X = intensities().to_numpy()
    frozen, result = fitted(X)
    assert_frame_equal(applied(Preprocessing.from_json(frozen.to_json()), X), result)


def test_other_ids_are_shown_from_both_sides():
    X = intensities()
    with pytest.raises(gs.DataError, match=r'"xg0".*"g0"'):
        applied(fitted(X)[0], X.add_prefix("x"))


def test_every_damaged_field_is_refused():
    saved = fitted(intensities(), **RECIPES[-1])[0].to_json()
    damaged = [None, [], {**saved, "settings": {**saved["settings"], "transform": "auto"}}]
    for name in saved:
        damaged.append({key: value for key, value in saved.items() if key != name})
        damaged += [{**saved, name: value} for value in (None, "x", [1], {}, float("nan"))]
    for name, profile in saved["profiles"].items():
        damaged.append({**saved, "profiles": {**saved["profiles"], name: profile[1:]}})
    for one in damaged:
        with pytest.raises(gs.DataError, match="saved preprocessing"):
            Preprocessing.from_json(one)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "ln"}, "must be one of"),
        ({"flor": 1}, 'no option "flor"'),
        ({"floor": 5, "ceiling": 5}, "must be below"),
        ({"min_present": 80}, "at most 1"),
        ({"over_in": 3}, "needs over"),
        ({"min_fold": 2}, "negative values"),
        ({"transform": "log-cpm"}, "negative values"),
        ({"transform": "log-norm"}, "negative values"),
        ({"min_sd": 99}, "drops the last 700 genes"),
        ({"most_variable": 1, "standardise": True}, "at least 2 genes"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        fitted(intensities(), **options)


@pytest.mark.parametrize(("options", "copies"), [({"transform": "none"}, 0.3), ({}, 1.3)])
def test_a_sorted_table_is_copied_at_most_once(options, copies):
    matrix = as_matrix(intensities(samples=200, genes=8000).to_numpy())
    tracemalloc.start()
    fit_preprocessing(matrix, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < copies * matrix.values.nbytes
