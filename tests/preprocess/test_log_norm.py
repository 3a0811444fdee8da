import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array

import genesift as gs
from genesift._runtime.compute import Compute
from genesift.matrix import Matrix, as_matrix
from genesift.preprocess import Preprocessing, depths_of, fit_preprocessing, fit_steps
from oracles.log_norm import counts, log_norm
from support import table_of


def normalised(X, **options):
    return fit_preprocessing(X, **options)[1].to_frame()


def sizes_of(X, **options):
    sizes = 1 / depths_of(fit_preprocessing(X, **options)[1]).scales
    return sizes / np.median(sizes)


def as_sparse(X):
    return Matrix(csr_array(X.to_numpy(np.float32)), X.index, X.columns)


def holed(X):
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.05)


KINDS = {
    "counts": lambda X: X,
    "missing cells": holed,
    "multiplied counts": lambda X: X * 0.37,
    "TPM": lambda X: X.div(X.sum(axis=1), axis=0) * 1e6,
    "intensities": lambda X: X + np.random.default_rng(0).uniform(30, 60, X.shape),
    "single cells": lambda X: X.where(np.random.default_rng(0).random(X.shape) < 0.2, 0),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("samples", [7, 8, 29])
def test_auto_gives_the_definitions_values_and_weights(kind, samples):
    X = KINDS[kind](counts(samples))
    expected, m, p = log_norm(X)
    steps, matrix = fit_preprocessing(X)
    assert steps.parameters["transform"] == "log-norm"
    assert_frame_equal(matrix.to_frame(), expected, atol=1e-10, rtol=0)
    assert steps.left_out == dict.fromkeys(X.columns.difference(m.columns), "too few counts")
    bright = m.loc[:, m.mean() >= m.mean().median()]
    excess = (bright.var() / bright.mean() ** 2 - p.mean() / bright.mean()).median()
    part = depths_of(matrix.take(np.array([3, 1]), np.array([9, 2])))
    assert_allclose(part.scales, p.iloc[[3, 1]])
    assert_allclose(part.means, m.mean().iloc[[9, 2]])
    assert part.dispersion == pytest.approx(max(excess, 0.01))


def test_the_bytes_are_the_same_at_any_level_thread_count_and_order(simd_level, monkeypatch):
    X = holed(counts(21, 4000))
    result = fit_steps(as_matrix(X.iloc[::-1, ::-1]), {}, Compute(threads=3))[1].to_frame()
    monkeypatch.delenv("GENESIFT_SIMD")
    assert_frame_equal(result.iloc[::-1, ::-1], normalised(X), check_exact=True)


@pytest.mark.parametrize(("genes", "fold"), [(1, 20_000), (240, 3)], ids=["one gene", "30% up"])
def test_sizes_ignore_the_genes_that_change(genes, fold):
    X = counts()
    changed = X.copy()
    changed.iloc[8:, :genes] *= fold
    errors = np.log2(sizes_of(changed) / sizes_of(X))
    assert abs(errors[8:].mean() - errors[:8].mean()) < 0.05


def test_depth_does_not_shift_the_genes_with_few_counts():
    X = counts(200, depth=np.repeat([0.3, 3], 100))
    done = normalised(X)
    low = done.loc[:, done.mean() < 3]
    assert abs(low[:100].mean(axis=None) - low[100:].mean(axis=None)) < 0.03


@pytest.mark.parametrize("kind", ["counts", "missing cells", "single cells"])
def test_saved_steps_repeat_training_on_each_sample_alone(kind):
    X = KINDS[kind](counts())
    steps, matrix = fit_preprocessing(X)
    saved = json.loads(json.dumps(steps.to_json(), allow_nan=False))
    for rows in (slice(None), slice(5, 6)):
        again = Preprocessing.from_json(saved).apply(X[rows].assign(extra=1e7))
        assert_frame_equal(again.to_frame(), matrix.to_frame()[rows], check_exact=True)
    for name in saved["log_norm"]:
        with pytest.raises(gs.DataError, match="saved preprocessing"):
            Preprocessing.from_json(saved | {"log_norm": saved["log_norm"] | {name: -1}})


def test_a_new_sample_needs_neither_every_gene_nor_the_training_depth():
    X = counts(genes=3000)
    steps, matrix = fit_preprocessing(X)
    bright = matrix.to_frame().loc[:, lambda done: done.min() > 6]
    for new in (X.iloc[:, 1000:], X * 40, X / 1e4, (X / 8).round()):
        again = steps.apply(new).to_frame().filter(bright.columns)
        assert (again - bright).mean(axis=1).abs().max() < 0.07
    with pytest.raises(gs.DataError, match="by which the training samples were normalised"):
        steps.apply(X.loc[:, X.min() == 0].loc[:, lambda low: low.mean() < 1])


def test_an_empty_library_becomes_missing_and_spoils_no_other():
    X = counts(30)
    X.iloc[3] = 0
    with pytest.warns(gs.GenesiftWarning, match=r'No counts in 1 sample .*"s003"'):
        done = normalised(X)
    assert done.iloc[3].isna().all()
    assert (done - normalised(X.drop("s003"))).abs().max(axis=None) < 0.1


def test_an_empty_cell_of_a_sparse_table_is_missing_too():
    X = KINDS["single cells"](counts(30))
    X.iloc[3] = 0
    with pytest.warns(gs.GenesiftWarning, match="No counts in 1 sample"):
        assert_frame_equal(normalised(as_sparse(X)), normalised(X))


def test_a_listed_id_keeps_all_of_its_rows():
    X = counts().rename(columns={"g0001": "g0000~2", "g0002": "g0000~3"})
    assert normalised(X, genes=["g0000"]).columns.tolist() == ["g0000", "g0000~2", "g0000~3"]


def test_few_genes_get_no_sizes_unless_there_are_references():
    X = counts(genes=12, depth=100)
    assert_frame_equal(normalised(X), np.log2(X + 1), atol=1e-12)
    sizes = X["g0003"] / X["g0003"].median()
    assert_allclose(sizes_of(X, reference_genes=["g0003"]), sizes)


def test_reference_genes_of_logged_values_are_subtracted():
    cycles = 40 - np.log2(counts(genes=12, depth=100) + 0.5)
    steps, matrix = fit_preprocessing(cycles, reference_genes=["g0003", "g0004"])
    references = cycles[["g0003", "g0004"]].mean(axis=1)
    assert_frame_equal(matrix.to_frame(), cycles.sub(references - references.mean(), axis=0))
    again = Preprocessing.from_json(steps.to_json()).apply(cycles[:1] + 3)
    assert_frame_equal(again.to_frame(), matrix.to_frame()[:1])


def test_listed_genes_are_kept_after_normalising_on_all(cli, saved):
    X = counts()
    wanted = [X.mean().idxmin(), "g0007", "g0500"]
    with pytest.warns(gs.GenesiftWarning, match='lacks 1 id in genes: "absent"'):
        done = normalised(X, genes=[*wanted, "absent"])
    assert_frame_equal(done, normalised(X, over=-1)[sorted(wanted)])
    files = saved(X.T.to_csv(sep="\t"), "x.tsv"), "--genes", saved("\n".join(wanted), "list.txt")
    assert set(table_of(cli("kmeans", *files, "-k", 2)).query("cluster > 0")["id"]) == set(wanted)
    with pytest.raises(gs.DataError, match=r'none of the ids in genes .*"TP53".*"g0000"'):
        normalised(X, genes=["TP53"])
    with pytest.raises(gs.OptionError, match="must list"):
        normalised(X, genes="g0007")


@pytest.mark.parametrize("kind", ["counts", "single cells"])
@pytest.mark.parametrize("options", [{}, {"most_variable": 40, "over": 3}, {"transform": "none"}])
def test_a_sparse_table_stays_sparse_with_the_dense_tables_values(kind, options):
    X = (
        KINDS[kind](counts(30))
        .sample(frac=1, random_state=0)
        .sample(frac=1, axis=1, random_state=0)
    )
    for keywords in ({}, {"samples": X.index[4:], "pools": np.arange(26) % 9}):
        sparse = fit_steps(as_sparse(X), options, **keywords)[1]
        assert sparse.sparse is not None
        dense = fit_steps(as_matrix(X), options, **keywords)[1]
        assert_frame_equal(sparse.to_frame(), dense.to_frame(), atol=1e-10, rtol=0)


@given(st.integers(0, 999), st.booleans())
def test_pools_sum_counts_and_average_logs(seed, logged):
    rng = np.random.default_rng(seed)
    X = counts(12, 60, seed=seed)
    X = holed(np.log2(X + 1)) if logged else X
    samples, pools = X.index[2:], pd.factorize(rng.integers(0, 5, 10))[0]
    done = fit_steps(as_matrix(X), {}, samples=samples, pools=pools)[1].to_frame()
    members = X[2:].groupby(samples.to_series().groupby(pools).transform("first"))
    expected = members.mean() if logged else normalised(members.sum())
    assert_frame_equal(done, expected, check_names=False)


@pytest.mark.parametrize("chosen", [False, True])
def test_counts_in_any_order_are_copied_once(chosen):
    X = counts(200, 6000).iloc[::-1, ::-1]
    table = as_matrix(X)
    tracemalloc.start()
    fit_steps(table, {}, samples=X.index.sort_values() if chosen else None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * table.values.nbytes
