"""A validated table (`Matrix`) and the description of its samples (`Design`)."""

from genesift.matrix.arrays import Floats, Indices, extremes, gather, in_memory_order
from genesift.matrix.design import Design, labelled
from genesift.matrix.gene_ids import match_ids
from genesift.matrix.labels import Classes, Labels
from genesift.matrix.outcomes import Continuous, Survival
from genesift.matrix.sheet import Column, Columns, sheet_of, with_sheet
from genesift.matrix.table import (
    Descriptions,
    Matrix,
    Table,
    as_matrix,
    data_of,
    name_order,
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
    "data_of",
    "extremes",
    "gather",
    "in_memory_order",
    "labelled",
    "match_ids",
    "name_order",
    "sheet_of",
    "with_sheet",
]
