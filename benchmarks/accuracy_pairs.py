"""The tables of docs/pairs.md: `python benchmarks/accuracy_pairs.py`, about a minute."""

import sys

import numpy as np

import genesift as gs
from genesift._runtime.compute import Compute
from genesift._runtime.threads import make_runner
from genesift.matrix import labelled
from genesift.pairs.offset import null_gap
from genesift.pairs.scan import Scan
from harness import ROOT, golub

sys.path.append(str(ROOT / "tests"))
from oracles.pairs import planted_xor

SIZES = [(6, 6), (20, 20), (40, 40), (250, 250), (70, 10), (27,) * 3, (20,) * 4, (15,) * 10]


def noise(sizes, genes):
    values = np.random.default_rng(0).normal(size=(sum(sizes), genes))
    return values, np.repeat(np.arange(len(sizes)), sizes)


def is_first(X, y, pair, **options):
    best = gs.find_pairs(X, y, permutations=0, top=1, threads=1, **options).pairs.iloc[0]
    return (best.gene_a, best.gene_b) == pair


def offsets():
    print("| Class sizes | Measured gap | Offset used |\n|---|---|---|")
    for sizes in SIZES:
        matrix, design = labelled(*noise(sizes, 20_000))
        classes = design.classes
        states, halves, offset = Scan.prepare(matrix, design, Compute(threads=1)).genes
        gap = null_gap(states, halves, classes.sizes, make_runner(1))
        print(f"| {' + '.join(map(str, sizes))} | {gap:.1f} | {offset:g} |")


def recovery():
    print("\n| Planted pair | Ranked first, of 20 |\n|---|---|")
    for shape in ("bimodal", "bell", "band"):
        found = sum(is_first(*planted_xor(shape, 20_000, 80, seed)) for seed in range(20))
        print(f"| {shape} | {found} |")


def more_classes():
    """Two bell-shaped genes whose XOR tells classes 0 and 1 from 2 and 3."""
    print("\n| Offset | Ranked first among four classes, of 20 |\n|---|---|")
    for offset in (6, None):
        found = 0
        for seed in range(20):
            X, y, pair = planted_xor("bell", 5000, 80, seed, flipped=0.1)
            four = 2 * (y == "B") + np.arange(80) % 2
            found += is_first(X, four, pair, offset=offset)
        print(f"| {offset or 'measured'} | {found} |")


def calibration(runs=400):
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
    more_classes()
    calibration()
