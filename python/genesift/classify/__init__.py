"""Training a classifier into a model, and calling new samples with it.

The names load on first use, so that predicting does not import what only training needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
