"""Print the tables of "The number of classes" in docs/mixture.md.

`python benchmarks/accuracy_discovery.py` needs the public tables in $GENESIFT_DATA/benchmark.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import genesift as gs
from harness import ROOT, SHARED

sys.path.append(str(ROOT / "tests"))
from oracles.mixture import CLOUDS, one_cloud

RUNS = 24


def false_splits(kind: str) -> list[float]:
    """The share of tables of one class that BIC alone, and then `discover`, would split."""
    splits = []
    for run in range(RUNS):
        X = one_cloud(kind, [30, 60, 120][run % 3], 1000, [1, 3, 5, 10][run % 4], seed=1000 + run)
        result = gs.discover_classes(X, transform="none", starts=20, refits=0, threads=1)
        splits.append([result.models["bic"].argmin() > 0, result.components > 1])
    return np.mean(splits, axis=0).tolist()


def agreement(name: str) -> list[float]:
    """The adjusted Rand index of the chosen classes, and the best among those that are shown."""
    X = gs.read_expression(SHARED / "benchmark" / f"{name}.tsv.gz")
    y = gs.read_labels(SHARED / "benchmark" / f"{name}.labels.tsv", samples=X.index)
    result = gs.discover_classes(X, truth=y, refits=0, threads=1)
    ari = result.models.set_index("components")["ari"]
    return [ari[result.components], ari[list(result.refit_labels)].max(), result.components == 1]


def main() -> None:
    warnings.simplefilter("ignore")
    print("| One class | Split by BIC alone | Split by `discover` |\n|---|---|---|")
    for kind in CLOUDS:
        print("| {} | {:.0%} | {:.0%} |".format(kind.capitalize(), *false_splits(kind)))
    names = pd.read_csv(SHARED / "benchmark" / "MANIFEST.tsv", sep="\t")["name"]
    table = pd.DataFrame(map(agreement, names), names, ["chosen", "best shown", "one class"])
    print(table.round(2).to_string(), table.mean().round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
