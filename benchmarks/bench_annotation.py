"""Default QT clusters beside WGCNA's modules, and gene sets at scale, on one thread."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs
from genesift._runtime.compute import Compute
from genesift.annotation import ClusterTests
from genesift.matrix import as_matrix
from harness import SHARED, Row, ratio, seconds

LARGE = 20
WGCNA = """
suppressMessages(library(WGCNA))
x <- as.matrix(read.csv("x.csv", row.names = 1))
start <- proc.time()
power <- pickSoftThreshold(x, networkType = "signed")$powerEstimate
found <- blockwiseModules(x, power = power, networkType = "signed", minModuleSize = 20,
  numericLabels = TRUE)
write.csv(data.frame(module = found$colors, seconds = sum((proc.time() - start)[1:2])), "found.csv")
"""


def wgcna(X):
    """Each gene's module and the CPU seconds, or None without WGCNA."""
    with tempfile.TemporaryDirectory() as name:
        X.to_csv(Path(name) / "x.csv")
        if subprocess.run(["Rscript", "-e", WGCNA], cwd=name, capture_output=True).returncode:
            return None
        found = pd.read_csv(Path(name) / "found.csv")
    return found["module"].set_axis(X.columns), found["seconds"][0]


def tested(X, gene_sets, clusters):
    matrix = as_matrix(X)
    tests = ClusterTests(matrix, "genes", gene_sets, None)
    return tests.run(matrix, clusters, Compute(threads=1))["gene_sets"]


def enriched_share(job, X, clusters):
    sizes = clusters[clusters > 0].value_counts()
    enriched = tested(X, SHARED / "yeast" / "go.gmt", clusters).query("q_value <= 0.05")
    hits = sizes.index[sizes >= LARGE].isin(enriched["cluster"])
    return Row(job, "", 100 * hits.mean(), unit="%", detail=f"{hits.sum()} of {len(hits)}")


def run():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.zeros((3, 20_000))).add_prefix("g")
    sizes = np.minimum(rng.lognormal(4, 1, 10_000).astype(int) + 5, 2000)
    sets = {f"set {n}": X.columns[rng.integers(20_000, size=s)] for n, s in enumerate(sizes)}
    clusters = pd.Series(rng.integers(1, 501, 20_000), X.columns)
    time = seconds(lambda: tested(X, sets, clusters))
    yield Row("10,000 gene sets against 500 clusters", "", time, 3, unit="s", at_most=True)

    for name in ("eisen", "spellman") if SHARED.is_dir() else ():
        X = gs.read_expression(SHARED / "expression" / f"{name}.tsv.gz")
        job = f"Clusters of {LARGE} or more with a GO term at q ≤ 0.05, {name}"
        yield enriched_share(job, X, gs.qt_clusters(X, of="genes").labels)
        if name == "eisen" and shutil.which("Rscript") and (theirs := wgcna(X)):
            yield enriched_share(f"{job}, by WGCNA", X, theirs[0])
            ours = seconds(lambda X=X: gs.qt_clusters(X, of="genes", threads=1))
            yield ratio("Default qt, eisen", "WGCNA", ours, theirs[1], 10)
