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
        "log ratios": ("log", rng.normal(0, 1, SHAPE)),
        "centred and wide": ("log", rng.normal(0, 200, SHAPE)),
        "standardised sparse genes": ("log", (cells - cells.mean(0)) / cells.std(0)),
        "genotypes": ("log", rng.binomial(2, 0.1, SHAPE)),
        "genotypes with a missing code": ("log", rng.choice([0, 0, 0, 1, 2, 99], SHAPE)),
        "beta values": ("log", rng.beta(0.3, 0.3, SHAPE)),
        "percentages": ("log", 100 * rng.beta(0.3, 0.3, SHAPE)),
        "qPCR cycles": ("log", rng.uniform(15, 40, SHAPE)),
        "a tiny table": ("log", [[1, 20, 35], [4, 0, 60]]),
        "nothing": ("log", np.full((3, 30), np.nan)),
        "intensities": ("linear", 2**logs),
        "whole intensities": ("linear", (2**logs + 40).round()),
        "intensities less background": ("linear", (2**logs + rng.normal(0, 90, SHAPE)).round()),
        "TPM": ("linear", (counts / counts.sum(1, keepdims=True) * 1e6).round(2)),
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


@pytest.mark.parametrize("kind", [kind for kind in KINDS if KINDS[kind][0] == "log"])
def test_log_like_data_is_not_even_copied(kind):
    matrix = as_matrix(KINDS[kind][1])
    frozen, result = fit_preprocessing(matrix)
    assert result is matrix
    assert frozen.apply(matrix) is matrix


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
