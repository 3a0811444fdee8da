"""Reading an expression table, whatever its format."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from genesift import notes
from genesift._options import ClsRule, MergeRule
from genesift._runtime.checks import switch
from genesift.errors import OptionError, option_name
from genesift.io.labels import LabelFile, labels_within, load_labels
from genesift.io.sample_sheet import NoLabelsError
from genesift.io.table.model import Hints, TableFile
from genesift.io.table.read import read_table
from genesift.io.text import FilePath
from genesift.matrix import Matrix


def read_expression(
    path: FilePath,
    *,
    samples_in_rows: bool | None = None,
    sheet: str | int | None = None,
    merge_repeats: MergeRule | None = None,
    labels: FilePath | None = None,
    label_column: str | None = None,
) -> pd.DataFrame:
    """Read a table, and return samples × genes with the values as in the file.

    The format and any compression are recognised by content. `attrs["descriptions"]` maps gene
    ids to their descriptions, and `attrs["source"]` is the file's name.

    Args:
        path: Delimited text, GCT, RES, PCL, CDT, GEO series matrix or DataSet SOFT,
            featureCounts, HTSeq, cBioPortal, Excel or h5ad.
        samples_in_rows: Whether the file has a row for each sample. By default it has a row for
            each gene, unless its labels show otherwise.
        sheet: A workbook's sheet, by name or by number from 1; by default the first.
        merge_repeats: Merge the rows of a repeated gene id by their "mean", "median", "sum" or
            "max", or keep the row with the "highest" mean. By default all are kept apart.
        labels: A sample sheet, used here only to see which way round the table is.
        label_column: A row or column of the table that holds classes and not values.

    Examples:
        >>> import genesift as gs
        >>> gs.read_expression("examples/golub3051.tsv.gz").shape
        (38, 3051)
    """
    reading = Reading(samples_in_rows, sheet, merge_repeats, labels, label_column)
    return reading.table(path).matrix.to_frame()


@dataclass(frozen=True)
class Reading:
    """How to read a table and its labels; see `read_expression` and `read_labels`."""

    samples_in_rows: bool | None = None
    sheet: str | int | None = None
    merge_repeats: MergeRule | None = None
    labels: FilePath | None = None
    label_column: str | None = None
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
        label_file = self._label_file(path)
        table = self._table(path, label_file, wants_labels=True)
        if label_file:
            return table, label_file.for_samples(table.matrix.samples, self.label_column, str(path))
        try:
            return table, labels_within(table.annotations, str(path), self.label_column)
        except OptionError as error:
            if required or self.labels or self.label_column:
                raise
            if not isinstance(error, NoLabelsError):
                notes.note(str(error))
            return table, None

    def labels_for(self, matrix: Matrix) -> "pd.Series[str] | None":
        """The label file's labels for a table that is already in memory."""
        if self.labels is None:
            return None
        label_file = load_labels(self.labels, self.label_sheet, self.cls_rule, "label_sheet")
        samples = matrix.samples if matrix.has_names else None
        return label_file.for_samples(samples, self.label_column, matrix.source)

    def _table(
        self, path: FilePath, label_file: LabelFile | None, *, wants_labels: bool
    ) -> TableFile:
        if self.samples_in_rows is not None:
            switch("samples_in_rows", self.samples_in_rows)
        if label_file:
            hints = Hints(self.samples_in_rows, labelled_names=label_file.possible_names())
        else:
            hints = Hints(self.samples_in_rows, self.label_column, wants_labels)
        return read_table(path, hints, self.sheet, self.merge_repeats)

    def _label_file(self, path: FilePath) -> LabelFile | None:
        """The labels, unless they are to come from the table's own sheet."""
        if self.labels is None:
            if self.label_sheet is None:
                return None
            return load_labels(path, self.label_sheet, self.cls_rule, "label_sheet")
        if self.label_sheet is None and _is_same_file(path, self.labels):
            return None
        file = load_labels(self.labels, self.label_sheet, self.cls_rule, "label_sheet")
        if file.is_all_numbers(self.label_column) and _is_smaller(path, self.labels):
            raise OptionError(
                f"{self.labels} looks like an expression table, and not like labels. Give the "
                f"table first, and the sample sheet with {option_name('labels')}."
            )
        return file


def _is_smaller(first: FilePath, second: FilePath) -> bool:
    try:
        return Path(first).stat().st_size < Path(second).stat().st_size
    except (OSError, TypeError):
        return False


def _is_same_file(first: FilePath, second: FilePath) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, TypeError):
        return False
