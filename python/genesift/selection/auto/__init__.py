"""The default selection: single genes, pairs and triples in one table.

Each kind of evidence makes its own list of genes, with its own q-values. A list spends a share of
the false discovery rate, and a gene takes its best q-value over that share.
"""

from genesift.selection.auto.method import order, rank

__all__ = ["order", "rank"]
