"""Cluster co-expressed genes, then list the genes around one gene and around one class."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
X = gs.read_expression(HERE / "golub3051.tsv.gz")  # samples × genes
y = gs.read_labels(HERE / "golub3051.labels.tsv", samples=X.index)

clusters = gs.qt_clusters(X, of="genes", threshold=0.8)
print(clusters.finding())
print(clusters.summary.head().to_string(index=False))

print("\nGenes that follow cystatin C (M27891_at):")
print(gs.neighbors(X, "M27891_at", of="genes", threshold=0.75).to_string(index=False))

print("\nGenes that follow the diagnosis of AML:")
print(gs.neighbors(X, of="genes", labels=y, positive="AML").head().to_string(index=False))
