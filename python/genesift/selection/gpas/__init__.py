"""GPAS: genes ranked by how often they survive backward elimination from random sets.

The method is that of Yan and Zheng 2008, BMC Genomics 9(S2):S14. A `Study` fixes the data and the
seed, a `Search` counts draws on it, and `rank` turns a finished search into tables.
"""

from genesift.selection.gpas.crew import TaskRunner
from genesift.selection.gpas.ranking import order_by_rate, rank
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import DRAW_SIZE, DRAWS, PERMUTATIONS, Study

__all__ = [
    "DRAWS",
    "DRAW_SIZE",
    "PERMUTATIONS",
    "Search",
    "Study",
    "TaskRunner",
    "order_by_rate",
    "rank",
]
