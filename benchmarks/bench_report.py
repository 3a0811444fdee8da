"""The time and the bytes that a report adds to a run, importing matplotlib included."""

import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import genesift as gs
from harness import Row, golub

SECONDS, MEGABYTES = 3, 5


def simulated(genes, samples, patterns=1000):
    """Genes that each follow one of some patterns, with ids and descriptions of a usual length."""
    random = np.random.default_rng(0)
    shapes = random.normal(size=(samples, patterns))
    values = shapes[:, np.arange(genes) % patterns] + random.normal(0, 0.4, (samples, genes))
    X = pd.DataFrame(values, columns=[f"ENSG{number:011}" for number in range(genes)])
    X.attrs["descriptions"] = {gene: f"{gene}, a protein of unknown function" for gene in X.columns}
    return X, np.arange(samples) % 2


def many_means(genes, samples, k):
    X, _ = simulated(genes, samples)
    return gs.kmeans_clusters(X, centroids=X.to_numpy().T[:k], of="genes", max_iter=2, threads=1)


def many_motifs():
    random = np.random.default_rng(0)
    sequences = ["".join(random.choice(list("ACGT"), 60)) for _ in range(30)]
    return gs.simple_consensus(sequences, width=20, threads=1).result


JOBS = {
    "select, Golub": lambda: gs.select_genes(*golub(), draws=50_000, threads=1),
    "train, Golub": lambda: gs.train_classifier(*golub(), threads=1),
    "discover, Golub": lambda: gs.discover_classes(golub()[0], starts=10, refits=5, threads=1),
    "qt, Golub": lambda: gs.qt_clusters(golub()[0], of="genes", permutations=2, threads=1),
    "motif, 10 motifs of 20 letters": many_motifs,
    "select, 60,000 genes": lambda: gs.select_genes(
        *simulated(60_000, 80), method="sam", permutations=20, threads=1
    ),
    "inspect, 60,000 genes × 200 samples": lambda: gs.inspect_table(*simulated(60_000, 200)),
    "kmeans, 60,000 genes × 80 samples, 1,000 clusters": lambda: many_means(60_000, 80, 1000),
    "kmeans, 60,000 genes × 200 samples, 1,000 clusters": lambda: many_means(60_000, 200, 1000),
    "kmeans, 20,000 genes × 500 samples, 9 clusters": lambda: many_means(20_000, 500, 9),
    "kmeans, 300 samples × 60,000 genes": lambda: gs.kmeans_clusters(
        simulated(60_000, 300)[0], 6, of="samples", starts=1, max_iter=2, threads=1
    ),
}


def measure(job):
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    result = JOBS[job]()
    warnings.simplefilter("error", gs.GenesiftWarning)  # A figure that fails would look fast.
    start = time.process_time()
    from genesift.report.page import report_files

    files = report_files(result)
    return time.process_time() - start, sum(len(text.encode()) for text in files.values()) / 1e6


def run():
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for job, (taken, size) in zip(JOBS, pool.map(measure, JOBS), strict=True):
            yield Row(f"Report of {job}: time", "", taken, SECONDS, "s", at_most=True)
            yield Row(f"Report of {job}: size", "", size, MEGABYTES, "MB", at_most=True)
