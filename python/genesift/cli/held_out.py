"""What `validate` and `train` share: their options, their tables, and reading the groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from genesift._options import DRAWS_RULE, RANDOM_SPLITS
from genesift.cli.params import Count, Decorator, InputFile, InputPath, bundle

if TYPE_CHECKING:
    import pandas as pd

    from genesift.cli.source import Source

TABLES = tuple(
    f"{name}.tsv"
    for name in "summary yardsticks turns splits calls confusion roc stability".split()  # noqa: SIM905
)

turns_option = click.option(
    "--turns", type=Count(), metavar="N", help=f"Random splits.  [default: {RANDOM_SPLITS}]"
)
draws_option = click.option(
    "--draws",
    type=Count(),
    metavar="N",
    help=f"GPAS's draws in each split.  [default: {DRAWS_RULE}]",
)


def group_options() -> Decorator:
    """Give a command `groups`, a `Groups`."""
    return bundle(
        "groups",
        Groups,
        click.option(
            "--group",
            metavar="COLUMN",
            help="Keep together the samples that agree in this column of the labels file.",
        ),
        click.option(
            "--group-file", type=InputFile(), help="Take the groups from this sample sheet."
        ),
    )


class Groups:
    """Where to find each sample's patient or batch."""

    def __init__(self, group: str | None, group_file: InputPath | None) -> None:
        self._column, self._file = group, group_file

    def read(self, source: Source, samples: pd.Index) -> pd.Series[Any] | None:
        """Each sample's group, or None if none were asked for."""
        if self._column is None and self._file is None:
            return None
        from genesift.io.labels import read_labels

        if self._file:
            return read_labels(self._file, samples=samples, label_column=self._column)
        sheet = source.options["label_sheet"] or (
            None if source.labels else source.options["sheet"]
        )
        file = source.labels or source.table
        return read_labels(file, samples=samples, label_column=self._column, sheet=sheet)
