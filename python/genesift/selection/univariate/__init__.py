"""Selection by one gene at a time: signal-to-noise, t, correlation and SAM."""

from genesift.selection.univariate.ranking import rank
from genesift.selection.univariate.statistic import CEILING, METHODS, scores

__all__ = ["CEILING", "METHODS", "rank", "scores"]
