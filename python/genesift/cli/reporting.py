"""A command's last step: drawing its report beside tables that are already safe."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from genesift import notes
from genesift.cli.params import COMMAND_LINE, NO_EFFECT
from genesift.io import CHECKPOINT

if TYPE_CHECKING:
    from genesift.io.folder import Folder
    from genesift.result import Result


def add_report(folder: Folder, result: Result, messages: Sequence[notes.Note]) -> None:
    """Put the page and figures in the folder. A failure is a warning; an interrupt goes on up."""
    try:
        from genesift.report.commands import find_report

        if find_report(result):
            from genesift.report.page import report_files

            command = shlex.join(["genesift", *_telling_words(click.get_current_context())])
            # Whether the run was resumed is no part of its result either.
            messages = [note for note in messages if note.is_warning or CHECKPOINT not in note.text]
            folder.write(report_files(result, {**folder.record, "command_line": command}, messages))
    except Exception as error:
        cause = str(error) or type(error).__name__
        notes.warn(f"The tables in {folder.path} are complete, but the report failed: {cause}")
    except BaseException:
        notes.warn(f"The tables in {folder.path} are complete, but the report was interrupted.")
        raise


def _telling_words(context: click.Context) -> Iterator[str]:
    """The command line less `NO_EFFECT`, so that the same analysis gives the same page."""
    options = [each for each in context.command.params if isinstance(each, click.Option)]
    known = {flag: option for option in options for flag in option.opts}
    words = iter(context.meta[COMMAND_LINE])
    for word in words:
        flag = word.partition("=")[0] if word.startswith("--") else word[:2]
        option = known.get(flag)
        value = [next(words, "")] if option and not option.is_flag and word == flag else []
        if option is None or option.name not in NO_EFFECT:
            yield from (word, *value)
