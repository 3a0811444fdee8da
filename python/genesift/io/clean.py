"""Writing a table as TSV or GCT, such that it reads back as it was and is safe in a spreadsheet."""

from collections.abc import Sequence
from typing import TextIO

from genesift._core.numbers import format_cells
from genesift.io.tsv import as_text
from genesift.matrix import Matrix


def write_table(matrix: Matrix, file: TextIO) -> None:
    """Genes in rows, with a column of descriptions if there are any."""
    described = bool(matrix.descriptions)
    _write_rows(matrix, file, ["id", "description"] if described else ["id"], "")


def write_gct(matrix: Matrix, file: TextIO) -> None:
    """GCT 1.2."""
    file.write(f"#1.2\n{len(matrix.genes)}\t{len(matrix.samples)}\n")
    _write_rows(matrix, file, ["Name", "Description"], "na")


def _write_rows(matrix: Matrix, file: TextIO, headings: Sequence[str], undescribed: str) -> None:
    file.write("\t".join(map(_cell, [*headings, *matrix.samples])) + "\n")
    for gene, values in zip(matrix.genes, matrix.by_gene(), strict=True):
        texts = (gene, matrix.descriptions.get(gene, undescribed))[: len(headings)]
        file.write("\t".join(map(_cell, texts)) + format_cells(values, brief=False) + "\n")


def _cell(value: object) -> str:
    text = as_text(str(value))
    if any(special in text for special in '"\t\n\r'):
        return '"' + text.replace('"', '""') + '"'
    return text
