"""The description of a run that `run.json` keeps."""

import json
import shlex
from pathlib import Path
from typing import Any

import click

from genesift import __version__
from genesift.cli.params import COMMAND_LINE, NO_EFFECT, InputPath
from genesift.io.folder import sha256

_UNRECORDED = (*NO_EFFECT, "no_report", "json")


def describe_run(context: click.Context) -> dict[str, Any]:
    """The command, its options, the version, the seed and a hash of each input file."""
    inputs: dict[str, dict[str, str]] = {}
    options = {}
    for name, value in context.params.items():
        if isinstance(value, InputPath):
            inputs |= _describe_table(value) if name == "table" else {name: _describe_file(value)}
        elif isinstance(value, tuple) and value and isinstance(value[0], InputPath):
            inputs |= {str(path): _describe_file(path) for path in value}
        elif name not in _UNRECORDED:
            options[name] = value
    return {
        "command": context.info_name,
        "command_line": shlex.join(["genesift", *context.meta[COMMAND_LINE]]),
        "version": __version__,
        "seed": context.params.get("seed"),
        # As they will read back, so that a later run can compare its own.
        "options": json.loads(json.dumps(options, default=str)),
        "inputs": inputs,
    }


def _describe_table(table: InputPath) -> dict[str, dict[str, str]]:
    """The table's file, or each of its files if it has several, as a folder has."""
    from genesift.io.table.read import files_of

    files = files_of(table)
    if files == [Path(table.location).expanduser()]:
        return {"table": _describe_file(table)}
    paths = (InputPath(str(file), str(file)) for file in files)
    return {f"table {number}": _describe_file(path) for number, path in enumerate(paths, 1)}


def _describe_file(path: InputPath) -> dict[str, str]:
    return {"path": str(path), "sha256": sha256(Path(path.location))}
