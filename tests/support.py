"""Paths and small helpers for the tests."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
GOLUB, GOLUB_LABELS = EXAMPLES / "golub3051.tsv.gz", EXAMPLES / "golub3051.labels.tsv"
LABELLED_GOLUB = (GOLUB, "--labels", GOLUB_LABELS)
CASES = ROOT / "tests" / "data" / "cases"
SHARED = Path(os.environ.get("GENESIFT_DATA") or ROOT.parent / "shared" / "data").resolve()
"""The public data sets that benchmarks/README.md lists."""


def noise(sizes, genes, seed=0, missing=0.0):
    """Samples × genes with no signal, and labels for classes of these sizes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(sum(sizes), genes))
    X[rng.random(X.shape) < missing] = np.nan
    return X, np.repeat(np.arange(len(sizes)), sizes)


def assert_same_tables(a, b):
    """Two results have the same tables, to the last bit."""
    assert a.tables().keys() == b.tables().keys()
    for name, table in a.tables().items():
        pd.testing.assert_frame_equal(table, b.tables()[name], check_exact=True)


def table_of(done):
    """The table that a command printed."""
    return pd.read_csv(io.StringIO(done.stdout), sep="\t", float_precision="round_trip")


def run_script(words, folder, programs=None):
    """Run a command with this interpreter as `python` and `genesift`, and with mock `programs`."""
    python = f'#!/bin/sh\nexec "{sys.executable}"'
    programs = {"python": f'{python} "$@"', "genesift": f'{python} -m genesift "$@"'} | (
        programs or {}
    )
    tools = folder / ".bin"
    tools.mkdir(exist_ok=True)
    for name, text in programs.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    env = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done
