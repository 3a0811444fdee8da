"""`genesift merge`."""

from pathlib import Path

import click

from genesift.cli.commands.select import TABLES
from genesift.cli.params import InputPath
from genesift.cli.run import Run, analysis_options
from genesift.errors import DataError
from genesift.io import CHECKPOINT


def _checkpoints(
    _context: click.Context, _argument: click.Parameter, folders: tuple[Path, ...]
) -> tuple[InputPath, ...]:
    files = [folder / CHECKPOINT if folder.is_dir() else folder for folder in folders]
    for folder, file in zip(folders, files, strict=True):
        if not file.is_file():
            raise DataError(f"There is no shard in {folder}. Run `genesift select --shard` for it.")
    return tuple(InputPath(str(file), str(file)) for file in files)


@click.command("merge")
@click.argument(
    "shards",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path),
    callback=_checkpoints,
)
@click.option("--seed", type=int, help="Refuse shards of another seed.  [default: the shards' own]")
@analysis_options(*TABLES, seeded=False)
def command(shards: tuple[InputPath, ...], seed: int | None, run: Run) -> None:
    """Join the shards of a GPAS run.

    Give every folder that `genesift select --shard` wrote. The tables are those of a single run.
    """
    with run:
        from genesift.selection import merge_shards

        run.finish(merge_shards(shards, seed=seed, threads=run.threads, progress=run.progress))
