"""Print the recovery tables of docs/motif.md: `python benchmarks/accuracy_motif.py [TABLE...]`.

The tables are `real`, `fly`, `planted`, `shuffled`, `lists` and `names`. All but `planted` and
`names` need GENESIFT_DATA.
"""

import sys
import warnings
from statistics import median

import numpy as np

import genesift as gs
from baselines.motif_similarity import read_jaspar, similarity
from genesift.motif.known import collection_of
from harness import ROOT, SHARED

sys.path.append(str(ROOT / "tests"))
from oracles.motifs import dinucleotide_shuffle, frequencies, planted

REAL = ["crp", "lexa", "dosr", "arnt", "ino", "mcm1", "met", "fly19", "ctcf", "oct4", "klf1", "jun"]
RECOVERED = 0.8
TRIALS = 10

# The pattern, the settings of `planted`, and those of `find_motifs`.
PLANTED = {
    "plain": ("TGACTCATGC", {"count": 30, "length": 300}, {}),
    "weak": ("TGCATTAGCCGATA", {"count": 30, "length": 200, "noise": 0.2}, {}),
    "weak palindrome": ("TGTGANNNNNNTCACA", {"count": 25, "length": 200, "noise": 0.12}, {}),
    "spaced": ("CGGNNNNNNNNNNNCCG", {"count": 25, "length": 400, "gc": 0.38, "noise": 0.02}, {}),
    "spaced repeat": ("AGGTCANNNNAGGTCA", {"count": 30, "length": 400, "noise": 0.1}, {}),
    "short": ("ACGCGT", {"count": 25, "length": 500, "gc": 0.38, "noise": 0}, {}),
    "GC-rich genome": ("GTTAGGCTNACC", {"count": 15, "length": 250, "gc": 0.67, "noise": 0.1}, {}),
    "RNA": ("UGUANAUA", {"count": 100, "length": 200, "gc": 0.4, "share": 0.6}, {}),
    "RNA, short": ("UGCAUG", {"count": 200, "length": 60, "share": 0.3, "noise": 0.02}, {}),
    "rare": ("TGASTCAGCA", {"count": 2000, "length": 200, "share": 0.05}, {}),
    "very rare": ("TGCATTAGCCGATAGG", {"count": 3000, "length": 300, "share": 0.01}, {}),
    "long": ("TTGACGCATCGGAT", {"count": 20, "length": 20_000, "noise": 0.02}, {}),
    "many each": ("TAATCCCG", {"count": 8, "length": 1000, "each": 6}, {"model": "any"}),
}


def real_set(name):
    folder = SHARED / "motif"
    return gs.read_fasta(folder / f"{name}.fa"), read_jaspar(folder / f"{name}.known.jaspar")


def real():
    yield "Set", "Least similarity of 5 seeds", "Motif", "Score", "First name"
    for name in REAL:
        sequences, known = real_set(name)
        found = [gs.find_motifs(sequences, motifs=1, seed=seed)[0] for seed in range(5)]
        least = min(max(similarity(motif.counts, each) for each in known) for motif in found)
        best = found[0]
        shown = f"`{best.pattern[best.core]}`", f"{best.score:,.1f}", "".join(best.known[:1])
        yield name, f"{least:.2f}", *shown


def fly():
    """The rank and similarity of the closest of ten motifs to each factor."""
    yield "Seed", "First motif", "Score", "bicoid", "hunchback", "Krüppel"
    sequences, known = real_set("fly19")
    for seed in range(5):
        found = gs.find_motifs(sequences, motifs=10, model="any", seed=seed)
        likeness = np.array([[similarity(motif.counts, each) for motif in found] for each in known])
        closest = (f"{row.max():.2f} at rank {row.argmax() + 1}" for row in likeness)
        yield seed, f"`{found[0].pattern}`", f"{found[0].score:.1f}", *closest


def planted_sets():
    yield (
        "Kind",
        "Motif",
        "Sequences",
        "Sites",
        "Recovered",
        "Significant",
        "Right width",
        "Median score",
    )
    for kind, (pattern, shape, options) in PLANTED.items():
        sets = (planted(pattern, seed=seed, **shape)[0] for seed in range(TRIALS))
        found = [gs.find_motifs(sequences, motifs=1, **options)[0] for sequences in sets]
        right = [
            each for each in found if similarity(each.counts, frequencies(pattern)) >= RECOVERED
        ]
        yield (
            kind,
            f"`{pattern}`",
            f"{shape['count']:,} × {shape['length']:,}",
            round(shape["count"] * shape.get("share", 1) * shape.get("each", 1)),
            f"{len(right)} of {TRIALS}",
            sum(motif.significant for motif in right),
            sum(motif.width == len(pattern) for motif in right),
            f"{median(motif.score for motif in found):.0f}",
        )


def shuffled():
    yield "Set", "Significant", "Best score"
    for name in REAL:
        sequences, _ = real_set(name)
        generator = np.random.default_rng(0)
        sets = (
            [dinucleotide_shuffle(each, generator) for each in sequences[:200]]
            for _ in range(TRIALS)
        )
        found = [motif for each in sets for motif in gs.find_motifs(each, motifs=1)]
        best = max(motif.score for motif in found)
        yield name, f"{sum(motif.significant for motif in found)} of {TRIALS}", f"{best:.1f}"


def random_lists():
    yield "Random yeast genes", "Lists with a significant motif"
    folder, generator = SHARED / "yeast", np.random.default_rng(2)
    promoters = gs.read_regions(folder / "genes.bed", folder / "genome.fa.gz", upstream=500)
    for size in (10, 30, 100, 300):
        lists = (generator.choice(promoters.index, size, replace=False) for _ in range(25))
        runs = (gs.find_motifs(promoters, genes=genes) for genes in lists)
        yield size, f"{sum(any(motif.significant for motif in run) for run in runs)} of 25"


def names():
    yield "JASPAR's matrices, shuffled", "Share with a match at p ≤ 0.05"
    generator = np.random.default_rng(0)
    columns = [generator.permutation(each.counts) for each in collection_of(None, None).motifs]
    letters = [generator.permuted(each, axis=1) for each in columns]
    for kind, matrices in (("columns", columns), ("columns and letters", letters)):
        yield kind, f"{(gs.compare_motifs(matrices, top=1)['p_value'] <= 0.05).mean():.1%}"


def main():
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    tables = {"real": real, "fly": fly, "planted": planted_sets, "shuffled": shuffled}
    tables |= {"lists": random_lists, "names": names}
    for name in sys.argv[1:] or tables:
        print()
        for number, cells in enumerate(tables[name]()):
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            if number == 0:
                print("|---" * len(cells) + "|")


if __name__ == "__main__":
    main()
