"""The `genesift` command: arguments in, one clear message out when something is wrong."""

import os
import pkgutil
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import NoReturn

import click

from genesift.cli import commands
from genesift.errors import GenesiftError, OptionError, on_command_line


class _Commands(click.Group):
    """Each module of `genesift.cli.commands` holds one `command`, loaded when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        """A closed pipe is no failure: its reader has all that it wanted."""
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            _discard_stdout()
        except KeyboardInterrupt:
            raise click.Abort from None


def _show_version(context: click.Context, _option: click.Parameter, asked: bool) -> None:
    if asked:
        from genesift import __version__

        click.echo(f"genesift {__version__}")
        context.exit()


@click.group(
    cls=_Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
def genesift() -> None:
    """Find the genes that matter, classify samples, cluster genes and find their motifs."""


class _Terminated(BaseException):
    """SIGTERM, raised so that a run can save its work on the way out."""


def _terminate(_signal: int, _frame: FrameType | None) -> NoReturn:
    raise _Terminated


def main() -> NoReturn:
    """Run the command line and exit: 1 for bad data, 2 for bad usage, 128 + a signal's number."""
    on_command_line.set(True)
    signal.signal(signal.SIGTERM, _terminate)
    # The kernels bring their own threads; BLAS's would spin beside them and ignore --threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = genesift(prog_name="genesift", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except GenesiftError as error:
        _fail(str(error), 2 if isinstance(error, OptionError) else 1)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted.", 130)
    except _Terminated:
        _fail("terminated.", 143)
    except MemoryError:
        _fail("there is not enough memory for this job. Use less data or a larger machine.", 1)
    except OSError as error:
        _discard_stdout()
        _fail(f"{error.filename or 'standard output'}: {error.strerror or error}.", 1)
    sys.exit(status or 0)


def _discard_stdout() -> None:
    """Python flushes stdout again as it exits, which would repeat the failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)
