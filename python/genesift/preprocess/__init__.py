"""Scale detection, transforms and gene filters: learned on one table, repeated on others."""

from genesift.preprocess.fit import fit_preprocessing, fit_steps
from genesift.preprocess.frozen import Preprocessing, Steps
from genesift.preprocess.options import PreprocessOptions
from genesift.preprocess.scale import Scale, detect_scale

__all__ = [
    "PreprocessOptions",
    "Preprocessing",
    "Scale",
    "Steps",
    "detect_scale",
    "fit_preprocessing",
    "fit_steps",
]
