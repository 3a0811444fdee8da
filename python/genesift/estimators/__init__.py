"""scikit-learn estimators. They need scikit-learn, which the `sklearn` extra installs."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "genesift.estimators needs scikit-learn: pip install scikit-learn", name="sklearn"
    )

from genesift.estimators.lda import LdaClassifier
from genesift.estimators.mixture import MixtureClassifier
from genesift.estimators.selector import GeneSelector

__all__ = ["GeneSelector", "LdaClassifier", "MixtureClassifier"]
