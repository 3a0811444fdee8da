"""A validated table (`Matrix`) and the description of its samples (`Design`)."""

from genesift.matrix.design import Design, labelled
from genesift.matrix.labels import Classes, Labels
from genesift.matrix.outcomes import Continuous, Survival
from genesift.matrix.sheet import Column, Columns, sheet_of, with_sheet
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
    "Column",
    "Columns",
    "Continuous",
    "Descriptions",
    "Design",
    "Floats",
    "Indices",
    "Labels",
    "Matrix",
    "Survival",
    "Table",
    "as_matrix",
    "extremes",
    "gather",
    "in_memory_order",
    "labelled",
    "name_order",
    "numbers_of",
    "sheet_of",
    "with_sheet",
]
