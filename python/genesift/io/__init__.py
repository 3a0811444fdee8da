"""File formats. Importing this package loads none of them."""
