"""Gene selection, sample classification, clustering and motif finding for expression data.

The public names are listed in `__init__.pyi` and load on first use, so that the command line
pays only for the libraries that a command needs.
"""

import os

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# Without the modules, so that `from genesift import *` does not hide the standard `io`.
__all__ = sorted(set(_names) - {name.removesuffix(".py") for name in os.listdir(__path__[0])})  # noqa: PTH208
