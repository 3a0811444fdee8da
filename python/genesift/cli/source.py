"""The table argument, and the options that say how to read it and its labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import click

from genesift.cli.params import Decorator, InputFile, InputPath, bundle

if TYPE_CHECKING:
    import pandas as pd


def table_options(labels: Literal["required", "optional"] | None = None) -> Decorator:
    """Give a command its TABLE argument as a `source`, with the label options if it has labels."""
    parameters = [click.argument("table", type=InputFile())]
    if labels:
        parameters += [
            click.option("--labels", type=InputFile(), help="Each sample's class."),
            click.option("--label-column", metavar="NAME", help="The column with the classes."),
        ]
    return bundle("source", Source, *parameters)


@dataclass(frozen=True)
class Source:
    """A table and its labels, not yet read."""

    table: InputPath
    labels: InputPath | None = None
    label_column: str | None = None

    def read(self, path: InputPath | None = None) -> pd.DataFrame:
        """The table, or another one read with the same options."""
        from genesift.io.expression import read_expression

        return read_expression(path or self.table)

    def read_with_labels(
        self, path: InputPath | None = None
    ) -> tuple[pd.DataFrame, pd.Series[str] | None]:
        """The table and its labels, which are None if they are optional and there are none."""
        from genesift.io.labels import read_labels

        X = self.read(path)
        if self.labels is None:
            return X, None
        return X, read_labels(self.labels, samples=X.index, label_column=self.label_column)
