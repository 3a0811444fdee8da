"""The readers of each kind of table. Each gives `Parts`, which `read` makes into a `Matrix`.

For text, a format (`marked`, or `plain` for files with no marker) gives a `Layout`: where the
header, ids and numbers lie. `body` reads any layout, and `delimited` joins these steps.
"""
