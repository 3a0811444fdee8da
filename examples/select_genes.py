"""Rank the genes that tell ALL from AML with GPAS, and compare with the t-test."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
X = gs.read_expression(HERE / "golub3051.tsv.gz")  # samples × genes
y = gs.read_labels(HERE / "golub3051.labels.tsv", samples=X.index)

gpas = gs.select_genes(X, y, draws=100_000)  # a fifth of the default, to be quick
print(gpas.finding())
print(gpas.genes[["rank", "gene", "score", "q_value", "higher_in"]].head(10).to_string(index=False))

t_test = gs.select_genes(X, y, method="t", permutations=0)
only_gpas = set(gpas.genes["gene"][:20]) - set(t_test.genes["gene"][:100])
print("In the best 20 of GPAS but not the best 100 of the t-test:", *sorted(only_gpas))
