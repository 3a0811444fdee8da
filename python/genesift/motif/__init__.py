"""Motifs that DNA or RNA sequences share."""

from genesift.motif.consensus import simple_consensus
from genesift.motif.finder import find_motifs
from genesift.motif.known import Match, compare_motifs
from genesift.motif.result import Motif, MotifList, MotifResult

__all__ = [
    "Match",
    "Motif",
    "MotifList",
    "MotifResult",
    "compare_motifs",
    "find_motifs",
    "simple_consensus",
]
