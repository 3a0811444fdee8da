"""The plotting layer: a sheet to draw on, and the kinds of figure that reports share."""
