"""GPAS: genes ranked by how often they survive backward elimination from random sets.

The method is that of Yan and Zheng 2008, BMC Genomics 9(S2):S14. A `Study` fixes the data and the
seed, a `Search` counts draws on it, and `tables` describes a finished search. A search can be saved
in a `checkpoint`, resumed, and cut into `shards`.
"""

from genesift.selection.gpas.method import order, rank, rate_seconds, real_return_rates

__all__ = ["order", "rank", "rate_seconds", "real_return_rates"]
