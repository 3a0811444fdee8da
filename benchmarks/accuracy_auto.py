"""The tables of docs/auto.md: `python benchmarks/accuracy_auto.py [calibration|power|peers]`.

Each takes two or three minutes on one thread.
"""

import sys
from functools import partial

import numpy as np

import genesift as gs
from harness import golub

HERITABILITY = 0.4
EFFECTS = {"Pure pair": (2, 0.0), "Triple with a weak pair": (3, 0.3), "Pure triple": (3, 0.0)}
"""Each is the parity of the heterozygotes among some SNPs, plus this much of the first two's."""
CALLED_ALONE = 0.1 * (0.2 / 3) * 2
"""The p-value at which a lone set of SNPs has q = 0.1: a list's share, and two lists of sets."""
PLANTED_PER_TABLE = 20


def snps(genes, samples, rng):
    return rng.binomial(2, rng.uniform(0.05, 0.5, genes), (samples, genes)).astype(np.int8)


def causal_snps(effect, y, rng):
    """Samples × SNPs with this effect, drawn given the labels as in a case-control study."""
    size, weak = EFFECTS[effect]
    drawn = rng.binomial(2, 0.5, (len(y), 100, size))
    signs = np.where(drawn == 1, 1, -1)
    signal = (signs.prod(axis=2) + weak * signs[..., :2].prod(axis=2)) / np.hypot(1, weak)
    is_case = rng.random(signal.shape) < 0.5 + 0.5 * np.sqrt(HERITABILITY) * signal
    return drawn[np.arange(len(y)), (is_case == y[:, None]).argmax(axis=1)]


def planted(effects, genes, samples, seed):
    """A table, its labels, and the columns of each effect."""
    rng = np.random.default_rng(seed)
    X, y, free = snps(genes, samples, rng), np.arange(samples) % 2, iter(rng.permutation(genes))
    columns = [[int(next(free)) for _ in range(EFFECTS[effect][0])] for effect in effects]
    for effect, own in zip(effects, columns, strict=True):
        X[:, own] = causal_snps(effect, y, rng)
    return X, y, columns


def like_golub(real, genes, samples, rng):
    """Skewed genes with the correlations of Golub's."""
    chosen = real[:, rng.choice(real.shape[1], genes, replace=genes > real.shape[1])]
    mixed = rng.normal(size=(samples, len(real))) @ (chosen - chosen.mean(axis=0))
    return np.sinh(mixed / mixed.std(axis=0) + 0.5 * rng.normal(size=mixed.shape))


def beside_a_strong_gene(runs=100):
    called = 0
    for seed in range(runs):
        X, y = np.random.default_rng(seed).normal(size=(100, 30)), np.arange(100) % 2
        X[:, 0] += 2 * y
        genes = gs.select_genes(X, y, seed=seed, threads=1).significant
        called += (genes["evidence"].isin(["pair", "triple"]) & (genes["gene"] != 0)).any()
    print(f"\nNoise was called in a set beside a strong gene in {called} of {runs} runs.")


def calibration():
    """In the two large tables, a shuffle searches only a sample of the sets."""
    correlated = partial(like_golub, golub()[0].to_numpy())
    print("| Shuffled labels | Runs | q ≤ 0.1 | q ≤ 0.05 | q ≤ 0.01 | A set with p ≤ 0.05 |")
    print("|---|---|---|---|---|---|")
    for make, genes, samples, classes, runs in [
        (snps, 20, 400, 2, 400),
        (correlated, 50, 60, 3, 200),
        (snps, 1100, 60, 2, 10),
        (correlated, 8000, 40, 2, 20),
    ]:
        least = []
        for seed in range(runs):
            X = make(genes, samples, rng := np.random.default_rng(seed))
            y = rng.permutation(samples) % classes
            result = gs.select_genes(X, y, seed=seed, threads=1, transform="none")
            q, p = result.genes["q_value"].min(), result.sets["p_value"].min()
            least.append([q <= 0.1, q <= 0.05, q <= 0.01, p <= 0.05])
        kind = "SNPs" if make is snps else "correlated genes"
        shares = " | ".join(f"{share:.1%}" for share in np.mean(least, axis=0))
        print(
            f"| {genes:,} {kind} × {samples}, {classes} classes | {runs} | {shares} |", flush=True
        )
    beside_a_strong_gene()


def power():
    """A table holds many effects, each judged as if it were the only one."""
    effects = [effect for effect in EFFECTS for _ in range(PLANTED_PER_TABLE)]
    print(f"| SNPs | {' | '.join(EFFECTS)} |\n|---|---|---|---|")
    for genes in (1000, 5000, 20_000):
        shares = []
        for samples, tables in ((100, 2), (400, 1), (1600, 1)):
            is_called = []
            for seed in range(tables):
                X, y, columns = planted(effects, genes, samples, seed)
                sets = gs.select_genes(X, y, seed=seed, threads=1).sets
                called = sets["genes"][sets["p_value"] <= CALLED_ALONE]
                called = [set(map(int, names.split(","))) for names in called]
                is_called.append([set(own) in called for own in columns])
            shares.append(np.reshape(is_called, (tables, len(EFFECTS), -1)).mean(axis=(0, 2)))
        cells = (" / ".join(f"{100 * share:.0f}" for share in row) for row in np.transpose(shares))
        print(f"| {genes:,} | {' | '.join(cells)} |", flush=True)


def peers(samples=400):
    """The median rank of the worst causal SNP. MDR names one set, so it is right or wrong."""
    from fast_select import MDR, MultiSURF, ReliefF

    reliefs = [MultiSURF(backend="cpu"), ReliefF(backend="cpu", n_neighbors=10)]
    print("| Effect | SNPs | Tables | genesift | MultiSURF | ReliefF | MDR right |")
    print("|---|---|---|---|---|---|---|")
    for effect, (size, _) in EFFECTS.items():
        for genes, tables in ((20, 3), (100, 3), (1000, 1)):
            worst, is_right = [], []
            for seed in range(tables):
                X, y, [own] = planted([effect], genes, samples, seed)
                ours = gs.select_genes(X, y, seed=seed, threads=1).genes["gene"].to_numpy(int)
                theirs = (np.argsort(-relief.fit(X, y).feature_importances_) for relief in reliefs)
                worst.append([np.flatnonzero(np.isin(it, own))[-1] + 1 for it in (ours, *theirs)])
                if genes**size <= 10**6:
                    best = MDR(k=size, cv=2, backend="cpu").fit(X, y).best_interaction_
                    is_right.append(set(best) == set(own))
            ranks = " | ".join(f"{rank:,.0f}" for rank in np.median(worst, axis=0))
            mdr = f"{sum(is_right)} of {tables}" if is_right else "not run"
            print(f"| {effect} | {genes:,} | {tables} | {ranks} | {mdr} |", flush=True)


if __name__ == "__main__":
    for table in (calibration, power, peers):
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            table()
            print()
