"""The parts of the table reader.

A format (`marked`, or `plain` for files with no marker) gives a `Layout`: where the header, ids
and numbers lie. `body` reads any layout, and `ids` makes the names fit to use.
"""
