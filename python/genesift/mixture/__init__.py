"""DNC-MIX: classification and class discovery in one mixture of diagonal normals.

Alexandridis, Lin and Irwin (2004), Bioinformatics 20:2545.
"""

from genesift.mixture.discover import discover_classes
from genesift.mixture.discovery import Discovery
from genesift.mixture.fit import MixtureFit, fit_mixture
from genesift.mixture.frozen import class_parameters, log_posteriors

__all__ = [
    "Discovery",
    "MixtureFit",
    "class_parameters",
    "discover_classes",
    "fit_mixture",
    "log_posteriors",
]
