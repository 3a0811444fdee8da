"""How often GPAS calls something under shuffled labels, and how often it finds planted pairs."""

import numpy as np
import pandas as pd

import genesift as gs
from harness import golub

RUNS = 100
DRAWS = 100_000
PLANTED_RUNS = 20


def shuffled_labels() -> None:
    X, labels = golub()
    y = labels.to_numpy()
    calls = np.zeros(3, int)
    for seed in range(RUNS):
        result = gs.select_genes(
            X, np.random.default_rng(seed).permutation(y), draws=DRAWS, seed=seed
        )
        calls += [
            (result.genes["q_value"] <= 0.1).any(),
            (result.sets["p_value"] <= 0.05).any(),
            result.modules["significant"].any(),
        ]
    for what, count in zip(
        ("a gene at q ≤ 0.1", "a set at p ≤ 0.05", "a module"), calls, strict=True
    ):
        print(f"| Shuffled labels give {what} | {count} of {RUNS} |")


def planted_pairs() -> None:
    on_top = modules = 0
    for seed in range(PLANTED_RUNS):
        rng = np.random.default_rng(seed)
        X, y = pd.DataFrame(rng.normal(size=(80, 2000))), np.arange(80) % 2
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
    planted_pairs()
