"""Reading an expression table, whatever its format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from genesift import notes
from genesift._options import ClsRule, MergeRule
from genesift.errors import OptionError, option_name
from genesift.io.class_column import NoLabelsError
from genesift.io.gene_names import GeneNames, with_gene_names
from genesift.io.labels import LabelFile, labels_within, load_labels
from genesift.io.numbers import is_number
from genesift.io.table.model import TableFile, TableOptions
from genesift.io.table.read import read_table
from genesift.io.text import FilePath
from genesift.matrix import Matrix


def read_expression(
    path: FilePath,
    *,
    samples_in_rows: bool | None = None,
    sheet: str | int | None = None,
    merge_repeats: MergeRule | None = None,
    sample_columns: str | None = None,
    id_column: str | None = None,
    layer: str | None = None,
    tx2gene: FilePath | None = None,
    missing_code: str | Sequence[str] | None = None,
    gene_names: GeneNames | None = None,
    labels: FilePath | None = None,
    label_column: str | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Read a table, and return samples × genes with the values as in the file.

    The format and any compression are recognised by content. `attrs["descriptions"]` and
    `attrs["symbols"]` map gene ids to texts, and `attrs["source"]` is the file's name. Sparse data
    that is too large to be dense comes in pandas's sparse columns.

    Args:
        path: A file or a folder, of any [kind that genesift reads](formats.md#table-formats).
        samples_in_rows: Whether the file has a row for each sample. By default it has a row for
            each gene, unless its labels show otherwise.
        sheet: A workbook's sheet, by name or by number from 1; by default the first.
        merge_repeats: Merge the rows of a repeated gene id by their "mean", "median", "sum" or
            "max", or keep the row with the "highest" mean. By default all are kept apart.
        sample_columns: A regular expression. The columns whose names it matches hold the values,
            and its first group, if it has one, is the sample's name.
        id_column: The column of ids; by default the leading one with the most distinct values.
        layer: An h5ad file's layer or "raw", or the column of a quantifier's files.
        tx2gene: A table of transcripts and their genes, to sum a quantifier's transcripts by gene.
        missing_code: A word for a missing value, or several, besides the usual ones.
        gene_names: Gene symbols: a table of ids and symbols, a GTF or GFF3 file, or a mapping.
        labels: A sample sheet, used here only to see which rows or columns are the samples.
        label_column: A row or column of the table that holds classes and not values.
        threads: Threads to use; by default all that are granted.

    Examples:
        >>> import genesift as gs
        >>> gs.read_expression("examples/golub3051.tsv.gz").shape
        (38, 3051)
    """
    reading = Reading(
        samples_in_rows=samples_in_rows,
        sheet=sheet,
        merge_repeats=merge_repeats,
        sample_columns=sample_columns,
        id_column=id_column,
        layer=layer,
        tx2gene=tx2gene,
        missing_words=words_among(missing_code),
        gene_names=gene_names,
        labels=labels,
        label_column=label_column,
        threads=threads,
    )
    if len(reading.missing_words) < len(_several(missing_code)):
        raise OptionError(
            f"{option_name('missing_code')} takes words here. Give a number to the analysis itself."
        )
    return reading.table(path).matrix.to_frame()


def _several(codes: object) -> list[object]:
    if isinstance(codes, Iterable) and not isinstance(codes, str):
        return list(codes)
    return [] if codes is None else [codes]


def words_among(codes: object) -> tuple[str, ...]:
    """The missing-value codes that are words. Those that are numbers apply after reading."""
    return tuple(
        code.strip() for code in _several(codes) if isinstance(code, str) and not is_number(code)
    )


@dataclass(frozen=True, kw_only=True)
class Reading(TableOptions):
    """How to read a table and its labels; see `read_expression` and `read_labels`."""

    gene_names: GeneNames | None = None
    labels: FilePath | None = None
    name_column: str | None = None
    label_sheet: str | int | None = None
    cls_rule: ClsRule | None = None

    def table(self, path: FilePath) -> TableFile:
        """The table alone."""
        with notes.sent_to():
            label_file = self._label_file(path)
        return self._table(path, label_file, wants_labels=self.labels is not None)

    def labelled_table(
        self, path: FilePath, *, required: bool
    ) -> "tuple[TableFile, pd.Series[str] | None]":
        """The table, and its labels from the label file or else from the table's own."""
        file = self._label_file(path)
        table = self._table(path, file, wants_labels=True)
        if file:
            samples = table.matrix.samples
            return table, file.for_samples(samples, self.label_column, self.name_column, str(path))
        try:
            return table, labels_within(table.matrix, self.label_column)
        except OptionError as error:
            if required or self.labels or self.label_column:
                raise
            if not isinstance(error, NoLabelsError):
                notes.note(str(error))
            return table, None

    def table_and_sheet(self, path: FilePath) -> tuple[TableFile, pd.DataFrame | None]:
        """The table, and all that the label file, or else the table itself, says of its samples."""
        file = self._label_file(path)
        table = self._table(path, file, wants_labels=self.labels is not None)
        if file:
            return table, file.sheet_for(table.matrix.samples, self.name_column, str(path))
        return table, table.matrix.obs

    def labels_for(self, matrix: Matrix) -> "pd.Series[str] | None":
        """The label file's labels for a table that is already in memory."""
        if self.labels is None:
            return None
        file = load_labels(self.labels, self.label_sheet, self.cls_rule, "label_sheet")
        samples = matrix.samples if matrix.has_names else None
        return file.for_samples(samples, self.label_column, self.name_column, matrix.source)

    def _table(self, path: FilePath, file: LabelFile | None, *, wants_labels: bool) -> TableFile:
        if file:
            options = replace(self, label_column=None, labelled_names=file.possible_names())
        else:
            options = replace(self, wants_labels=wants_labels)
        table = read_table(path, options)
        return replace(table, matrix=with_gene_names(table.matrix, self.gene_names))

    def _label_file(self, path: FilePath) -> LabelFile | None:
        """The labels, unless they are to come from the table's own sheet."""
        if self.label_sheet is None and (self.labels is None or _is_same_file(path, self.labels)):
            return None
        file = load_labels(self.labels or path, self.label_sheet, self.cls_rule, "label_sheet")
        if (
            self.labels
            and file.is_all_numbers(self.label_column)
            and _is_smaller(path, self.labels)
        ):
            raise OptionError(
                f"{self.labels} looks like an expression table, and not like labels. Give the "
                f"table first, and the sample sheet with {option_name('labels')}."
            )
        return file


def _is_smaller(first: FilePath, second: FilePath) -> bool:
    try:
        return Path(first).is_file() and Path(first).stat().st_size < Path(second).stat().st_size
    except (OSError, TypeError):
        return False


def _is_same_file(first: FilePath, second: FilePath) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, TypeError):
        return False
