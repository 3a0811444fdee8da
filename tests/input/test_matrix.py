"""Input validation of tables in memory, and the limits on size."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import genesift as gs
from genesift._runtime.memory import require_memory
from genesift.matrix import as_matrix, match_ids

WITH_MISSING = np.array([[1, np.nan], [0, 1]])


@pytest.mark.parametrize(
    "table",
    [
        [[1, None], [0, 1]],
        WITH_MISSING.astype(">f4"),
        WITH_MISSING.astype(object),
        np.ma.masked_equal([[1, 9], [0, 1]], 9),
        sparse.csr_array(WITH_MISSING),
        sparse.coo_matrix(WITH_MISSING),
        pd.DataFrame(WITH_MISSING).astype("Int64"),
        pd.DataFrame(WITH_MISSING).astype("boolean"),
        pd.DataFrame(WITH_MISSING).astype(pd.SparseDtype(float, 0)),
        pd.DataFrame({"a": [True, False], "b": [pd.NA, 1]}),
        pd.DataFrame({"a": [True, False], "b": [np.nan, 1]}),
    ],
)
def test_any_container_of_real_numbers_passes(table):
    values = as_matrix(table).values
    assert (type(values), values.dtype) == (np.ndarray, np.float64)
    np.testing.assert_array_equal(values, WITH_MISSING)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"g": [1, 2], "class": ["a", "b"]}), 'column "class" .* text'),
        (pd.DataFrame({"g": [1, 2], "class": pd.Categorical(["a", "b"])}), 'column "class"'),
        (pd.DataFrame({"g": [1, 2], "day": pd.to_datetime([0, 1])}), 'column "day" .* dates'),
        (pd.DataFrame({"g": [1j, 2]}), "complex"),
        (np.array([[1j]]), "complex"),
        (np.array([["1", "2"]]), "text"),
        (sparse.csr_array([[0, 1], [-np.inf, 0]]), 'Gene "0" is infinity in sample "1"'),
        (np.array([[1, np.inf]]), 'Gene "1" is infinity in sample "0"'),
        (pd.DataFrame([[1, 2]], columns=["g", "g"]), 'gene names "g" repeat'),
        (np.ones(3), "shape"),
        (np.ones((0, 3)), "shape"),
        ([[1, 2], [3]], "differ in length"),
        ("table.tsv", "read_expression"),
        (None, "samples × genes"),
    ],
)
def test_anything_else_is_refused_with_its_cause(table, message):
    with pytest.raises(gs.DataError, match=message):
        as_matrix(table)


@pytest.mark.parametrize("order", "CF")
def test_floats_pass_without_a_copy(order):
    values = np.ones((3, 4), order=order)
    assert np.shares_memory(as_matrix(values).values, values)
    assert np.shares_memory(as_matrix(pd.DataFrame(values, copy=False)).values, values)


@given(st.integers(0, 10**6), st.sampled_from("CF"), st.sampled_from([1, -1, 2]))
def test_take_agrees_with_numpy_in_any_layout(seed, order, step):
    random = np.random.default_rng(seed)
    values = np.asarray(random.random(random.integers(1, 500, 2)), order=order)[::step]
    samples, genes = (random.permutation(n)[: random.integers(n + 1)] for n in values.shape)
    whole = as_matrix(values)
    np.testing.assert_array_equal(whole.take(samples, genes).values, values[samples][:, genes])
    np.testing.assert_array_equal(whole.take(genes=genes).by_sample(), values[:, genes])
    np.testing.assert_array_equal(whole.by_gene(), values.T)
    assert whole.by_gene().flags.c_contiguous


@given(st.integers(0, 10**6), st.sampled_from(["csr_matrix", "csc_array", "coo_array"]))
def test_sparse_data_stays_sparse_and_takes_as_dense_does(seed, layout):
    random = np.random.default_rng(seed)
    values = random.poisson(0.3, random.integers(1, 30, 2)) * random.choice([1, 2**24 + 1])
    samples, genes = (random.permutation(n)[: random.integers(1, n + 1)] for n in values.shape)
    part = as_matrix(getattr(sparse, layout)(values)).take(samples, genes)
    assert (part.sparse.format, part.sparse.has_canonical_format) == ("csr", True)
    np.testing.assert_array_equal(part.values, values[samples][:, genes])


def test_unsorted_sparse_input_is_left_as_it_was():
    given = sparse.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), (1, 3))
    assert as_matrix(given).values.tolist() == [[2, 0, 5]]
    assert (given.indices.tolist(), given.data.tolist()) == ([2, 0, 2], [1, 2, 4])


def test_ensembl_versions_are_ignored_unless_that_is_ambiguous():
    offered = ["ENSG01.2", "ENSG02", "ENSG03.1", "ENSG03.2", "AC1.1", "ENSG04.1_PAR_Y", "ENSG04.1"]
    wanted = ["ENSG01", "ENSG02.7", "ENSG03", "ENSG03.2", "AC1", "ENSG04.3"]
    assert match_ids(wanted, offered).tolist() == [0, 1, -1, 3, -1, 6]
    assert match_ids(["ENSG01.1", "ENSG01.2", 7], ["ENSG01", "7"]).tolist() == [-1, -1, 1]


def test_large_sparse_data_is_inspected_and_read_but_never_made_dense(tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(sparse.eye(130_000, 2_000, format="csr", dtype=np.float32) * 7)
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    assert gs.inspect_table(path).sample_table["total"].sum() == 14_000
    matrix = as_matrix(gs.read_expression(path))
    assert (matrix.sparse != cells.X).nnz == 0
    with pytest.raises(gs.LimitError, match=r"subset .*pseudobulk.* samples of these genes"):
        _ = matrix.values


def test_a_job_past_the_memory_limit_says_what_would_fit(saved, monkeypatch):
    monkeypatch.setenv("GENESIFT_MEMORY_GB", "0.001")
    require_memory(10**6, "this", "Use less.")
    with pytest.raises(gs.LimitError, match=r"This needs about 2 MB .* is 1 MB\. Use less"):
        require_memory(2 * 10**6, "this", "Use less.")
    with pytest.raises(gs.LimitError, match="41 samples of these genes would fit"):
        gs.read_expression(saved(gzip.compress((b"0\t" * 99 + b"0\n") * 1000)))


def test_endless_lines_are_refused(saved):
    with pytest.raises(gs.LimitError, match="5,000,000 lines"):
        gs.read_expression(saved(gzip.compress(b"g\t1\n" * 40 + b"\n" * 8_000_000)))
