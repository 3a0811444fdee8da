"""`genesift merge`."""

import click

from genesift.cli.commands.select import TABLES
from genesift.cli.params import InputPath
from genesift.cli.run import Run, analysis_options


def _files(_context: click.Context, _argument: click.Parameter, shards: tuple[str, ...]) -> object:
    """As inputs, so that `run.json` has their hashes and no result replaces one."""
    from genesift.selection.gpas.shards import shard_file

    return tuple(InputPath(str(file), str(file)) for file in map(shard_file, shards))


@click.command("merge")
@click.argument(
    "shards", metavar="DIR...", nargs=-1, required=True, type=click.Path(), callback=_files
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
