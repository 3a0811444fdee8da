"""A validated table (`Matrix`) and the description of its samples (`Design`)."""

from genesift.matrix.design import Design, labelled
from genesift.matrix.labels import Classes, Labels
from genesift.matrix.table import (
    Descriptions,
    Floats,
    Indices,
    Matrix,
    Table,
    as_matrix,
    extremes,
    gather,
    in_memory_order,
    name_order,
    numbers_of,
)

__all__ = [
    "Classes",
    "Descriptions",
    "Design",
    "Floats",
    "Indices",
    "Labels",
    "Matrix",
    "Table",
    "as_matrix",
    "extremes",
    "gather",
    "in_memory_order",
    "labelled",
    "name_order",
    "numbers_of",
]
