"""The moderated test against limma, edgeR and scanpy, from a table in memory to q-values."""

import importlib.util
import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import genesift as gs
from harness import ROOT, SHARED, Row, added_megabytes, ratio, seconds

sys.path.append(str(ROOT / "tests"))
from oracles import rpeers

CELLS, GENES, CELL_TYPES = 100_000, 20_000, 8


def moderated(X, y, **options):
    return gs.select_genes(X, y, method="moderated", threads=1, **options)


def against_r(job, peer, X, sheet, formula, ours, target=None):
    """R's own clock, so starting R and loading its packages are free."""
    theirs = rpeers.run_peer(peer, X, sheet, formula)["seconds"].iloc[0]
    return ratio(job, peer, seconds(ours, repeats=5), theirs, target)


def airway():
    X = gs.read_expression(SHARED / "studies" / "airway.csv.gz")
    file = SHARED / "studies" / "airway.samples.csv"
    y = gs.read_labels(file, samples=X.index, label_column="dex")
    sheet = pd.read_csv(file, index_col=0).loc[X.index]
    for peer in ("voom", "edgeR"):
        ours = partial(moderated, X, y)
        yield against_r("Airway, paired", peer, X, sheet, "~ celltype + dex", ours, 30)


def logs():
    """Laid out as a file is read, and like most files not in name order."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(GENES, 500)) + rng.normal(8, 2, (GENES, 1))
    X = pd.DataFrame(values.T, copy=False).add_prefix("g").add_prefix("s", axis=0)
    columns = {"label": rng.choice(["a", "b"], 500), "age": rng.uniform(20, 80, 500)}
    sheet = pd.DataFrame(columns, X.index)
    job, ours = "20,000 × 500 logs", partial(moderated, X, sheet["label"])
    yield against_r(job, "limma", X, sheet, "~ label", ours, 5)
    ours = partial(ours, adjust=sheet["age"])
    yield against_r(f"{job}, with a covariate", "limma", X, sheet, "~ age + label", ours)


def cells():
    """Counts with 5% of the cells filled, as an h5ad file holds them."""
    import anndata

    rng, stored = np.random.default_rng(0), GENES // 20
    # One gene from each run of 20, which needs no sorting.
    genes = rng.integers(20, size=(CELLS, stored), dtype=np.int32)
    genes += np.arange(0, GENES, 20, dtype=np.int32)
    counts = (1 + rng.integers(16, size=genes.size, dtype=np.uint8) ** 2 // 50).astype(np.float32)
    starts = np.arange(CELLS + 1, dtype=np.int32) * stored
    data = anndata.AnnData(sparse.csr_matrix((counts, genes.ravel(), starts), (CELLS, GENES)))
    data.obs["type"] = pd.Categorical(rng.integers(CELL_TYPES, size=CELLS).astype(str))
    return data


def markers(data):
    moderated(data, "type")


def scanpy_markers(data):
    import scanpy

    scanpy.pp.normalize_total(data)
    scanpy.pp.log1p(data)
    return seconds(partial(scanpy.tl.rank_genes_groups, data, "type", method="t-test"), 1)


def single_cells():
    data, job = cells(), f"Markers of {CELL_TYPES} types, 100,000 cells × 20,000 genes"
    table = (data.X.data.nbytes + data.X.indices.nbytes) / 1e6
    if importlib.util.find_spec("scanpy"):
        ours = seconds(partial(markers, data), 1)
        scanpy_markers(data[:200].copy())  # compiles its kernels
        yield ratio(job, "scanpy's t-test, without normalising", ours, scanpy_markers(data), 2)
    del data
    peak = table + added_megabytes(cells, markers)
    yield Row(f"{job}: peak memory, with the table", "", peak, 3000, "MB", at_most=True)


def run():
    if rpeers.are_installed():
        yield from airway() if SHARED.is_dir() else ()
        yield from logs()
    yield from single_cells()
