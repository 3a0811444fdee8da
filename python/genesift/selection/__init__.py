"""Selecting the genes that tell classes apart, by any method of `SELECTORS`."""

from genesift.selection.api import rank_genes, select_genes
from genesift.selection.gpas.resume import Checkpoint
from genesift.selection.gpas.shards import Shard, count_shard, merge_shards
from genesift.selection.methods import SELECTORS
from genesift.selection.result import Selection

__all__ = [
    "SELECTORS",
    "Checkpoint",
    "Selection",
    "Shard",
    "count_shard",
    "merge_shards",
    "rank_genes",
    "select_genes",
]
