"""Parameter types, and a way to share a set of options between commands."""

import functools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, get_args

import click

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]

COMMAND_LINE = "genesift.command_line"
"""The key in `click.Context.meta` of the words after `genesift`."""

NO_EFFECT = ("output", "overwrite", "threads", "quiet", "scheduler", "checkpoint_every")
"""The options that change how a run is carried out, but not its results."""

HEADINGS = {
    "source": "Input options",
    "design": "Design options",
    "preprocessing": "Transform and filter options",
    "run": "Output and run options",
}
"""The bundles that nearly every command takes, with their headings in `--help`."""


def bundle(name: str, build: Callable[..., object], *parameters: Decorator) -> Decorator:
    """Add `parameters` to a command, which gets them as one argument: `name=build(**values)`."""

    def probe() -> None: ...

    for parameter in parameters:
        parameter(probe)
    keys = [str(parameter.name) for parameter in click.command()(probe).params]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**values: Any) -> Any:
            built = build(**{key: values.pop(key) for key in keys})
            return command(**values, **{name: built})

        vars(bundled)["bundles"] = _bundles(command) | dict.fromkeys(keys, name)
        decorated: Command = bundled
        for parameter in reversed(parameters):
            decorated = parameter(decorated)
        return decorated

    return decorate


def _bundles(command: Command | None) -> dict[str | None, str]:
    """The bundle of each parameter that is in one."""
    return getattr(command, "bundles", {})


def option_sections(context: click.Context) -> dict[str, list[click.Option]]:
    """A command's visible options by heading: its own first, then the shared ones."""
    bundles = _bundles(context.command.callback)
    sections: dict[str, list[click.Option]] = {name: [] for name in ("Options", *HEADINGS.values())}
    for option in context.command.get_params(context):
        if isinstance(option, click.Option) and not option.hidden:
            sections[HEADINGS.get(bundles.get(option.name, ""), "Options")].append(option)
    return {heading: options for heading, options in sections.items() if options}


@dataclass(frozen=True)
class InputPath(os.PathLike[str]):
    """A file that can be read more than once. It prints as the user named it."""

    name: str
    location: str

    def __fspath__(self) -> str:
        return self.location

    def __str__(self) -> str:
        return self.name


class InputFile(click.Path):
    """A file to read, hashed in `run.json`. Standard input (`-`) and pipes are copied first."""

    def __init__(self, *, dir_okay: bool = False) -> None:
        super().__init__(exists=True, dir_okay=dir_okay, allow_dash=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        name = os.fsdecode(super().convert(value, param, ctx))
        if name != "-" and (Path(name).is_file() or Path(name).is_dir()):
            return InputPath(name, name)
        import shutil
        import tempfile

        root = (ctx or click.get_current_context()).find_root()
        copy = Path(root.with_resource(tempfile.TemporaryDirectory())) / "input"
        source = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
        with source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        return InputPath("standard input" if name == "-" else name, str(copy))


def choice(literal: object) -> "click.Choice[str]":
    """One of the values of a `Literal` type, in any letter case."""
    return click.Choice(get_args(literal), case_sensitive=False)


class Count(click.types.IntParamType):
    """A whole number, also as people type large ones: 500000, 500,000, 500_000 or 5e5."""

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "N"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        import re

        text = str(value)
        if re.fullmatch(r"\d{1,3}([,_]\d{3})+|\d{1,30}", text):
            return int(text.replace(",", ""))
        if re.fullmatch(r"\d{1,9}(\.\d+)?[eE]\d\d?", text) and float(text).is_integer():
            return int(float(text))
        raise click.BadParameter(f"{text!r} is not a whole number of 0 or more.", ctx, param)
