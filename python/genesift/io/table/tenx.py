"""The Matrix Market folders of 10x Genomics: a sparse matrix, its features and its barcodes."""

import io
import re
from itertools import compress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from genesift._runtime.memory import require_memory
from genesift.errors import DataError, GenesiftError, counted, listed
from genesift.io.lines import open_lines
from genesift.io.table.model import Parts, TableOptions
from genesift.io.text import FilePath, first_bytes, located, open_bytes
from genesift.matrix import data_of

_HEAD_BYTES, _BYTES_PER_ENTRY = 1 << 16, 48
_SIZE_LINE = re.compile(rb"^ *(\d{1,12})\s+(\d{1,12})\s+(\d{1,12})\s*$", re.MULTILINE)
_EXPRESSION = "Gene Expression"


def is_matrix_market(start: bytes) -> bool:
    return start.lower().startswith(b"%%matrixmarket")


def matrices_in(folder: Path) -> list[Path]:
    """The Matrix Market files in a folder, or else in the folders inside it."""
    return sorted(folder.glob("*.mtx*")) or sorted(folder.glob("*/*.mtx*"))


def files_of(path: FilePath) -> list[Path]:
    """The matrix, features and barcodes. GEO puts one prefix before all three names."""
    matrix, *others = matrices_in(located(path)) if located(path).is_dir() else [located(path)]
    if others:
        found = listed(each.relative_to(located(path)) for each in (matrix, *others))
        raise DataError(f"{path} holds several matrices: {found}. Give the path of one.")
    prefix, files = re.sub(r"(matrix)?\.mtx.*", "", matrix.name), [matrix]
    for kind in ("features|genes", "barcodes"):
        name = re.compile(rf"{re.escape(prefix)}[._]?({kind})\.(tsv|txt)(\.\w+)?")
        files += sorted(each for each in matrix.parent.iterdir() if name.fullmatch(each.name))[:1]
    if len(files) < 3:
        raise DataError(
            f"{path} is a Matrix Market table, which has no names of its own. Put "
            f"{prefix}features.tsv and {prefix}barcodes.tsv beside the matrix."
        )
    return files


def read_10x(path: FilePath, _options: TableOptions) -> Parts:
    """Read the genes of each cell. Other features, such as antibodies, are set aside."""
    matrix, *lists = files_of(path)
    features, barcodes = map(_rows, lists)
    size = _SIZE_LINE.search(first_bytes(matrix, _HEAD_BYTES))
    if not size or (int(size[1]), int(size[2])) != (len(features), len(barcodes)):
        raise DataError(
            f"{matrix} does not declare a sparse matrix of {counted(len(features), 'feature')} × "
            f"{counted(len(barcodes), 'barcode')}, as the files beside it list. Check all three."
        )
    require_memory(_BYTES_PER_ENTRY * int(size[3]), f"Reading {path}", "Use a subset of the cells.")
    from scipy.io import mmread

    with open_bytes(matrix) as file:
        text = file.read(_HEAD_BYTES + _BYTES_PER_ENTRY * int(size[3])) + b"\n"
    # SciPy crashes on a line with no end, and if it can seek, after any fault.
    source: Any = SimpleNamespace(read=io.BytesIO(text).read)
    try:
        if b"\0" in text:
            raise ValueError("it holds a NUL character")
        data: Any = data_of(mmread(source).T, str(path))
    except GenesiftError:
        raise
    except (ValueError, OverflowError) as error:
        raise DataError(f"{matrix} is cut short or damaged ({error}). Copy it again.") from None
    if not np.isfinite(data.data).all():
        raise DataError(f"{matrix} holds values that are not finite numbers. Check the matrix.")
    kinds = [row[2] if len(row) > 2 else _EXPRESSION for row in features]
    aside = sorted(set(kinds) - {_EXPRESSION}) if _EXPRESSION in kinds else []
    if aside:
        is_gene = [kind == _EXPRESSION for kind in kinds]
        data, features = data_of(data[:, is_gene], str(path)), list(compress(features, is_gene))
    symbols = [row[1] if len(row) > 1 else "" for row in features]
    return Parts(
        format="10x Matrix Market",
        data=data,
        genes=[row[0] for row in features],
        annotations=pd.DataFrame(index=pd.Index([row[0] for row in barcodes])),
        descriptions=symbols,
        symbols=symbols,
        set_aside=[f"the features of kind {listed(aside)}"] if aside else [],
    )


def _rows(path: Path) -> list[list[str]]:
    with open_lines(path, separators="\t") as lines:
        return [line.cells() for line in lines]
