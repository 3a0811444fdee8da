"""The table of docs/univariate.md: `python benchmarks/accuracy_univariate.py`."""

import numpy as np

import genesift as gs
from harness import golub

RUNS = 200


def main():
    X, y = golub()
    print(f"| Method | Genes at q ≤ 0.1 | Shuffled runs with any, of {RUNS} |\n|---|---|---|")
    for method in ("s2n", "t", "correlation", "sam"):
        called = (gs.select_genes(X, y, method=method).genes["q_value"] <= 0.1).sum()
        false_alarms = 0
        for seed in range(RUNS):
            shuffled = np.random.default_rng(seed).permutation(y.to_numpy())
            genes = gs.select_genes(X, shuffled, method=method, seed=seed).genes
            false_alarms += (genes["q_value"] <= 0.1).any()
        print(f"| `{method}` | {called} | {false_alarms} |")


if __name__ == "__main__":
    main()
