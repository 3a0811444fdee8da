"""Reading class labels and sample sheets, from a file of their own or from a table's."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from genesift import notes
from genesift._options import ClsRule
from genesift._runtime.checks import one_of
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io import cls, vocabulary
from genesift.io.class_column import NoLabelsError, as_labels, class_column, known_cells
from genesift.io.lines import Lines, open_lines
from genesift.io.numbers import is_number
from genesift.io.sample_sheet import Joined, Sheet, join, sheet_in
from genesift.io.table import genotypes, h5ad
from genesift.io.table.header import counts_up
from genesift.io.table.marked import marked_layout
from genesift.io.table.model import TableOptions
from genesift.io.table.read import read_table, special_reader
from genesift.io.text import FilePath, located
from genesift.matrix import Matrix, with_sheet
from genesift.matrix.labels import only_classes, with_one_spelling

_WIDEST_SHEET = 200
_MIN_GENES = 500


def read_labels(
    path: FilePath,
    *,
    samples: Iterable[object] | None = None,
    label_column: str | None = None,
    name_column: str | None = None,
    classes: Iterable[object] | None = None,
    cls_rule: ClsRule | None = None,
    sheet: str | int | None = None,
) -> pd.Series[str]:
    """Read the class of each sample. A sample with no class gets a missing value.

    The other columns of a sheet travel with the result, so `group` and `adjust` can name them.

    Args:
        path: A sample sheet (text or Excel), a CLS file, a list of one label per line, or a
            table that holds its own labels.
        samples: The table's samples, such as `X.index`. The result follows them: by name, or by
            position if the file has no names. By default it has the file's own samples.
        label_column: The column (or row, or GEO characteristic) that holds the classes. It is
            needed only where several could.
        name_column: The sheet's column of sample names; by default the one that matches them.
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
    index, file = _as_index(samples), load_labels(path, sheet, cls_rule, "sheet", label_column)
    return only_classes(file.for_samples(index, label_column, name_column, "the table"), classes)


def read_sheet(
    path: FilePath,
    *,
    samples: Iterable[object] | None = None,
    name_column: str | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read every column of a sample sheet, as text, with None in the cells that say nothing.

    Args:
        path: As for `read_labels`.
        samples: As for `read_labels`.
        name_column: As for `read_labels`.
        sheet: As for `read_labels`.

    Examples:
        >>> import genesift as gs
        >>> gs.io.read_sheet("examples/golub3051.labels.tsv").shape
        (38, 1)
    """
    index = _as_index(samples)
    return load_labels(path, sheet, None, "sheet").sheet_for(index, name_column, "the table")


def _as_index(samples: Iterable[object] | None) -> pd.Index | None:
    if isinstance(samples, pd.DataFrame | str):
        raise OptionError(
            f"{option_name('samples')} must list the samples' names, as X.index does."
        )
    return samples if samples is None or isinstance(samples, pd.Index) else pd.Index(list(samples))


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
        first, last = self.content.header or self.content.rows[0], self.content.rows[-1]
        has_classes = label_column in first or any(map(vocabulary.names_the_class, first))
        return not has_classes and sum(map(is_number, last)) >= max(len(last) - 3, 4)

    def possible_names(self) -> set[str]:
        """Every cell that could be a sample's name. A heading such as "id" is in tables too."""
        if isinstance(self.content, list):
            return set()
        rows = self.content.rows
        columns = (set(column) for column in zip(*rows, strict=True))
        headings = {cell for cell in rows[0] if vocabulary.annotates_genes(cell)} if rows else set()
        return set().union(*(c for c in columns if len(c) > len(rows) / 2)) - headings - {""}

    def sheet_for(
        self, samples: pd.Index | None, name_column: str | None, table: str
    ) -> pd.DataFrame:
        """Every column but the names, for these samples of `table` or for the file's own."""
        if isinstance(self.content, list):
            return self._by_position(self.content, samples, None, table).to_frame()
        joined = self._joined(self.content, samples, name_column, table)
        if samples is not None:
            notes.note(f'Joined {self.name} to {table} by the names in "{joined.heading}".')
        return _frame(joined, samples)

    def for_samples(
        self,
        samples: pd.Index | None,
        label_column: str | None,
        name_column: str | None,
        table: str,
    ) -> pd.Series[str]:
        """The labels of these samples of `table`, or with None, of the file's own."""
        if isinstance(self.content, list):
            return self._by_position(self.content, samples, label_column, table)
        joined = self._joined(self.content, samples, name_column, table)
        frame, is_sheet = _frame(joined, samples), not self.content.header
        try:
            chosen = class_column(_columns(frame), label_column, self.name, is_sheet=is_sheet)
        except NoLabelsError:  # these samples may be too few to show a grouping
            whole = {name: as_labels(cells) for name, cells in joined.columns.items()}
            chosen = class_column(whole, label_column, self.name, is_sheet=is_sheet)
        first = {joined.names[row]: joined.columns[chosen][row] for row in joined.rows}
        for name, cell, place in zip(
            joined.names, joined.columns[chosen], joined.places, strict=True
        ):
            if first.get(name, cell) != cell:
                raise DataError(
                    f'{place}: sample "{name}" is "{cell}" here but "{first[name]}" above. '
                    "Keep one row for each sample."
                )
        notes.note(f'The labels are "{chosen}" of {self.name}, by the names in "{joined.heading}".')
        return _labels(frame, chosen)

    @staticmethod
    def _joined(
        sheet: Sheet, samples: pd.Index | None, name_column: str | None, table: str
    ) -> Joined:
        return join(sheet, None if samples is None else list(map(str, samples)), name_column, table)

    def _by_position(
        self, cells: list[str], samples: pd.Index | None, label_column: str | None, table: str
    ) -> pd.Series[str]:
        heading, (first, *rest) = "class", cells or [""]
        if (
            self.may_have_heading
            and rest
            and first not in rest
            and (
                vocabulary.names_a_class(first)
                or first == "x"  # as R heads a vector
                or (all(map(is_number, rest)) and not is_number(first))
                or (samples is not None and len(rest) == len(samples))
            )
        ):
            heading, cells = first, rest
        if label_column is not None and vocabulary.bare(label_column) != vocabulary.bare(heading):
            raise OptionError(
                f"{self.name} has no columns. Leave out {option_name('label_column')}."
            )
        if samples is not None:
            if len(samples) > 1 and set(map(str, samples)) <= set(cells):
                raise DataError(
                    f"{self.name} lists the samples but not their classes. Add a column."
                )
            if len(cells) != len(samples):
                raise DataError(
                    f"{self.name} has {counted(len(cells), 'label')} and no sample names, but "
                    f"{table} has {counted(len(samples), 'sample')}. Give one label for each, in "
                    "the table's order (NA for none), or a sheet of names and classes."
                )
            pairs = ", ".join(f'"{s}" is "{c}"' for s, c in zip(samples[:3], cells, strict=False))
            notes.note(f"{self.name} has no sample names, so its labels go by position: {pairs}.")
        return pd.Series(with_one_spelling(as_labels(cells)), index=samples, name=heading)


def _frame(joined: Joined, samples: pd.Index | None) -> pd.DataFrame:
    if samples is None:
        samples = pd.Index([joined.names[row] for row in joined.rows], name="sample")
    return known_cells(
        pd.DataFrame(joined.columns, range(len(joined.names))).iloc[joined.rows].set_axis(samples)
    )


def _columns(frame: pd.DataFrame) -> dict[str, list[str | None]]:
    return {str(name): column.tolist() for name, column in frame.items()}


def _labels(frame: pd.DataFrame, chosen: str) -> pd.Series[str]:
    labels = pd.Series(with_one_spelling(frame[chosen].tolist()), frame.index, name=chosen)
    return with_sheet(labels, frame)


def labels_within(matrix: Matrix, asked: str | None) -> pd.Series[str]:
    """The labels among a table's own annotations of its samples."""
    frame = pd.DataFrame() if matrix.obs is None else matrix.obs
    chosen = class_column(_columns(frame), asked, matrix.source, is_sheet=False)
    notes.note(f'The labels are "{chosen}" of {matrix.source}.')
    return _labels(frame, chosen)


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
    if located(path).suffix == ".fam":
        return _annotation_file(path, genotypes.read_fam(path))
    if reader := special_reader(path):
        is_h5ad = reader is h5ad.read_h5ad
        return _annotation_file(
            path, h5ad.read_obs(path) if is_h5ad else reader(path, TableOptions()).annotations
        )
    with open_lines(path, sheet, sheet_option=sheet_option) as lines:
        if cls.is_numeric_cls(lines):
            raise DataError(
                f"{path} is a numeric CLS file: it holds continuous profiles, not classes. "
                "Give a categorical CLS file or a sample sheet."
            )
        if cls.is_cls(lines):
            return LabelFile(str(path), cls.read_classes(lines, cls_rule))
        if layout := marked_layout(lines):
            samples = pd.Index([layout.header[column] for column in layout.numbers])
            return _annotation_file(path, pd.DataFrame(layout.column_facts, index=samples))
        if file := _from_table(path, lines, sheet, label_column):
            return file
        content = sheet_in(lines)
    if (labels := _bare_labels(content, lines.separator)) is not None:
        return LabelFile(str(path), labels, may_have_heading=True)
    return LabelFile(str(path), content)


def _from_table(
    path: FilePath, lines: Lines, sheet: str | int | None, asked: str | None
) -> LabelFile | None:
    """The class rows or columns of an expression table; None if this is a sheet after all."""
    cells = lines.head[max(len(lines.head) - 2, 0)].cells()
    numbers = sum(map(is_number, cells))
    if len(lines.head) < 3 or numbers < max(len(cells) / 2, 2):
        return None
    with suppress(DataError), notes.sent_to():
        table = read_table(path, TableOptions(sheet=sheet, label_column=asked, wants_labels=True))
        # With a row for each sample, a narrow table's numbers are covariates, or even the names.
        is_narrow = table.samples_in_rows and len(table.matrix.genes) <= _WIDEST_SHEET
        if table.matrix.obs is not None and not (is_narrow and _has_names(table.matrix)):
            return _annotation_file(path, table.matrix.obs.fillna(""))
    return None


def _has_names(matrix: Matrix) -> bool:
    """Whether the samples are not merely numbered, or a column of numbers could name them."""
    columns = matrix.values.T
    return not counts_up(matrix.samples.tolist()) or any(
        (column % 1 == 0).all() and len(set(column)) == len(column) for column in columns
    )


def _annotation_file(path: FilePath, annotations: pd.DataFrame) -> LabelFile:
    rows = [list(row) for row in annotations.itertuples(name=None)]
    header = ["sample", *map(str, annotations)]
    return LabelFile(str(path), Sheet(str(path), rows, [str(path)] * len(rows), header))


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
