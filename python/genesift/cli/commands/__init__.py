"""One module per command, each with a `command`.

`--help` imports them all, so they import NumPy, pandas and the methods inside their functions.
"""
