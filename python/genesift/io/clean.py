"""Writing a table as TSV or GCT, such that it reads back as it was and is safe in a spreadsheet."""

from collections.abc import Callable, Sequence
from typing import TextIO

from genesift._core.numbers import format_cells
from genesift.io.tsv import as_text, text_cells, tsv_cell
from genesift.matrix import Matrix


def write_table(matrix: Matrix, file: TextIO) -> None:
    """Genes in rows, with a column of descriptions if there are any."""
    described = bool(matrix.descriptions)
    _write_rows(matrix, file, ["id", "description"] if described else ["id"], "", tsv_cell)


def write_gct(matrix: Matrix, file: TextIO) -> None:
    """GCT 1.2."""
    file.write(f"#1.2\n{len(matrix.genes)}\t{len(matrix.samples)}\n")
    _write_rows(matrix, file, ["Name", "Description"], "na", _gct_cell)


def _write_rows(
    matrix: Matrix,
    file: TextIO,
    headings: Sequence[str],
    undescribed: str,
    cell: Callable[[str], str],
) -> None:
    file.write("\t".join(text_cells([*headings, *matrix.samples], cell)) + "\n")
    genes = matrix.genes.tolist()
    starts = text_cells(genes, cell)
    if len(headings) > 1:
        texts = text_cells((matrix.descriptions.get(gene, undescribed) for gene in genes), cell)
        starts = list(map("\t".join, zip(starts, texts, strict=True)))
    for start, values in zip(starts, matrix.by_gene(), strict=True):
        file.write(f"{start}{format_cells(values, brief=False)}\n")


def _gct_cell(text: str) -> str:
    """GSEA takes quotes as part of a name, so a cell has them only if it must."""
    return tsv_cell(text) if any(special in text for special in '"\t\n\r') else as_text(text)
