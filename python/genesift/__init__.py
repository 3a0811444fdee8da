"""Gene selection, sample classification, clustering and motif finding for expression data.

The public names are listed in `__init__.pyi` and load on first use, so that the command line
pays only for the libraries that a command needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
