"""The exhaustive scan for pairs of genes that tell classes apart only together."""

from genesift.pairs.find import PairsResult, find_pairs
from genesift.pairs.scan import BestPairs, best_pairs, pair_scores

__all__ = ["BestPairs", "PairsResult", "best_pairs", "find_pairs", "pair_scores"]
