"""Paths and small helpers for the tests."""

import io
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests" / "data" / "cases"
SHARED = ROOT.parent / "shared" / "data"


def table_of(done):
    """The table that a command printed."""
    return pd.read_csv(io.StringIO(done.stdout), sep="\t", float_precision="round_trip")
