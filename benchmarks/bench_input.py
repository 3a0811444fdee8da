"""Reading a table, beside a bare `pandas.read_csv` of the same file."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs
from harness import Row, added_megabytes, seconds

DISTINCT_ROWS = 100
TABLES = [
    # genes, samples, kind of values, target for time
    (20_000, 1_000, "4 decimals", 1.3),
    (20_000, 1_000, "17 digits", 1.3),
    (20_000, 1_000, "counts", 1.3),
    (20_000, 1_000, "10% missing", 1.3),
    (2_000, 10_000, "4 decimals", 1.3),
    (60_000, 12, "counts", None),
]


def write_table(path: Path, genes: int, samples: int, kind: str) -> None:
    """The numbers repeat every few rows, which spares time here and none for the readers."""
    random = np.random.default_rng(0)
    values = random.normal(8, 3, (DISTINCT_ROWS, samples))
    if kind == "counts":
        values = random.poisson(2 ** (values - 3))
    elif kind != "17 digits":
        values = values.round(4)
    if kind == "10% missing":
        values[random.random(values.shape) < 0.1] = np.nan
    rows = ["\t".join(map(repr, row)).replace("nan", "NA") for row in values.tolist()]
    with path.open("w") as file:
        file.write("\t".join(["gene", *(f"s{n}" for n in range(samples))]) + "\n")
        file.writelines(f"ENSG{n:011}\t{rows[n % DISTINCT_ROWS]}\n" for n in range(genes))


def loaded(path: Path) -> Path:
    """Imports the reader, so that its modules do not count as the table's memory."""
    _ = gs.read_expression
    return path


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.tsv"
        for genes, samples, kind, target in TABLES:
            write_table(path, genes, samples, kind)
            job = f"read {genes:,} × {samples:,}, {kind}"
            ours = seconds(lambda: gs.read_expression(path), 2)
            theirs = seconds(lambda: pd.read_csv(path, sep="\t", index_col=0), 2)
            detail = f"{ours:.3g} s against {theirs:.3g} s"
            yield Row(job, "pandas.read_csv", ours / theirs, target, "× the time", True, detail)
            if target and kind in ("4 decimals", "counts"):
                peak = added_megabytes(functools.partial(loaded, path), gs.read_expression)
                size = 8 * genes * samples / 1e6
                yield Row(job, "the matrix", peak / size, 3, "× the memory", True, f"{peak:.0f} MB")
