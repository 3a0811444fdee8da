"""The tables of docs/studies.md: `python benchmarks/accuracy_studies.py [depth|power|designs]`.

The first two plant changes in real counts, by thinning, and need R's edgeR and DESeq2.
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd

import genesift as gs
from harness import ROOT, SHARED

sys.path.append(str(ROOT / "tests"))
from oracles import rpeers
from simulated_studies import DESIGNS, null_study

GENES = 5000
PEERS = ("edgeR", "voom", "DESeq2")
POWER_RUNS, MANY_RUNS = 3, 30
FOLDS = {2: 6, 3: 3, 20: 1.38, 34: 1.28}
"""For each class size, a change of which edgeR finds from a third to three fifths."""
NULL_RUNS = 60
NULL_SIZES = (5, 10, 30)
METHODS = ("auto", "moderated", "t", "sam", "s2n", "correlation", "gpas", "pairs")


@cache
def real_counts(name):
    X = gs.read_expression(SHARED / "benchmark" / f"{name}.tsv.gz")
    return X.loc[:, X.mean() >= 10].astype(int)


def random_classes(name, sizes, rng):
    """Real counts of some samples and genes, and whether each sample is in the second class."""
    X = real_counts(name).sample(sum(sizes), random_state=rng)
    return X.sample(GENES, axis=1, random_state=rng), np.repeat([False, True], sizes)


def thinned(X, shares, rng):
    return pd.DataFrame(rng.binomial(X, shares), X.index, X.columns)


def called(method, X, is_second, level):
    sheet = pd.DataFrame({"label": np.where(is_second, "b", "a")}, X.index)
    if method in PEERS:
        found = rpeers.run_peer(method, X, sheet, "~ label")
        return set(found.index[found["q"] <= level])
    genes = gs.select_genes(X, sheet["label"], method=method).genes
    return set(genes["gene"][genes["q_value"] <= level])


def shallow(share, sizes):
    def make(name, rng):
        X, is_second = random_classes(name, sizes, rng)
        return thinned(X, np.where(is_second, share, 1)[:, None], rng), is_second, set()

    return make


def dominant(name, rng):
    X, is_second = random_classes(name, (20, 20), rng)
    gene = X.columns[0]
    X.loc[is_second, gene] += X[is_second].sum(axis=1)
    return thinned(X, np.where(is_second, 0.5, 1)[:, None], rng), is_second, {gene}


def many_up(name, rng):
    X, is_second = random_classes(name, (20, 20), rng)
    is_up = np.arange(GENES) < 0.3 * GENES
    shares = np.where(np.outer(~is_second, is_up), 1 / 3, 1)
    return thinned(X, shares, rng), is_second, set(X.columns[is_up])


def depth():
    cases = {
        "A class has a quarter of the depth": shallow(0.25, (20, 20)),
        "A tenth of the depth, 6 against 30": shallow(0.1, (30, 6)),
        "One gene takes half of a class's reads": dominant,
        "30% of the genes triple in a class": many_up,
    }
    methods = ("moderated", "gpas", *PEERS)
    heading("False genes at q ≤ 0.1", methods)
    for number, (case, make) in enumerate(cases.items()):
        studies = [make(name, np.random.default_rng(number)) for name in ("pickrell", "montgomery")]
        false = ((len(called(m, X, y, 0.1) - true) for X, y, true in studies) for m in methods)
        row(case, (", ".join(f"{count:,}" for count in counts) for counts in false))


def planted(size, seed):
    rng = np.random.default_rng([size, seed])
    X, is_second = random_classes("pickrell", (size, size), rng)
    changed = np.arange(GENES) < GENES / 10
    is_lowered = changed & (is_second[:, None] == (np.arange(GENES) % 2 == 0))
    return thinned(X, np.where(is_lowered, 1 / FOLDS[size], 1), rng), is_second, X.columns[changed]


def fdr_and_power(method, size, runs):
    studies = (planted(size, seed) for seed in range(runs))
    calls = [(called(method, X, y, 0.05), set(true)) for X, y, true in studies]
    fdr = np.mean([len(found - true) / max(len(found), 1) for found, true in calls])
    share = np.mean([len(found & true) / len(true) for found, true in calls])
    return f"{fdr:.3f} / {share:.2f}"


def power():
    """The peers are slow, so the last column repeats the moderated test alone."""
    methods = ("moderated", *PEERS)
    heading("Samples a class", (*methods, f"`moderated`, {MANY_RUNS} runs"))
    for size in FOLDS:
        cells = [fdr_and_power(method, size, POWER_RUNS) for method in methods]
        row(size, [*cells, fdr_and_power("moderated", size, MANY_RUNS)])


def calls_something(design, method, seed):
    X, y, options = null_study(design, NULL_SIZES[seed % len(NULL_SIZES)], seed)
    options |= {"draws": 2000} if method == "gpas" else {}
    return len(gs.select_genes(X, y, method=method, seed=seed, **options).significant) > 0


def designs():
    heading("Design", METHODS)
    for design in DESIGNS:
        cells = []
        for method in METHODS:
            try:
                share = np.mean([calls_something(design, method, s) for s in range(NULL_RUNS)])
                cells.append(f"{share:.0%}")
            except gs.errors.OptionError:  # The method does not take this outcome.
                cells.append("")
        row(design, cells)


def heading(first, methods):
    print()
    row(first, (f"`{name}`" if name in METHODS else name for name in methods))
    print("|---" * (len(methods) + 1) + "|")


def row(first, cells):
    print(f"| {first} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gs.errors.GenesiftWarning)
    tables = {table.__name__: table for table in (depth, power, designs)}
    for name in sys.argv[1:] or tables:
        tables[name]()
