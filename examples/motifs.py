"""From a cluster of co-expressed genes to the motif in their promoters.

The data are made up: 40 of 400 genes rise and fall together, and each has a site for one factor.
The script leaves `cycle.tsv` and `promoters.fa` in the current folder, for the commands to use.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs

SITE = "TGACGCGTAA"
generator = np.random.default_rng(0)
genes = [f"gene{number}" for number in range(400)]
regulated = genes[::10]

hours = np.arange(24)
X = pd.DataFrame(generator.normal(size=(24, 400)), [f"hour{hour}" for hour in hours], genes)
X[regulated] += 4 * np.sin(hours / 2)[:, None]
X.T.round(3).to_csv("cycle.tsv", sep="\t", index_label="gene")

with Path("promoters.fa").open("w") as file:
    for gene in genes:
        letters = generator.choice(list("ACGT"), 500, p=[0.31, 0.19, 0.19, 0.31])
        if gene in regulated:
            start = generator.integers(300, 450)
            intact = np.flatnonzero(generator.random(len(SITE)) > 0.08)
            letters[start + intact] = np.array(list(SITE))[intact]
        print(f">{gene}", "".join(letters), sep="\n", file=file)

clusters = gs.qt_clusters(X, of="genes", threshold=0.7)
motifs = gs.find_motifs(gs.read_fasta("promoters.fa"), genes=clusters, cluster=1)
print(motifs.result.finding())
print(motifs[0].sites.head())
