"""DNC-MIX: classification and class discovery in one mixture of diagonal normals."""

from genesift.mixture.frozen import class_parameters, log_posteriors

__all__ = ["class_parameters", "log_posteriors"]
