"""Cross-validation, in which every learned step is learned again in each split.

The names load on first use, so that predicting imports the metrics alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
