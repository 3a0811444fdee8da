"""Selection by one gene at a time: signal-to-noise, t, correlation and SAM."""

from genesift.comparators.ranking import rank
from genesift.comparators.statistic import CEILING, METHODS, scores

__all__ = ["CEILING", "METHODS", "rank", "scores"]
