"""The options that describe a study's design: groups, nuisance terms and the kind of outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from genesift.cli.params import Decorator, InputFile, InputPath, bundle

if TYPE_CHECKING:
    import pandas as pd

_NUISANCE = (
    click.option(
        "--group",
        metavar="COLUMN",
        help="Samples that agree in this column come from one patient or other source.  "
        "[default: a column such as patient or donor]",
    ),
    click.option("--group-file", type=InputFile(), help="Take the groups from this sample sheet."),
    click.option("--no-group", is_flag=True, help="Treat all samples as independent."),
    click.option(
        "--adjust",
        metavar="COLUMN",
        multiple=True,
        help="Adjust for this factor or number, as well as for batch, plate and lane. Repeatable.",
    ),
    click.option("--no-adjust", is_flag=True, help="Adjust only for what --adjust names."),
)
_OUTCOME = (
    click.option("--continuous", is_flag=True, help="The label column is a number."),
    click.option(
        "--event-column",
        metavar="NAME",
        help="The label column is a time, and this column is 1 for an event and 0 if censored.",
    ),
)


def design_options(*, outcomes: bool = False) -> Decorator:
    """Give a command `design`, a `DesignOptions`. With `outcomes`, labels need not be classes."""
    return bundle("design", DesignOptions, *_NUISANCE, *(_OUTCOME if outcomes else ()))


class DesignOptions:
    """The design options, as they were typed."""

    def __init__(self, group_file: InputPath | None, **options: Any) -> None:
        self._group_file = group_file
        self._options = {name: value for name, value in options.items() if value}

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the options ask for, which are therefore not genes."""
        named = (self._options.get(option) for option in ("group", "event_column"))
        return [*filter(None, named), *self._options.get("adjust", ())]

    def keywords(self, samples: pd.Index) -> dict[str, Any]:
        """The keywords of the public call, for a table with these samples."""
        if self._group_file is None:
            return self._options
        from genesift.io.labels import read_labels

        column = self._options.get("group")
        group = read_labels(self._group_file, samples=samples, label_column=column)
        return self._options | {"group": group}
