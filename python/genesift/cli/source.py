"""The table argument, and the options that say how to read it and its labels."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Literal

import click

from genesift import _options
from genesift.cli.params import Decorator, InputFile, InputPath, bundle, choice

if TYPE_CHECKING:
    import pandas as pd

    from genesift.io.expression import Reading
    from genesift.io.table.model import TableFile
    from genesift.matrix import Matrix

_TABLE = (
    click.argument("table", type=InputFile(dir_okay=True)),
    click.option(
        "--samples-in-rows/--genes-in-rows",
        default=None,
        help="Which way round the table is.  [default: genes in rows, unless the labels show not]",
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number from 1."),
    click.option(
        "--merge-repeats",
        type=choice(_options.MergeRule),
        help="Merge the rows of a repeated gene id.  [default: keep them apart]",
    ),
    click.option(
        "--sample-columns",
        metavar="REGEX",
        help="The columns that hold the values. A group in brackets gives the sample's name.",
    ),
    click.option(
        "--id-column",
        metavar="NAME",
        help="The column of ids.  [default: the leading one with the most distinct values]",
    ),
    click.option(
        "--layer", metavar="NAME", help="An h5ad layer or raw, or a column of a quantifier's files."
    ),
    click.option(
        "--tx2gene",
        type=InputFile(),
        help="Sum a quantifier's transcripts by the genes in this file.",
    ),
    click.option(
        "--gene-names",
        type=InputFile(),
        help="Add gene symbols from this table of ids and symbols, or GTF or GFF3 file.",
    ),
)
_SHEET = (
    click.option(
        "--labels",
        type=InputFile(),
        help="Sample sheet, CLS file or one label per line.  [default: the table's own labels]",
    ),
    click.option(
        "--name-column",
        metavar="NAME",
        help="The sheet's column of sample names.  [default: the one that matches the table]",
    ),
    click.option("--label-sheet", metavar="NAME", help="The workbook's sheet with the labels."),
)
_CLASSES = (
    click.option("--label-column", metavar="NAME", help="The column that holds the classes."),
    click.option(
        "--classes",
        metavar="A,B",
        multiple=True,
        help="Use only these classes; the other samples count as unlabelled.",
    ),
    click.option(
        "--cls-rule",
        type=choice(_options.ClsRule),
        help="How to read a CLS file's codes, where the two readings differ.",
    ),
)


def table_options(labels: Literal["required", "optional", "sheet"] | None = None) -> Decorator:
    """Give a command its TABLE argument as a `source`, with the label options if it has labels.

    With "sheet", the command takes a whole sample sheet and chooses no classes.
    """
    build = functools.partial(Source, needs_labels=labels == "required")
    more = () if labels is None else _SHEET if labels == "sheet" else (*_SHEET, *_CLASSES)
    return bundle("source", build, *_TABLE, *more)


class Source:
    """A table and its labels, not yet read."""

    def __init__(
        self, table: InputPath, *, needs_labels: bool, classes: tuple[str, ...] = (), **options: Any
    ) -> None:
        self.table, self.needs_labels, self.classes = table, needs_labels, classes or None
        self.options = options
        """The keywords of `Reading` and `inspect_table`."""
        self.labels: InputPath | None = options.get("labels")
        self.label_column: str | None = options.get("label_column")

    def read(self, path: InputPath | None = None) -> Matrix:
        """The table, or another one read with the same options."""
        return _checked(self._reading().table(path or self.table))

    def read_with_labels(
        self, path: InputPath | None = None, *, annotation: Collection[str] = ()
    ) -> tuple[Matrix, pd.Series[str] | None]:
        """The table and its labels, which are None if they are optional and there are none.

        `annotation` names other rows or columns of the table that describe the samples.
        """
        from genesift.matrix.labels import only_classes

        reading, required = self._reading(annotation), self.needs_labels or bool(self.classes)
        table, labels = reading.labelled_table(path or self.table, required=required)
        return _checked(table), None if labels is None else only_classes(labels, self.classes)

    def read_with_sheet(self) -> tuple[Matrix, pd.DataFrame | None]:
        """The table, and every column of the sample sheet or of the table's own annotation."""
        table, sheet = self._reading().table_and_sheet(self.table)
        return _checked(table), sheet

    @property
    def missing_words(self) -> tuple[str, ...]:
        """`--missing-code`, if it is a word. A number applies after reading, with the filters."""
        from genesift.io.expression import words_among

        return words_among(click.get_current_context().params.get("missing_code"))

    def _reading(self, annotation: Collection[str] = ()) -> Reading:
        from genesift.io.expression import Reading

        threads = click.get_current_context().params.get("threads")
        words = self.missing_words
        return Reading(**self.options, annotation=annotation, missing_words=words, threads=threads)


def _checked(table: TableFile) -> Matrix:
    from genesift.inspection.outliers import warn_of_outliers

    warn_of_outliers(table.matrix)
    return table.matrix
