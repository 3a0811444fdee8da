"""The `genesift` command: arguments in, one clear message out when something is wrong."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn, TextIO

import click

from genesift.cli.params import COMMAND_LINE, option_sections
from genesift.errors import GenesiftError, OptionError, on_command_line

COMMANDS = {
    "Check a table": ("inspect",),
    "Find the genes that matter": ("select", "merge", "pairs"),
    "Classify samples": ("validate", "train", "predict", "discover", "dncmix"),
    "Cluster genes or samples": ("qt", "neighbors", "kmeans"),
    "Analyse sequences": ("motif", "pbs"),
}
"""The modules of `genesift.cli.commands`, under their headings in `--help`."""

_STOPPING = [
    getattr(signal, name)
    for name in ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU")
    if hasattr(signal, name)
]
"""What a job gets when its connection drops, or its scheduler is about to kill it."""


class _Sectioned(click.Command):
    """A command whose help sets its own options apart from the shared ones."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in option_sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(list(filter(None, (o.get_help_record(ctx) for o in options))))


def _with_clear_help(command: click.Command) -> click.Command:
    """Left alone, click cuts a summary short and puts all options in one list."""
    if isinstance(command, click.Group):
        command.commands = {name: _with_clear_help(sub) for name, sub in command.commands.items()}
    else:
        command = _Sectioned(
            command.name, callback=command.callback, params=command.params, help=command.help
        )
    command.short_help = (command.help or "").partition("\n")[0]
    return command


def _load(name: str) -> click.Command:
    return _with_clear_help(import_module(f"genesift.cli.commands.{name}").command)


class _Commands(click.Group):
    """Each module of `genesift.cli.commands` holds one `command`, loaded when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.list_commands(ctx):
            return _load(cmd_name)
        from difflib import get_close_matches

        close = get_close_matches(cmd_name.lower(), self.list_commands(ctx), 1)
        if close and not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {close[0]!r}?")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for heading, names in COMMANDS.items():
            rows = [(name.ljust(width), _load(name).get_short_help_str()) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[COMMAND_LINE] = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        """A closed pipe is no failure: its reader has all that it wanted."""
        try:
            with suppress(BrokenPipeError):
                super().invoke(ctx)
                sys.stdout.flush()
        except KeyboardInterrupt:
            raise click.Abort from None

    def main(self, *args: Any, **keywords: Any) -> NoReturn:
        """Run and exit: 1 for bad data, 2 for bad usage, 128 + a signal's number."""
        token = on_command_line.set(True)
        try:
            keywords["standalone_mode"] = False
            status: int | None = super().main(*args, **keywords)
        except click.ClickException as error:
            error.show()
            sys.exit(error.exit_code)
        except GenesiftError as error:
            _fail(str(error), 2 if isinstance(error, OptionError) else 1)
        except (click.Abort, KeyboardInterrupt):
            _fail("interrupted.", 130)
        except _Stopped as stopped:
            _fail(f"terminated by {signal.Signals(stopped.args[0]).name}.", 128 + stopped.args[0])
        except MemoryError:
            _fail("there is not enough memory for this job. Use less data or a larger machine.", 1)
        except OSError as error:
            _fail(f"{error.filename or 'standard output'}: {error.strerror or error}.", 1)
        finally:
            on_command_line.reset(token)
        sys.exit(status or 0)


@click.group(
    cls=_Commands,
    epilog="`genesift COMMAND --help` lists a command's options.",
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(package_name="genesift", message="%(package)s %(version)s")
def genesift() -> None:
    """Find the genes that matter, classify samples, cluster genes and find their motifs."""


class _Stopped(BaseException):
    """A signal, raised so that a run can save its work on the way out."""


def _stop(number: int, _frame: FrameType | None) -> NoReturn:
    # A hang-up comes from both the terminal and the shell, and the second would cut the saving.
    for other in _STOPPING:
        signal.signal(other, lambda *_: None)
    raise _Stopped(number)


def main() -> None:
    """Set up the process, and run the command line."""
    for number in _STOPPING:
        if signal.getsignal(number) is signal.SIG_DFL:  # `nohup` has SIGHUP ignored
            signal.signal(number, _stop)
    # The kernels bring their own threads; BLAS's would spin beside them and ignore --threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage. Looking for it took a fifth of a short run.
    gc.set_threshold(200_000)
    # Buffered even under PYTHONUNBUFFERED, whose raw stream takes a short write for a whole one.
    sys.stdout = open(1, "w", encoding="utf-8", newline="", closefd=False)  # noqa: SIM115
    try:
        genesift(prog_name="genesift")
    finally:
        gc.freeze()
        _drop_unwritten(sys.stdout)
        _drop_unwritten(sys.stderr)


def _drop_unwritten(stream: TextIO) -> None:
    """Python would try again as it exits, and then exit with 120."""
    try:
        stream.flush()
    except OSError:
        with suppress(OSError):
            stream.close()


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        click.echo(f"Error: {message}", err=True)
    sys.exit(status)
