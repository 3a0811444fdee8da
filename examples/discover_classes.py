"""Train on ALL patients alone, and let DNC-MIX find that the AML patients are a new class."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
X = gs.read_expression(HERE / "golub3051.tsv.gz")  # samples × genes
y = gs.read_labels(HERE / "golub3051.labels.tsv", samples=X.index)

known = y[y == "ALL"].index[::2]
result = gs.discover_classes(X.drop(known), train=X.loc[known], labels=y[known], truth=y)

print(result.finding())
print(result.models[["components", "bic", "chosen"]].to_string(index=False))
print(result.samples[["sample", "class", "stability", "truth"]].to_string(index=False))
