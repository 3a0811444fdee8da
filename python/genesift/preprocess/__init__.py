"""Scale detection, transforms and gene filters: learned on one table, repeated on others."""

from genesift.preprocess.depths import Depths, depths_of
from genesift.preprocess.fit import fit_preprocessing, fit_steps, with_guard
from genesift.preprocess.frozen import Steps
from genesift.preprocess.options import PreprocessOptions
from genesift.preprocess.saved import Preprocessing
from genesift.preprocess.scale import Scale, detect_scale

__all__ = [
    "Depths",
    "PreprocessOptions",
    "Preprocessing",
    "Scale",
    "Steps",
    "depths_of",
    "detect_scale",
    "fit_preprocessing",
    "fit_steps",
    "with_guard",
]
