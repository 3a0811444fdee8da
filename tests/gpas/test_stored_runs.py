"""Checkpoints and shards of every released format open, resume and merge."""

import json
import random
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.selection.gpas.checkpoint import read_checkpoint
from support import CASES, ROOT, assert_same_tables

V1 = ROOT / "tests" / "data" / "checkpoint_v1"
# Stopped half way, with the defaults of 0.1.0: counts with missing cells, patients and batches.
V1_DEFAULTS = V1.with_name("checkpoint_v1_defaults")
V2 = V1.with_name("checkpoint_v2")
V1_TABLE = ("select", V1_DEFAULTS / "counts.tsv", "--labels", V1_DEFAULTS / "samples.tsv")
V1_COMMAND = (*V1_TABLE, "--permutations", 2, "--no-report", "-o", "out")
COUNTED = ["gene", "returns", "draws", "q_value", "higher_in"]
EFFECTS = ["log2_fold_change", "mean", "p_value"]


def stored(path):
    return pd.read_csv(path, sep="\t", float_precision="round_trip")


@pytest.fixture
def stopped(tmp_path):
    (tmp_path / "out").mkdir()
    shutil.copy(V1_DEFAULTS / "checkpoint.npz", tmp_path / "out")
    return tmp_path / "out"


def test_a_cut_or_altered_checkpoint_is_reported_or_reads_the_same(tmp_path):
    whole, path, rng = (V1 / "checkpoint.npz").read_bytes(), tmp_path / "c", random.Random(0)
    expected = read_checkpoint(V1 / "checkpoint.npz").search.tallies
    for length in [0, 1, len(whole) // 2, len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(gs.DataError, match="cut short"):
            read_checkpoint(path)
    refused = 0
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            tallies = read_checkpoint(path).search.tallies
        except gs.DataError:
            refused += 1
        else:
            np.testing.assert_equal(
                *([t.__getnewargs__() for t in ts] for ts in (tallies, expected))
            )
    assert refused > 150


def test_a_checkpoint_from_a_newer_release_says_so(tmp_path):
    arrays = dict(np.load(V1 / "checkpoint.npz"))
    header = json.loads(arrays["header"].tobytes()) | {"version": 3}
    np.savez(
        tmp_path / "c.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), "u1")}
    )
    assert zipfile.is_zipfile(tmp_path / "c.npz")
    with pytest.raises(gs.DataError, match="version 3, from a newer genesift"):
        gs.merge_shards([tmp_path / "c.npz"])


def test_a_version_1_shard_merges_with_the_new_columns_empty():
    merged = gs.merge_shards([V1]).genes
    assert (
        merged[COUNTED].to_numpy().tolist() == stored(V1 / "genes.tsv")[COUNTED].to_numpy().tolist()
    )
    assert merged[EFFECTS].isna().all(axis=None)


def test_a_version_1_checkpoint_extends(tmp_path):
    X = gs.read_expression(CASES / "09_train.tsv")
    y = gs.read_labels(CASES / "09_train_labels.tsv", samples=X.index)
    path = shutil.copy(V1 / "checkpoint.npz", tmp_path)
    extended = gs.select_genes(X, y, draws=3000, permutations=2, checkpoint=path)
    assert_same_tables(extended, gs.select_genes(X, y, draws=3000, permutations=2))


@pytest.mark.parametrize("extra", [(), ("--overwrite",)])
def test_a_version_1_run_resumes_under_the_command_that_made_it(cli, stopped, extra):
    expected = stored(V1_DEFAULTS / "genes.tsv")
    for done in ("with 5", "with 100%"):
        assert done in cli(*V1_COMMAND, *extra).stderr
        genes = stored(stopped / "genes.tsv")
        pd.testing.assert_frame_equal(genes[expected.columns], expected)
        assert genes[EFFECTS].notna().all(axis=None)


def test_a_version_1_run_takes_no_other_option_and_lends_no_default(cli, stopped):
    for options, message in [
        (("--transform", "log-norm"), "--transform was log-cpm"),
        (("--group", "patient"), "neither grouped nor adjusted"),
    ]:
        assert message in cli(*V1_COMMAND, *options, status=1).stderr
    cli(*V1_COMMAND, "--seed", 1, "--overwrite")
    used = json.loads((stopped / "run.json").read_text())["parameters"]
    assert (used["transform"], used["group"]) == ("log-norm", "patient")
    assert used["draws"] <= 4000


def test_version_2_shards_merge_with_their_design_and_columns():
    merged = gs.merge_shards(V2.glob("*.npz"))
    assert merged.design.describe() == "paired by patient, adjusted for purity"
    for name in ("genes", "markers"):
        expected = stored(V2 / f"{name}.tsv")
        pd.testing.assert_frame_equal(merged.tables()[name][expected.columns], expected)


def test_a_version_2_shard_extends(cli, tmp_path):
    (tmp_path / "out").mkdir()
    path = shutil.copy(V2 / "1.npz", tmp_path / "out" / "checkpoint.npz")
    table = ("select", V2 / "counts.tsv", "--labels", V2 / "samples.tsv", "--adjust", "purity")
    command = (*table, "--permutations", 3, "--draws", 4000, "--shard", "1/2")
    assert "with 50%" in cli(*command, "-o", "out").stderr
    cli(*command, "-o", "fresh")
    returns = [np.load(file)["returns"] for file in (path, tmp_path / "fresh" / "checkpoint.npz")]
    np.testing.assert_array_equal(*returns)
