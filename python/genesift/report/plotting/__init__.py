"""The plotting layer: a sheet to draw on, and the kinds of figure that reports share."""

import os
import sys
from contextlib import suppress

# Jupyter names a backend that another environment may lack, and matplotlib then fails to import.
# Figures here need no backend, so the setting is passed on only if it is valid.
if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib

        with suppress(ValueError):
            matplotlib.rcParams["backend"] = _backend
    finally:
        os.environ["MPLBACKEND"] = _backend
