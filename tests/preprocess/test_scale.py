import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.matrix import as_matrix
from genesift.preprocess import detect_scale, fit_preprocessing
from support import CASES

SHAPE = (30, 600)


def kinds():
    rng = np.random.default_rng(0)
    logs = rng.normal(7, 2, SHAPE[1]) + rng.normal(0, 0.6, SHAPE)
    counts = rng.poisson(2 ** (1.6 * logs - 7) * rng.uniform(0.5, 2, (SHAPE[0], 1)))
    stray = logs.copy()
    stray[0, 0] = 8765
    cells = rng.poisson(rng.gamma(0.3, 1, (20_000, 30)) * 0.02)
    return {
        "logs": ("log", logs),
        "logs with a stray value": ("log", stray),
        "rounded logs": ("log", logs.round().clip(0)),
        "log-CPM": ("log", np.log2(counts + 1)),
        "logs with a slipped point": ("log", np.where(stray > 100, 87.65, logs)),
        "logged single cells": ("log", np.log1p(cells / (cells.sum(1, keepdims=True) + 1) * 9)),
        "dosages": ("log", 2 * rng.beta(0.2, 4, SHAPE)),
        "log ratios": ("log", rng.normal(0, 1, SHAPE)),
        "centred and wide": ("log", rng.normal(0, 200, SHAPE)),
        "standardised sparse genes": ("log", (cells - cells.mean(0)) / cells.std(0)),
        "genotypes": ("log", rng.binomial(2, 0.1, SHAPE)),
        "beta values": ("log", rng.beta(0.3, 0.3, SHAPE)),
        "percentages": ("log", 100 * rng.beta(0.3, 0.3, SHAPE)),
        "qPCR cycles": ("log", rng.uniform(15, 40, SHAPE)),
        "a tiny table": ("log", [[1, 20, 35], [4, 0, 60]]),
        "nothing": ("log", np.full((3, 30), np.nan)),
        "intensities": ("linear", 2**logs),
        "unlogged ratios": ("linear", 2 ** rng.normal(0, 1.1, SHAPE)),
        "whole intensities": ("linear", (2**logs + 40).round()),
        "intensities less background": ("linear", (2**logs + rng.normal(0, 90, SHAPE)).round()),
        "TPM": ("linear", (counts / counts.sum(1, keepdims=True) * 1e6).round(2)),
        "small FPKM": ("linear", counts / counts.max() * 90),
        "counts": ("counts", counts),
        "even counts": ("counts", rng.poisson(200, SHAPE)),
        "RSEM counts": ("counts", counts * np.where(rng.random(SHAPE[1]) < 0.3, 0.937, 1)),
        "single cells": ("counts", rng.poisson(rng.gamma(0.3, 1, SHAPE))),
    }


KINDS = kinds()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_data_gets_its_scale_with_gaps_too(kind):
    scale, values = KINDS[kind]
    values = np.array(values, dtype=float)
    assert detect_scale(values) == scale
    values[np.random.default_rng(1).random(values.shape) < 0.05] = np.nan
    assert detect_scale(np.asfortranarray(values)) == scale


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if KINDS[kind][0] == "log" and "stray" not in kind]
)
def test_log_like_data_is_not_even_copied(kind):
    matrix = as_matrix(KINDS[kind][1])
    frozen, result = fit_preprocessing(matrix)
    assert result is matrix
    assert frozen.apply(matrix) is matrix


def transform_of(values):
    return fit_preprocessing(values)[0].parameters["transform"]


def test_arrays_with_a_floor_or_negative_values_get_log2_and_all_else_log_norm():
    intensities, counts = KINDS["intensities"][1], KINDS["counts"][1]
    for values in (KINDS["intensities less background"][1], intensities.clip(40).round()):
        assert transform_of(values) == "log2"
    for values in (intensities, counts + 1, KINDS["small FPKM"][1], KINDS["TPM"][1]):
        assert transform_of(values) == "log-norm"


def test_unlogged_ratios_are_only_logged():
    ratios = KINDS["unlogged ratios"][1]
    assert np.array_equal(fit_preprocessing(ratios)[1].values, np.log2(ratios))


def with_cells(values, cell, share=0.06):
    return np.where(np.random.default_rng(2).random(np.shape(values)) < share, cell, values)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (KINDS["logs"][1] + 18, 0),
        (KINDS["log ratios"][1], -666),
        (KINDS["log ratios"][1], 999.9),
        (KINDS["qPCR cycles"][1], 99),
        (KINDS["qPCR cycles"][1], -1),
        (KINDS["genotypes"][1], 9),
        (KINDS["genotypes"][1], -9),
        (KINDS["intensities"][1], -999),
        (KINDS["counts"][1], -1),
        ((KINDS["intensities"][1] * np.linspace(1e4, 2e4, 30)[:, None]).round(), 0),
    ],
)
def test_a_value_far_from_all_others_is_missing_in_training_and_afterwards(values, code):
    with pytest.warns(gs.GenesiftWarning, match="mark missing"):
        frozen, done = fit_preprocessing(with_cells(values, code))
    expected = fit_preprocessing(with_cells(values, np.nan))[1].values
    assert np.array_equal(done.values, expected, equal_nan=True)
    assert np.array_equal(frozen.apply(with_cells(values, code)).values, expected, equal_nan=True)


def test_floors_ceilings_and_true_zeros_are_not_missing():
    counts, cells = KINDS["counts"][1], KINDS["single cells"][1]
    few_zeros = counts[:, counts.max(axis=0) < 40]
    for values in (
        with_cells(KINDS["qPCR cycles"][1] - 5, 40),
        KINDS["intensities"][1].clip(20, 1600),
        np.log2(counts + 1e-9),
        np.log2(counts + 0.5),
        cells * 400,
        few_zeros / few_zeros.sum(axis=1, keepdims=True) * 1e6,
        np.random.default_rng(0).binomial(2, 0.01, SHAPE),
        np.where(counts == counts.max(), 5 * counts.max(), counts),
    ):
        assert "missing_code" not in fit_preprocessing(values)[0].parameters


@pytest.mark.parametrize(
    ("logged", "named"),
    [(2, r'2 samples seem logged \("0", "1"\)'), (29, '1 sample seems unlogged \\("29"')],
)
@pytest.mark.parametrize("kind", ["intensities", "counts"])
def test_samples_on_different_scales_are_named(kind, logged, named):
    values = KINDS[kind][1].astype(float)
    values[:logged] = np.log2(values[:logged] + 1)
    with pytest.raises(gs.DataError, match=named):
        fit_preprocessing(values)


def test_a_shallow_library_is_not_on_a_different_scale():
    values = KINDS["RSEM counts"][1].copy()
    values[0] = np.random.default_rng(0).binomial(KINDS["counts"][1][0], 0.002)
    assert transform_of(values) == "log-norm"


def test_real_studies_get_their_scale(shared):
    paths = sorted((shared / "expression").glob("*.tsv.gz"))
    found = {path.name.split(".")[0]: detect_scale(gs.read_expression(path)) for path in paths}
    linear = {"alon", "golub7129", "singh"}
    assert found == {name: "linear" if name in linear else "log" for name in {*found, *linear}}


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
def test_real_files_get_their_scale(shared):
    manifest = pd.read_csv(shared / "formats" / "MANIFEST.tsv", sep="\t", quoting=3)
    expected = manifest.dropna(subset="scale").set_index("file")["scale"].to_dict()
    in_rows = "colon_mirna_samples_in_rows.csv"
    tables = {
        name: gs.read_expression(shared / "formats" / name) for name in {*expected} - {in_rows}
    }
    tables[in_rows] = pd.read_csv(shared / "formats" / in_rows).drop(columns="Label")
    assert {name: detect_scale(table) for name, table in tables.items()} == expected


def test_counts_of_unequal_depth_give_up_their_true_genes():
    X = pd.read_csv(CASES / "07_counts.tsv", sep="\t", index_col=0).T
    y = pd.read_csv(CASES / "07_labels.tsv", sep="\t", index_col=0).iloc[:, 0]
    groups = fit_preprocessing(as_matrix(X))[1].to_frame().groupby(y)
    t = groups.mean().diff().iloc[1].abs() / np.sqrt(groups.var().sum())
    assert sorted(t.nlargest(5).index) == ["G000", "G001", "G002", "G003", "G004"]


@pytest.mark.parametrize("genes", [600, 40])
@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ("logs", "intensities"),
        ("log-CPM", "counts"),
        ("log ratios", "intensities less background"),
        ("log ratios", "beta values"),
        ("intensities", "logs"),
        ("intensities less background", "logs"),
        ("TPM", "log-CPM"),
        ("counts", "log-CPM"),
        ("counts", "log ratios"),
    ],
)
def test_samples_on_another_scale_are_flagged_and_no_others(trained, given, genes):
    same, other = KINDS[trained][1], KINDS[given][1]
    frozen, _ = fit_preprocessing(as_matrix(same[:20]))
    mixed = np.vstack([same[20:], other[20:]])[:, :genes]
    assert frozen.off_scale(as_matrix(mixed)).tolist() == [False] * 10 + [True] * 10


def test_a_shallow_library_is_on_scale():
    counts = KINDS["counts"][1]
    shallow = np.random.default_rng(0).binomial(counts, 0.002)
    assert not fit_preprocessing(as_matrix(counts))[0].off_scale(as_matrix(shallow)).any()


@pytest.mark.parametrize("name", ["golub7129", "alon", "singh", "khan", "veer97", "golub3571"])
def test_real_held_out_samples_are_flagged_only_on_another_scale(shared, name):
    X = gs.read_expression(shared / "expression" / f"{name}.tsv.gz")
    frozen, _ = fit_preprocessing(as_matrix(X[:38]))
    other = 2 ** X[38:] if detect_scale(X) == "log" else np.log2(X[38:].clip(lower=1))
    assert not frozen.off_scale(as_matrix(X[38:])).any()
    assert frozen.off_scale(as_matrix(other)).all()


@pytest.mark.parametrize("factor", [1e170, 1e-170])
def test_values_too_large_or_small_to_square_are_refused(factor):
    X = KINDS["logs"][1] * factor
    with pytest.raises(gs.LimitError, match="Multiply the table by a constant"):
        gs.select_genes(X, [0, 1] * 15, method="t", transform="none")
    with pytest.raises(gs.LimitError, match="Multiply the table by a constant"):
        gs.kmeans_clusters(X, 2, of="samples", transform="none")
