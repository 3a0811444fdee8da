"""What every analysis command does around its method: folder, messages, progress and output."""

from __future__ import annotations

import functools
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from genesift import notes, report
from genesift._options import SEED
from genesift._runtime.progress import Display, log
from genesift.cli.params import Decorator, bundle
from genesift.cli.reporting import add_report
from genesift.io import CHECKPOINT

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from genesift.io.atomic import Content
    from genesift.io.folder import Folder
    from genesift.result import Result

LEFT_OUT = "left_out.tsv"

seed_option = click.option("--seed", type=int, default=SEED, help="Seed of every random choice.")
threads_option = click.option(
    "--threads", type=int, help="Threads to use.  [default: all that this job may use]"
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."
)


def analysis_options(*writes: str, needs_folder: bool = False, seeded: bool = True) -> Decorator:
    """Give a command its `run`. `writes` names every file that it may put in the folder."""
    return bundle(
        "run",
        functools.partial(Run, writes),
        click.option(
            "-o",
            "--output",
            type=click.Path(path_type=Path),
            metavar="DIR",
            required=needs_folder,
            help="Folder for every table, the figures and the report.",
        ),
        click.option("--overwrite", is_flag=True, help="Replace a different run in the folder."),
        click.option("--no-report", is_flag=True, help="Skip the figures and report.html."),
        *([seed_option] if seeded else []),
        threads_option,
        quiet_option,
    )


def show(message: notes.Note, *, quiet: bool) -> None:
    """Put a note on stderr."""
    if message.is_warning or not quiet:
        log(f"{'Warning' if message.is_warning else 'Note'}: {message.text}")


class Run:
    """One analysis. Enter it before reading the data, and end it with `finish`."""

    def __init__(
        self,
        writes: Collection[str],
        *,
        output: Path | None,
        overwrite: bool,
        no_report: bool,
        seed: int = SEED,
        threads: int | None,
        quiet: bool,
    ) -> None:
        self.output, self.overwrite, self.no_report = output, overwrite, no_report
        self.seed, self.threads, self.quiet = seed, threads, quiet
        self.resumes = False
        """Whether a checkpoint in the folder is this run's to check, continue and keep."""
        self.folder: Folder | None = None
        self._context = click.get_current_context()
        self._report = () if no_report else report.file_names(str(self._context.command.name))
        self._writes = (*writes, LEFT_OUT, *self._report)
        self.progress = None if quiet else Display(str(self._context.info_name))
        self._resources = ExitStack()

    @property
    def keywords(self) -> dict[str, Any]:
        """`seed`, `threads` and `progress`, for the method's call."""
        return {"seed": self.seed, "threads": self.threads, "progress": self.progress}

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            resources.enter_context(self._unrecorded())
            if self.output is not None:
                self.folder = resources.enter_context(self._claimed(self.output))
            self._notes = resources.enter_context(notes.collect())
            if self.progress:
                resources.callback(self.progress.close)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._resources.__exit__(*failure)

    def _unrecorded(self) -> AbstractContextManager[None]:
        """Notes on the folder are shown, but are no part of the result."""
        return notes.sent_to(functools.partial(show, quiet=self.quiet))

    @contextmanager
    def _claimed(self, output: Path) -> Iterator[Folder]:
        from genesift.cli.record import describe_run
        from genesift.io.folder import Folder
        from genesift.io.lock import locked

        with locked(output):
            folder = Folder(output, describe_run(self._context))
            if self.resumes:
                # A checkpoint knows which options bear on its counts, and what defaults meant.
                may_differ = (
                    folder.record["options"] if (output / CHECKPOINT).exists() else {"draws"}
                )
                folder.claim(self._writes, overwrite=self.overwrite, may_differ=may_differ)
            else:
                # Beside other results, the checkpoint of an unfinished run would mislead.
                folder.claim((*self._writes, CHECKPOINT), overwrite=self.overwrite)
            yield folder

    def executor(self, scheduler: str | None) -> Executor | None:
        """The executor for `--scheduler`, connected until the run ends."""
        if scheduler is None:
            return None
        from genesift._runtime.executors import dask_executor

        return self._resources.enter_context(dask_executor(scheduler))

    def finish(
        self,
        result: Result,
        files: Mapping[str, Content] | None = None,
        *,
        stdout: str | None = None,
    ) -> None:
        """Fill the folder with all tables and `files`, or else print the main table.

        `stdout` is printed in either case. It comes last, as its reader may have gone.
        """
        from genesift.io.tsv import write_tsv

        if self.progress:
            self.progress.close()
        tables = {f"{name}.tsv": table for name, table in result.tables().items()}
        if self.folder:
            if len(result.left_out):
                tables[LEFT_OUT] = result.left_out
            writers = {name: functools.partial(write_tsv, table) for name, table in tables.items()}
            self._fill(self.folder, result, {**writers, **(files or {})})
        if stdout is not None:
            sys.stdout.write(stdout)
        elif not self.folder:
            write_tsv(next(iter(tables.values())), sys.stdout)
        sys.stdout.flush()
        if not self.quiet and (self.folder or stdout is None):
            log(result.finding())
            if self.folder:
                log(f"Results are in {self.output}")

    def _fill(self, folder: Folder, result: Result, files: Mapping[str, Content]) -> None:
        """Write the tables, the report, and then the record, whatever becomes of the report."""
        with self._unrecorded():
            folder.write(files, kept=[CHECKPOINT] * self.resumes)
        try:
            if self._report:
                add_report(folder, result, self._notes)
        finally:
            details = {
                "seed": result.parameters.get("seed", self.seed),
                "parameters": dict(result.parameters),
                "notes": [note._asdict() for note in self._notes],
            }
            with self._unrecorded():
                folder.finish(details)
