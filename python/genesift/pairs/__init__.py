"""Scans for pairs and triples of genes that tell classes apart only together."""

from genesift.pairs.find import PairsResult, find_pairs
from genesift.pairs.kernels import pair_scores
from genesift.pairs.scan import BestPairs, best_pairs

__all__ = ["BestPairs", "PairsResult", "best_pairs", "find_pairs", "pair_scores"]
