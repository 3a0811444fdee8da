"""Simulate the RNA-seq study of docs/tutorial.md. No patient, sample or gene in it is real.

It writes three files to the current folder:

    counts.tsv      read counts of 2,000 genes in 60 tumours, one from each patient
    samples.csv     each patient's sex, and whether the tumour responded to treatment
    new_counts.tsv  8 more samples

What is planted: gene0001 to gene0020 rise together in responders, and gene0021 to gene0040 in the
resistant. P13 has few reads. N1 to N3 are responders, N4 to N6 are resistant, and N7 and N8 are
another tissue.
"""

import numpy as np
import pandas as pd

GENES = pd.Index([f"gene{number:04d}" for number in range(1, 2001)], name="gene")
PROGRAMMES = {"responder": slice(0, 20), "resistant": slice(20, 40)}

generator = np.random.default_rng(0)
usual, other_tissue = generator.normal(5, 2, (2, len(GENES)))  # log2 expression
usual[:40] = generator.normal(6, 1, 40)


def sequence(tissue: np.ndarray, response: str | None, reads: int = 1_000_000) -> np.ndarray:
    """One sample's counts. Each programme varies as a whole, so its genes correlate."""
    levels = tissue + generator.normal(0, 0.45, len(GENES))
    for name, genes in PROGRAMMES.items():
        levels[genes] += generator.normal(1.3 * (name == response), 0.65)
    depth = reads * generator.lognormal(0, 0.3)
    return generator.poisson(depth * 2**levels / np.sum(2**levels))


sheet = pd.DataFrame(
    {"sex": generator.choice(["F", "M"], 60), "response": ["responder", "resistant"] * 30},
    index=pd.Index([f"P{number:02d}" for number in range(1, 61)], name="sample"),
)
counts = {sample: sequence(usual, response) for sample, response in sheet["response"].items()}
counts["P13"] = generator.binomial(counts["P13"], 0.01)

new = [sequence(usual, response) for response in ["responder"] * 3 + ["resistant"] * 3]
new += [sequence(other_tissue, None) for _ in range(2)]
new_counts = {f"N{number}": sample for number, sample in enumerate(new, 1)}

pd.DataFrame(counts, GENES).to_csv("counts.tsv", sep="\t")
sheet.to_csv("samples.csv")
pd.DataFrame(new_counts, GENES).to_csv("new_counts.tsv", sep="\t")
print("Wrote counts.tsv, samples.csv and new_counts.tsv. All are simulated.")
