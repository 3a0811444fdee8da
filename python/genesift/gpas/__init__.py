"""GPAS: genes ranked by how often they survive backward elimination from random sets.

The method is that of Yan and Zheng 2008, BMC Genomics 9(S2):S14. A `Study` fixes the data and the
seed, a `Search` counts draws on it, and `rank` turns a finished search into tables.
"""

from genesift.gpas.crew import Crew
from genesift.gpas.ranking import order_by_rate, rank
from genesift.gpas.search import Search
from genesift.gpas.study import DRAW_SIZE, DRAWS, PERMUTATIONS, Study

__all__ = [
    "DRAWS",
    "DRAW_SIZE",
    "PERMUTATIONS",
    "Crew",
    "Search",
    "Study",
    "order_by_rate",
    "rank",
]
