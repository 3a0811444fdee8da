"""The tables of docs/pairs.md: `python benchmarks/accuracy_pairs.py`, about a minute."""

import sys

import numpy as np

import genesift as gs
from harness import ROOT, golub

sys.path.append(str(ROOT / "tests"))
from oracles.pairs import planted_xor


def is_first(X, y, pair):
    best = gs.find_pairs(X, y, permutations=0, top=1, threads=1).pairs.iloc[0]
    return (best.gene_a, best.gene_b) == pair


def offsets():
    draw = np.random.default_rng(0)
    genes = {
        "Normal": draw.normal,
        "Heavy-tailed": lambda size: draw.standard_t(2, size),
        "Sparse counts": lambda size: draw.poisson(0.3, size) * draw.lognormal(size=size),
    }
    shapes = [(6, 6), (20, 20), (40, 40), (250, 250), (20,) * 4]
    print(f"| Class sizes | {' | '.join(genes)} |\n|---|---|---|---|")
    for sizes in shapes:
        y = np.repeat(np.arange(len(sizes)), sizes)
        tables = (make(size=(len(y), 1000)) for make in genes.values())
        found = (gs.find_pairs(X, y, permutations=0, top=1, transform="none") for X in tables)
        cells = " | ".join(f"{result.parameters['offset']:g}" for result in found)
        print(f"| {' + '.join(map(str, sizes))} | {cells} |")


def recovery():
    print("\n| Planted pair | Ranked first, of 20 |\n|---|---|")
    for shape in ("bimodal", "bell", "band"):
        found = sum(is_first(*planted_xor(shape, 10_000, 80, seed)) for seed in range(20))
        print(f"| {shape} | {found} |")


def calibration(runs=200):
    print(f"\n| Shuffled labels | Runs with any p ≤ 0.05, of {runs} |\n|---|---|")
    X = golub()[0].to_numpy()[:, :1000]
    for sizes in [(27, 11), (19, 8, 11)]:
        codes, called = np.repeat(np.arange(len(sizes)), sizes), 0
        for seed in range(runs):
            y = np.random.default_rng(seed).permutation(codes)
            result = gs.find_pairs(X, y, permutations=19, top=1, seed=seed, threads=1)
            called += result.pairs.p_value[0] <= 0.05
        print(f"| {' + '.join(map(str, sizes))} | {called} |")


if __name__ == "__main__":
    offsets()
    recovery()
    calibration()
