"""From a file or folder of any kind to a `TableFile`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genesift import notes
from genesift._options import MergeRule
from genesift._runtime.checks import one_of, switch
from genesift.errors import counted, listed, option_name
from genesift.io.class_column import known_cells
from genesift.io.lines import open_lines
from genesift.io.table import genotypes, h5ad, ids, quantifiers, tenx
from genesift.io.table.delimited import SamplesInRowsError, read_delimited
from genesift.io.table.model import Parts, TableFile, TableOptions
from genesift.io.text import FilePath, first_bytes, located
from genesift.io.vocabulary import as_symbol
from genesift.matrix import Descriptions, Matrix, duplicate_ids

_NO_DESCRIPTION = {"", "na", "NA", "-666", "---"}
_SIGN_BYTES = 4096
_READERS = {
    h5ad.is_h5ad: h5ad.read_h5ad,
    tenx.is_matrix_market: tenx.read_10x,
    genotypes.is_bed: genotypes.read_bed,
    genotypes.is_raw: genotypes.read_raw,
    genotypes.is_vcf: genotypes.read_vcf,
    quantifiers.is_quantifier_file: quantifiers.read_quantifiers,
}
"""The kinds that are not delimited tables, by a test of a file's first bytes."""


def read_table(path: FilePath, options: TableOptions) -> TableFile:
    """Read a table of any format, and say what was set aside."""
    if options.merge_repeats is not None:
        one_of("merge_repeats", options.merge_repeats, MergeRule)
    if options.samples_in_rows is not None:
        switch("samples_in_rows", options.samples_in_rows)
    if reader := special_reader(path):
        parts = reader(path, options)
        if options.sample_columns is not None:
            parts = ids.with_picked(parts, options, str(path))
    else:
        try:
            parts = _delimited(path, options)
        except SamplesInRowsError:
            parts = _delimited(path, replace(options, samples_in_rows=True))
    applies = {"layer": parts.layers, "tx2gene": reader is quantifiers.read_quantifiers}
    for option, is_used in (applies | {"id_column": not reader}).items():
        if getattr(options, option) is not None and not is_used:
            notes.warn(f"{option_name(option)} does not apply to {path} ({parts.format}).")
    return _finished(parts, str(path), options.merge_repeats)


def special_reader(path: FilePath) -> Callable[[FilePath, TableOptions], Parts] | None:
    """The reader of a folder, or of a file that is not a delimited table."""
    if located(path).is_dir():
        return tenx.read_10x if tenx.matrices_in(located(path)) else quantifiers.read_quantifiers
    start = first_bytes(path, _SIGN_BYTES)
    return next((reader for test, reader in _READERS.items() if test(start)), None)


def files_of(path: FilePath) -> list[Path]:
    """Every file that reading this table may use."""
    reader = special_reader(path)
    if reader is tenx.read_10x:
        return tenx.files_of(path)
    if reader is genotypes.read_bed:
        return genotypes.plink_files(path)
    if located(path).is_dir():
        return list(quantifiers.files_in(located(path)))
    return [located(path)]


def _delimited(path: FilePath, options: TableOptions) -> Parts:
    with open_lines(path, options.sheet) as lines:
        if options.sheet is not None and lines.format != "Excel":
            notes.note(f"{path} is not a workbook, so {option_name('sheet')} does not apply to it.")
        return read_delimited(lines, options)


def _finished(parts: Parts, source: str, merge: str | None) -> TableFile:
    genes, samples = parts.genes, parts.annotations.index
    ids.refuse_repeats(samples.tolist(), source, "places", lambda at: at + 1)
    if parts.set_aside:
        notes.note(f"Set aside from {source}: {'; '.join(parts.set_aside)}.")
    distinct = set(genes)
    if "" in distinct:
        count = counted(genes.count(""), "gene")
        notes.warn(f'{source} has {count} with no id, now "{duplicate_ids.UNNAMED}".')
        genes = [name or duplicate_ids.UNNAMED for name in genes]
        distinct = set(genes)
    if damaged := duplicate_ids.date_like(genes):
        notes.warn(
            f"{source} has {counted(len(damaged), 'gene id')} that a spreadsheet seems to have "
            f"turned into dates or numbers: {listed(damaged)}. They are kept as they are, since "
            "1-Mar may have been MARC1 or MARCH1; restore them from the original file."
        )
    index = pd.Index(np.fromiter(genes, object, len(genes)), name="gene", copy=False)
    obs = known_cells(parts.annotations) if parts.annotations.shape[1] else None
    matrix = Matrix(parts.data, samples.rename("sample"), index, source=source, obs=obs)
    repeated: list[str] = []
    rows: Sequence[int] = range(len(genes))
    if len(distinct) < len(genes):
        repeated = sorted(set(index[index.duplicated()]))
        never_merged = duplicate_ids.never_merged(damaged)
        matrix, rows = ids.with_unique_ids(matrix, parts.descriptions, merge, never_merged)
    descriptions, symbols = (
        Descriptions(
            (gene, texts[row])
            for gene, row in zip(matrix.genes.tolist() if texts else (), rows, strict=False)
            if texts[row] not in _NO_DESCRIPTION
        )
        for texts in (parts.descriptions, list(map(as_symbol, parts.symbols)))
    )
    return TableFile(
        matrix=replace(matrix, descriptions=descriptions, symbols=symbols),
        format=parts.format,
        samples_in_rows=parts.samples_in_rows,
        set_aside=tuple(parts.set_aside),
        layers=tuple(parts.layers),
        repeated_ids=tuple(repeated),
        date_like_ids=tuple(damaged),
    )
