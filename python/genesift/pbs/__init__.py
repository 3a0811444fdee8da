"""Codes for probabilistic biological sequences, in the formats of PHAST's `pbsTrain`.

Importing this package loads neither NumPy nor pandas; only the calls on arrays need NumPy.
"""

from genesift.pbs.code import Errors, PbsCode, Step, Summary, load_pbs_code
from genesift.pbs.files import read_stats
from genesift.pbs.scores import score_matrix, score_rows
from genesift.pbs.training import train_pbs_code, untrained_pbs_code
from genesift.pbs.tree_model import TreeModel, read_tree_model

__all__ = [
    "Errors",
    "PbsCode",
    "Step",
    "Summary",
    "TreeModel",
    "load_pbs_code",
    "read_stats",
    "read_tree_model",
    "score_matrix",
    "score_rows",
    "train_pbs_code",
    "untrained_pbs_code",
]
