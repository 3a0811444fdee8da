"""Draws the manual's figures from the tables in examples/."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"

X = gs.read_expression(EXAMPLES / "golub3051.tsv.gz")
y = gs.read_labels(EXAMPLES / "golub3051.labels.tsv", samples=X.index)
figure = gs.select_genes(X, y, method="gpas").plot("heatmap")
figure.savefig(HERE / "golub_heatmap.png", dpi=130, metadata={"Software": None})

X = gs.read_expression(EXAMPLES / "pasilla.tsv.gz")
y = gs.read_labels(EXAMPLES / "pasilla.samples.csv", samples=X.index, label_column="condition")
result = gs.select_genes(X, y, method="moderated", reference="untreated", adjust="type")
result.plot("volcano").savefig(HERE / "pasilla_volcano.png", dpi=110, metadata={"Software": None})
