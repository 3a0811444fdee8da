"""Selection by one gene at a time, with q-values from permuted labels."""

from genesift.selection.univariate.neighbourhood import SignalToNoise
from genesift.selection.univariate.sam import Sam
from genesift.selection.univariate.statistic import Statistic

__all__ = ["Sam", "SignalToNoise", "Statistic"]
