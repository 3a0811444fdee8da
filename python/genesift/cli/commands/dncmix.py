"""`genesift dncmix`: the five programs of the original DNC-MIX."""

import functools
from pathlib import Path
from typing import Any

import click

from genesift import notes
from genesift.cli.mixture import em_options
from genesift.cli.params import InputFile
from genesift.cli.run import quiet_option, show, threads_option

PROGRAMS = {
    "MIXT_train_start": (
        "[header_train] train test start true_class OUT PRED G",
        "Classify, starting from the training samples.",
    ),
    "MIXT_read_start": (
        "header_train train test start true_class OUT PRED G",
        "Classify or find new classes, from the values in start.",
    ),
    "MIXT_multirandom_start": (
        "header_train seed_in train test start true_class OUT seed_out PRED G",
        "Classify and find new classes, from many random starts.",
    ),
    "MIXT_notrain_read_start": (
        "header_notrain test start true_class OUT PRED G",
        "Find classes, from the values in start.",
    ),
    "MIXT_notrain_multirandom_start": (
        "header_notrain seed_in test start true_class OUT seed_out PRED G",
        "Find classes, from many random starts.",
    ),
}


class _Programs(click.Group):
    """An old script may call a program by its path, as in `./MIXT_read_start`."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, Path(cmd_name).name)


@click.group("dncmix", cls=_Programs)
def command() -> None:
    """Run an original DNC-MIX program on its own files.

    Put `genesift dncmix` before the old command line. OUT and PRED are appended to.
    """


def _files(program: str, paths: tuple[str, ...]) -> dict[str, Any]:
    """The arguments by name. Inputs must exist."""
    usage, context = PROGRAMS[program][0], click.get_current_context()
    names = [name.strip("[]") for name in usage.split()]
    if usage.startswith("[") and len(paths) == len(names) - 1:
        paths = (str(Path(paths[0]).with_name("header_train")), *paths)
    if len(paths) != len(names):
        raise click.UsageError(f"{program} takes the files {usage}, but got {len(paths)}.")
    written = {"OUT", "PRED", "seed_out"} | (set() if "read_start" in program else {"start"})
    files = {}
    for name, path in zip(names, paths, strict=True):
        kind = click.Path(dir_okay=False) if name in written else InputFile()
        files[name] = kind.convert(path, click.Argument([name], metavar=name), context)
    return files


def _add(program: str, usage: str, summary: str) -> None:
    @command.command(program, help=summary, short_help=summary)
    @click.argument("paths", nargs=-1, required=True, metavar=usage)
    @em_options(random_starts="multirandom" in program)
    @threads_option
    @quiet_option
    def run(paths: tuple[str, ...], em: dict[str, Any], threads: int | None, quiet: bool) -> None:
        files = _files(program, paths)
        from genesift.mixture.dncmix.programs import run_program

        with notes.sent_to(functools.partial(show, quiet=quiet)):
            fit = run_program(program, files, **em, threads=threads, progress=not quiet)
            notes.note(fit.finding())


for _program, (_usage, _summary) in PROGRAMS.items():
    _add(_program, _usage, _summary)
