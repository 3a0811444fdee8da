"""Writing a table as TSV or GCT, such that it reads back as it was and is safe in a spreadsheet."""

from collections.abc import Callable, Mapping
from typing import Any, TextIO

from genesift._core.numbers import format_cells
from genesift.io.tsv import as_text, text_cells, tsv_cell
from genesift.matrix import Matrix


def write_table(matrix: Matrix, file: TextIO) -> None:
    """Genes in rows, with columns of symbols and descriptions if there are any."""
    texts = {"symbol": matrix.symbols, "description": matrix.descriptions}
    _write_rows(matrix, file, "id", {name: of for name, of in texts.items() if of}, "", tsv_cell)


def write_gct(matrix: Matrix, file: TextIO) -> None:
    """GCT 1.2."""
    file.write(f"#1.2\n{len(matrix.genes)}\t{len(matrix.samples)}\n")
    _write_rows(matrix, file, "Name", {"Description": matrix.descriptions}, "na", _gct_cell)


def _write_rows(
    matrix: Matrix,
    file: TextIO,
    id_heading: str,
    texts: Mapping[str, Mapping[Any, str]],
    blank: str,
    cell: Callable[[str], str],
) -> None:
    file.write("\t".join(text_cells([id_heading, *texts, *matrix.samples], cell)) + "\n")
    genes = matrix.genes.tolist()
    columns = [genes, *([of.get(gene, blank) for gene in genes] for of in texts.values())]
    starts = map("\t".join, zip(*(text_cells(column, cell) for column in columns), strict=True))
    for start, values in zip(starts, matrix.by_gene(), strict=True):
        file.write(f"{start}{format_cells(values, brief=False)}\n")


def _gct_cell(text: str) -> str:
    """GSEA takes quotes as part of a name, so a cell has them only if it must."""
    return tsv_cell(text) if any(special in text for special in '"\t\n\r') else as_text(text)
