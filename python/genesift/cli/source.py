"""The table argument, and the options that say how to read it and its labels."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal

import click

from genesift import _options
from genesift.cli.params import Decorator, InputFile, InputPath, bundle, choice

if TYPE_CHECKING:
    import pandas as pd

_TABLE = (
    click.argument("table", type=InputFile()),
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
)
_LABELS = (
    click.option(
        "--labels",
        type=InputFile(),
        help="Sample sheet, CLS file or one label per line.  [default: the table's own labels]",
    ),
    click.option("--label-column", metavar="NAME", help="The column that holds the classes."),
    click.option(
        "--classes",
        metavar="A,B",
        multiple=True,
        help="Use only these classes; the other samples count as unlabelled.",
    ),
    click.option("--label-sheet", metavar="NAME", help="The workbook's sheet with the labels."),
    click.option(
        "--cls-rule",
        type=choice(_options.ClsRule),
        help="How to read a CLS file's codes, where the two readings differ.",
    ),
)


def table_options(labels: Literal["required", "optional"] | None = None) -> Decorator:
    """Give a command its TABLE argument as a `source`, with the label options if it has labels."""
    build = functools.partial(Source, needs_labels=labels == "required")
    return bundle("source", build, *_TABLE, *(_LABELS if labels else ()))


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

    def read(self, path: InputPath | None = None) -> pd.DataFrame:
        """The table, or another one read with the same options."""
        from genesift.io.expression import Reading

        return Reading(**self.options).table(path or self.table).matrix.to_frame()

    def read_with_labels(
        self, path: InputPath | None = None
    ) -> tuple[pd.DataFrame, pd.Series[str] | None]:
        """The table and its labels, which are None if they are optional and there are none."""
        from genesift.io.expression import Reading
        from genesift.matrix.labels import only_classes

        reading, required = Reading(**self.options), self.needs_labels or bool(self.classes)
        table, labels = reading.labelled_table(path or self.table, required=required)
        return table.matrix.to_frame(), None if labels is None else only_classes(
            labels, self.classes
        )
