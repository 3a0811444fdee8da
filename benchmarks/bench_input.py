"""Reading a table, beside a bare `polars.read_csv` of the same file. Both use one thread."""

import functools
import gzip
import os
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import genesift as gs
from harness import Row, added_megabytes, ratio, seconds

DISTINCT_ROWS = 1000
TABLES = [
    # genes, samples, kind of values, whether gzipped as well, target
    (20_000, 500, "4 decimals", True, 2),
    (55_000, 150, "10% missing", True, 2),
    (25_000, 24, "counts", True, 1),
    (20_000, 500, "17 digits", False, None),
    (20_000, 500, "counts", False, None),
    (500, 10_000, "4 decimals", False, None),
]


def table_text(genes: int, samples: int, kind: str) -> bytes:
    """The numbers repeat, but too far apart for gzip to gain by it."""
    random = np.random.default_rng(0)
    values = random.normal(8, 3, (min(DISTINCT_ROWS, 500_000 // samples), samples))
    if kind == "counts":
        values = random.poisson(2 ** (values - 3))
    elif kind != "17 digits":
        values = values.round(4)
    if kind == "10% missing":
        values[random.random(values.shape) < 0.1] = np.nan
    rows = ["\t".join(map(repr, row)).replace("nan", "NA") for row in values.tolist()]
    header = "\t".join(["gene", *(f"s{n}" for n in range(samples))])
    lines = (f"ENSG{n:011}\t{rows[n % len(rows)]}\n" for n in range(genes))
    return f"{header}\n{''.join(lines)}".encode()


def loaded(path: Path) -> Path:
    """Imports the reader, so that its modules do not count as the table's memory."""
    _ = gs.read_expression
    return path


def run() -> Iterator[Row]:
    if not find_spec("polars"):
        return
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.tsv"
        for genes, samples, kind, also_gzipped, target in TABLES:
            text = table_text(genes, samples, kind)
            for packing in ("", ", gzipped")[: 1 + also_gzipped]:
                path.write_bytes(gzip.compress(text, 4) if packing else text)
                job = f"read {genes:,} × {samples:,}, {kind}{packing}"
                ours = seconds(lambda: gs.read_expression(path, threads=1))
                theirs = seconds(lambda: polars.read_csv(path, separator="\t", null_values="NA"))
                yield ratio(job, "polars.read_csv", ours, theirs, target)
            if kind == "17 digits":
                peak = added_megabytes(functools.partial(loaded, path), gs.read_expression)
                size = 8 * genes * samples / 1e6
                yield Row(job, "the matrix", peak / size, 3, "× the memory", True, f"{peak:.0f} MB")
