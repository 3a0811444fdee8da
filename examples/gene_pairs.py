"""Find two genes that tell the classes apart only together. The data are simulated."""

import numpy as np
import pandas as pd

import genesift as gs

generator = np.random.default_rng(0)
X = pd.DataFrame(generator.normal(size=(100, 500))).add_prefix("gene")
y = np.where(X["gene7"] * X["gene42"] > 0, "alike", "opposed")

ranks = gs.select_genes(X, y, method="t", permutations=0).genes.set_index("gene")["rank"]
print(f"The t-test ranks gene7 at {ranks['gene7']} and gene42 at {ranks['gene42']}, of 500.")

result = gs.find_pairs(X, y)
print(result.finding())
print(result.pairs[["rank", "gene_a", "gene_b", "score", "p_value"]].head().to_string(index=False))
