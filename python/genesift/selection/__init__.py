"""Selecting the genes that tell classes apart, by GPAS or by a method to compare it with."""

from genesift.selection.api import METHODS, rank_genes, select_genes
from genesift.selection.result import Selection
from genesift.selection.resume import Checkpoint
from genesift.selection.shards import Shard, count_shard, merge_shards

__all__ = [
    "METHODS",
    "Checkpoint",
    "Selection",
    "Shard",
    "count_shard",
    "merge_shards",
    "rank_genes",
    "select_genes",
]
