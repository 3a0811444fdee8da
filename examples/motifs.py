"""From a cluster of co-expressed genes to the motif in their promoters.

The data are made up: 40 of 400 genes rise and fall together, and each has a site for one factor.
The script leaves `cycle.tsv`, `genome.fa`, `genes.bed` and `promoters.fa` in the current folder.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs

SITE = "TGACGCGTAA"
SHARES = [0.31, 0.19, 0.19, 0.31]
generator = np.random.default_rng(0)
genes = [f"gene{number}" for number in range(400)]
regulated = genes[::10]

hours = np.arange(24)
X = pd.DataFrame(generator.normal(size=(24, 400)), [f"hour{hour}" for hour in hours], genes)
X[regulated] += 4 * np.sin(hours / 2)[:, None]
X.T.round(3).to_csv("cycle.tsv", sep="\t", index_label="gene")

with (
    Path("genome.fa").open("w") as genome,
    Path("genes.bed").open("w") as bed,
    Path("promoters.fa").open("w") as promoters,
):
    print(">chr1", file=genome)
    end = 0
    for gene in genes:
        letters = generator.choice(list("ACGT"), 1000 + generator.integers(500), p=SHARES)
        if gene in regulated:
            start = generator.integers(300, 450)
            intact = np.flatnonzero(generator.random(len(SITE)) > 0.08)
            letters[start + intact] = np.array(list(SITE))[intact]
        print("".join(letters), file=genome)
        print("chr1", end + 500, end := end + len(letters), gene, 0, "+", sep="\t", file=bed)
        print(f">{gene}", "".join(letters[:500]), sep="\n", file=promoters)

clusters = gs.qt_clusters(X, of="genes", threshold=0.7)
motifs = gs.find_motifs("genes.bed", genome="genome.fa", genes=clusters, taxon="fungi")
print(motifs.result.finding())
print(motifs[0].sites.head())
