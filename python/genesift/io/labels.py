"""Reading class labels, from a file of their own or from a table's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from genesift import notes
from genesift._options import ClsRule
from genesift._runtime.checks import one_of
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io import cls, vocabulary
from genesift.io.lines import Lines, open_lines
from genesift.io.numbers import is_number
from genesift.io.sample_sheet import Sheet, as_labels, class_column, labels_in, sheet_of
from genesift.io.table.h5ad import is_h5ad, read_h5ad
from genesift.io.table.marked import marked_layout
from genesift.io.table.model import Hints, TableFile
from genesift.io.table.read import read_table
from genesift.io.text import FilePath
from genesift.matrix.labels import only_classes, with_one_spelling

_WIDEST_SHEET = 200
_MIN_GENES = 500


def read_labels(
    path: FilePath,
    *,
    samples: Iterable[object] | None = None,
    label_column: str | None = None,
    classes: Iterable[object] | None = None,
    cls_rule: ClsRule | None = None,
    sheet: str | int | None = None,
) -> pd.Series[str]:
    """Read the class of each sample. A sample with no class gets a missing value.

    Args:
        path: A sample sheet (text or Excel), a CLS file, a list of one label per line, or a
            table that holds its own labels.
        samples: The table's samples, such as `X.index`. The result follows them: by name, or by
            position if the file has no names. By default it has the file's own samples.
        label_column: The column (or row, or GEO characteristic) that holds the classes. It is
            needed only where several could.
        classes: The classes to keep. Samples of any other get a missing value.
        cls_rule: How to read a CLS file's codes where the two usual readings differ: as an
            "index" into the class names, or in order of first "appearance".
        sheet: A workbook's sheet, by name or by number from 1; by default the first.

    Examples:
        >>> import genesift as gs
        >>> y = gs.read_labels("examples/golub3051.labels.tsv")
        >>> y.value_counts().to_dict()
        {'ALL': 27, 'AML': 11}
    """
    if isinstance(samples, pd.DataFrame | str):
        raise OptionError(
            f"{option_name('samples')} must list the samples' names, as X.index does."
        )
    index = samples if samples is None or isinstance(samples, pd.Index) else pd.Index(list(samples))
    file = load_labels(path, sheet, cls_rule, "sheet", label_column)
    return only_classes(file.for_samples(index, label_column, "the table"), classes)


def read_class_vector(path: FilePath, name: str | None = None) -> pd.Series[float]:
    """Read a profile from a numeric CLS file, with a number for each sample by position.

    Args:
        path: A CLS file that starts with `#numeric`.
        name: The profile; by default the first.

    Examples:
        >>> import genesift as gs
        >>> gs.io.read_class_vector("tests/data/dose.cls").tolist()
        [0.0, 1.0, 2.0, 4.0]
    """
    with open_lines(path) as lines:
        if not cls.is_numeric_cls(lines):
            raise DataError(f'{path} is not a numeric CLS file, which starts with "#numeric".')
        profiles = cls.read_profiles(lines)
    if name is None:
        name, *others = profiles
        if others:
            notes.note(f'Read the first profile of {path}, "{name}", and not {listed(others)}.')
    if name not in profiles:
        raise OptionError(f'{path} has no profile "{name}". It has {listed(profiles, 12)}.')
    return pd.Series(profiles[name], name=name)


@dataclass(frozen=True)
class LabelFile:
    """Labels as their file gives them: a `Sheet` with names, or a list in the samples' order."""

    name: str
    content: Sheet | list[str]
    may_have_heading: bool = False

    def is_all_numbers(self, label_column: str | None) -> bool:
        """Whether it is a long table of numbers, without the column that was asked for."""
        if isinstance(self.content, list) or len(self.content.rows) < _MIN_GENES:
            return False
        first, last = self.content.rows[0], self.content.rows[-1]
        has_classes = label_column in first or any(map(vocabulary.names_the_class, first))
        return not has_classes and sum(map(is_number, last)) >= max(len(last) - 3, 4)

    def possible_names(self) -> set[str]:
        """Every cell that could be a sample's name."""
        if isinstance(self.content, list):
            return set()
        columns = (set(column) for column in zip(*self.content.rows, strict=True))
        return set().union(*(c for c in columns if len(c) > len(self.content.rows) / 2))

    def for_samples(
        self, samples: pd.Index | None, label_column: str | None, table: str
    ) -> pd.Series[str]:
        """The labels of these samples of `table`, or with None, of the file's own."""
        if isinstance(self.content, Sheet):
            names = None if samples is None else [str(sample) for sample in samples]
            found = labels_in(self.content, names, label_column, table)
            index = found.index if samples is None else samples
            return _series(found.tolist(), index, str(found.name))
        heading, labels = self._without_heading(self.content, samples)
        if label_column is not None and vocabulary.bare(label_column) != vocabulary.bare(heading):
            raise OptionError(
                f"{self.name} has no columns. Leave out {option_name('label_column')}."
            )
        if samples is not None and len(samples) > 1 and set(map(str, samples)) <= set(labels):
            raise DataError(f"{self.name} lists the samples but not their classes. Add a column.")
        if samples is not None and len(labels) != len(samples):
            raise DataError(
                f"{self.name} has {counted(len(labels), 'label')} and no sample names, but {table} "
                f"has {counted(len(samples), 'sample')}. Give one label for each, in the table's "
                "order (NA for none), or a sheet of names and classes."
            )
        return _series(as_labels(labels), samples, heading)

    def _without_heading(self, cells: list[str], samples: pd.Index | None) -> tuple[str, list[str]]:
        if not self.may_have_heading or len(cells) < 2 or cells[0] in cells[1:]:
            return "class", cells
        first, *rest = cells
        above_codes = all(map(is_number, rest)) and not is_number(first)
        is_spare = samples is not None and len(rest) == len(samples)
        is_heading = vocabulary.names_a_class(first) or first == "x"  # R heads a vector with x
        if is_spare and not (is_heading or above_codes):
            notes.note(f'Took the first line of {self.name}, "{first}", for a heading.')
        return (first, rest) if is_heading or above_codes or is_spare else ("class", cells)


def _series(labels: Sequence[str | None], index: pd.Index | None, name: str) -> pd.Series[str]:
    return pd.Series(with_one_spelling(labels), index=index, name=name)


def labels_within(annotations: pd.DataFrame, source: str, asked: str | None) -> pd.Series[str]:
    """The labels among a table's own annotations of its samples."""
    header = [str(name) for name in annotations]
    columns = {at: annotations[name].tolist() for at, name in enumerate(header)}
    chosen = class_column(header, columns, asked, source, is_sheet=False)
    return _series(as_labels(columns[chosen]), annotations.index, header[chosen])


def load_labels(
    path: FilePath,
    sheet: str | int | None,
    cls_rule: ClsRule | None,
    sheet_option: str,
    label_column: str | None = None,
) -> LabelFile:
    """Read a file of labels, without yet joining them to samples."""
    if cls_rule is not None:
        one_of("cls_rule", cls_rule, ClsRule)
    name = str(path)
    if is_h5ad(path):
        return _annotation_file(name, read_h5ad(path, with_values=False)[1])
    with open_lines(path, sheet, sheet_option=sheet_option) as lines:
        if cls.is_numeric_cls(lines):
            raise DataError(
                f"{path} is a numeric CLS file: it holds continuous profiles, not classes. "
                "Give a categorical CLS file or a sample sheet."
            )
        if cls.is_cls(lines):
            return LabelFile(name, cls.read_classes(lines, cls_rule))
        if layout := marked_layout(lines):
            samples = pd.Index([layout.header[column] for column in layout.numbers])
            return _annotation_file(name, pd.DataFrame(layout.column_facts, index=samples))
        if _is_mostly_numbers(lines) and (file := _from_table(path, sheet, label_column)):
            return file
        content = sheet_of(lines)
    if (labels := _bare_labels(content, lines.separator)) is not None:
        return LabelFile(name, labels, may_have_heading=True)
    return LabelFile(name, content)


def _is_mostly_numbers(lines: Lines) -> bool:
    cells = lines.head[max(len(lines.head) - 2, 0)].cells()
    return len(lines.head) > 2 and sum(map(is_number, cells)) >= max(len(cells) / 2, 2)


def _from_table(path: FilePath, sheet: str | int | None, asked: str | None) -> LabelFile | None:
    """The class rows or columns of an expression table; None if this is a sheet after all."""
    with suppress(DataError), notes.sent_to():
        table = read_table(path, Hints(label_column=asked, wants_labels=True), sheet)
        if table.annotations.shape[1] and not _may_be_a_sheet(table):
            return _annotation_file(str(path), table.annotations)
    return None


def _may_be_a_sheet(table: TableFile) -> bool:
    """Whether a narrow table with a row for each sample may name them in a column of numbers."""
    if not table.samples_in_rows or len(table.matrix.genes) > _WIDEST_SHEET:
        return False
    columns = table.matrix.values.T
    return any((column % 1 == 0).all() and len(set(column)) == len(column) for column in columns)


def _annotation_file(name: str, annotations: pd.DataFrame) -> LabelFile:
    rows = [list(row) for row in annotations.itertuples(name=None)]
    header = ["sample", *map(str, annotations)]
    return LabelFile(name, Sheet(name, rows, [name] * len(rows), header))


def _bare_labels(sheet: Sheet, separator: str | None) -> list[str] | None:
    """The labels of a file that has no names: one on each line, or all on one line."""
    if len(sheet.rows) == 1:
        return sheet.rows[0]
    if len(sheet.rows[0]) == 1:
        return [row[0] for row in sheet.rows]
    # "B cell" and "tumour, early" were split at what only seemed to be a separator.
    is_headed = any(map(vocabulary.names_a_class, sheet.rows[0]))
    if separator == " " or (separator == "," and not is_headed):
        columns = zip(*sheet.rows, strict=True)
        if all(len(set(column)) <= len(column) / 2 + 1 < len(column) for column in columns):
            joint = " " if separator == " " else ", "
            return [joint.join(filter(None, row)) for row in sheet.rows]
    return None
