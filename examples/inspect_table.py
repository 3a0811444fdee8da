"""Check a table and its labels, and see a damaged sample stand out."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
X = gs.read_expression(HERE / "golub3051.tsv.gz")  # samples × genes
y = gs.read_labels(HERE / "golub3051.labels.tsv", samples=X.index)

print(gs.inspect_table(X, y).summary())

damaged = X.copy()
damaged.iloc[4] = 2 ** (8 + damaged.iloc[4])  # as if this sample had never been logged
print("With one sample unlogged:", gs.inspect_table(damaged, y).outliers)
