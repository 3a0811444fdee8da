"""Draws the README's figure from the Golub table in examples/."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"

X = gs.read_expression(EXAMPLES / "golub3051.tsv.gz")
y = gs.read_labels(EXAMPLES / "golub3051.labels.tsv", samples=X.index)
figure = gs.select_genes(X, y, method="gpas").plot("heatmap")
figure.savefig(HERE / "golub_heatmap.png", dpi=130, metadata={"Software": None})
