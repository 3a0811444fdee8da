"""The table of docs/univariate.md: `python benchmarks/accuracy_univariate.py`."""

import numpy as np

from genesift.matrix import labelled
from genesift.selection import univariate
from harness import golub

RUNS = 200


def main():
    matrix, classes = labelled(*golub())
    print(f"| Method | Genes at q ≤ 0.1 | Shuffled runs with any, of {RUNS} |\n|---|---|---|")
    for method in univariate.METHODS:
        called = (univariate.rank(method, matrix, classes, threads=1).q_value <= 0.1).sum()
        false_alarms = 0
        for seed in range(RUNS):
            shuffled = classes.take(np.random.default_rng(seed).permutation(len(classes.codes)))
            ranking = univariate.rank(method, matrix, shuffled, seed=seed, threads=1)
            false_alarms += (ranking.q_value <= 0.1).any()
        print(f"| `{method}` | {called} | {false_alarms} |")


if __name__ == "__main__":
    main()
