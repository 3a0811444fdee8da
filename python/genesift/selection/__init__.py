"""Selecting the genes that tell classes apart, by GPAS or by a method to compare it with.

The names load on first use, so that the checkpoint format can import a part of this package.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
