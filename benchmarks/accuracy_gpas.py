"""How often GPAS calls something under shuffled labels, and how often it finds planted pairs."""

import numpy as np
import pandas as pd

import genesift as gs
from genesift._runtime.compute import Compute
from genesift._stats.maxima import family_wise_with_tail
from genesift.matrix import labelled
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import Study
from harness import golub

RUNS = 100
GENES = 200
PLANTED_RUNS = 10


def shuffled_labels() -> None:
    X, labels = golub()
    y = labels.to_numpy()
    calls = np.zeros(3, int)
    for seed in range(RUNS):
        rng = np.random.default_rng(seed)
        genes = rng.choice(X.columns, GENES, replace=False)
        result = gs.select_genes(X[genes], rng.permutation(y), draws=4000, seed=seed)
        calls += [
            (result.genes["q_value"] <= 0.1).any(),
            (result.sets["p_value"] <= 0.05).any(),
            result.modules["significant"].any(),
        ]
    for what, count in zip(
        ("a gene at q ≤ 0.1", "a set at p ≤ 0.05", "a module"), calls, strict=True
    ):
        print(f"| Shuffled labels give {what} | {count} of {RUNS} |")


def small_p_values() -> None:
    """Judge each of many shuffles' best sets against those of 20 others."""
    X, labels = golub()
    rng, compute = np.random.default_rng(0), Compute()
    matrix, design = labelled(X[rng.choice(X.columns, 100, replace=False)], labels)
    search = Search.begin(Study.of(matrix, design, compute, permutations=4000), 2000)
    search.complete(compute, second_round=False)
    best = np.array([tally.leaders()[0].max() for tally in search.tallies[1:]])
    p = np.array([family_wise_with_tail(best, rng.choice(best, 20), design) for _ in range(1000)])
    for level in (0.01, 0.001):
        print(f"| Shuffled labels give a set at p ≤ {level} | {np.mean(p <= level):.2%} |")


def planted_pairs() -> None:
    on_top = modules = 0
    for seed in range(PLANTED_RUNS):
        rng = np.random.default_rng(seed)
        X, y = pd.DataFrame(rng.normal(size=(80, 500))), np.arange(80) % 2
        for first in (0, 2):
            bit = rng.permutation(80) % 2
            X[first], X[first + 1] = 4 * np.array([bit, bit ^ y]) - 2 + rng.normal(0, 0.4, (2, 80))
        result = gs.select_genes(X, y, method="gpas", seed=seed)
        on_top += result.sets["genes"][0] in ("0,1", "2,3")
        found = result.modules.query("significant")[["gene_a", "gene_b"]].to_numpy().tolist()
        modules += [0, 1] in found and [2, 3] in found
    print(f"| A planted pair is the best set | {on_top} of {PLANTED_RUNS} |")
    print(f"| Both planted pairs are modules | {modules} of {PLANTED_RUNS} |")


if __name__ == "__main__":
    shuffled_labels()
    small_p_values()
    planted_pairs()
