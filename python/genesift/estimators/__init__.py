"""scikit-learn estimators. They need the extra: `pip install genesift[sklearn]`."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "genesift.estimators needs scikit-learn: install genesift[sklearn].", name="sklearn"
    )

from genesift.estimators.mixture import MixtureClassifier
from genesift.estimators.selector import GeneSelector

__all__ = ["GeneSelector", "MixtureClassifier"]
