"""`genesift select`."""

import re
from pathlib import Path
from typing import Any

import click

from genesift import _options
from genesift.cli.annotation import GENE_SETS, gene_sets_option
from genesift.cli.design import DesignOptions, design_options
from genesift.cli.params import Count, choice
from genesift.cli.preprocessing import preprocessing_options
from genesift.cli.run import Run, analysis_options, scheduler_option
from genesift.cli.source import Source, table_options
from genesift.io import CHECKPOINT

TABLES = ("genes.tsv", "markers.tsv", "sets.tsv", "modules.tsv", "null.tsv")
OTHER_METHODS_TABLES = ("sam_delta.tsv", "neighbourhood.tsv", GENE_SETS)


def _shard(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if match and 1 <= int(match[1]) <= int(match[2]):
        return int(match[1]), int(match[2])
    raise click.BadParameter(f"{text!r} is not I/N with I from 1 to N, such as 3/10.")


@click.command("select")
@table_options(labels="required")
@click.option(
    "--method",
    type=choice(_options.Method),
    help=f"How to score the genes.  [default: {_options.METHOD}; gpas with its own options, or "
    "to resume its checkpoint]",
)
@click.option(
    "--reference",
    metavar="CLASS",
    help="The class that fold changes are over.  [default: the first by name]",
)
@click.option(
    "--permutations",
    type=Count(),
    help="Runs on shuffled labels, for the q-values; 0 skips them.  "
    f"[default: {_options.GPAS_PERMUTATIONS} for GPAS]",
)
@click.option(
    "--draws",
    type=Count(),
    help=f"GPAS: random sets of genes per run.  [default: {_options.DRAWS_RULE}]",
)
@click.option(
    "--draw-size",
    type=int,
    help=f"GPAS: genes in each set, up to 15.  [default: {_options.DRAW_SIZE}]",
)
@click.option(
    "--states",
    type=choice(_options.StateScheme),
    help="Auto, GPAS, pairs: how values become states.  "
    "[default: auto, which is given for genotypes, otherwise kmeans]",
)
@click.option(
    "--shard", metavar="I/N", callback=_shard, help="GPAS: make share I of N, for `genesift merge`."
)
@click.option(
    "--checkpoint-every",
    type=float,
    metavar="SECONDS",
    help="GPAS: how often to save progress in the output folder.  "
    f"[default: {_options.CHECKPOINT_SECONDS:g}]",
)
@gene_sets_option
@design_options(outcomes=True)
@scheduler_option
@preprocessing_options()
@analysis_options(*TABLES, *OTHER_METHODS_TABLES)
def command(
    source: Source,
    design: DesignOptions,
    preprocessing: dict[str, Any],
    run: Run,
    method: _options.Method | None,
    shard: tuple[int, int] | None,
    checkpoint_every: float | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Rank the genes that differ between classes, or follow a number or survival.

    With -o, GPAS saves its progress: the same command resumes, and more --draws extend it.
    """
    from genesift.selection import SELECTORS, Checkpoint, count_shard, select_genes
    from genesift.selection.methods import default_method

    method = method or default_method(
        options["draws"], options["draw_size"], shard, checkpoint_every, _checkpoint_to_resume(run)
    )
    run.resumes = "checkpoint" in SELECTORS[method].options
    if (shard or checkpoint_every is not None) and not run.resumes:
        raise click.UsageError("--shard and --checkpoint-every apply only to --method gpas.")
    if shard and run.output is None:
        raise click.UsageError("--shard needs -o, with a folder for this shard.")
    if shard and options["gene_sets"]:
        raise click.UsageError("A shard tests no gene sets. Use --method moderated for those.")
    with run:
        X, y = source.read_with_labels(annotation=design.columns)
        assert y is not None
        options = {name: value for name, value in options.items() if value is not None}
        options |= {**preprocessing, **run.keywords, "executor": run.executor(scheduler)}
        options |= design.keywords(X.samples)
        if run.resumes and run.output:
            every = _options.CHECKPOINT_SECONDS if checkpoint_every is None else checkpoint_every
            options["checkpoint"] = Checkpoint(run.output / CHECKPOINT, every, run.overwrite)
        if shard:
            run.finish(count_shard(X, y, shard=shard, **options))
        else:
            run.finish(select_genes(X, y, method=method, **options))


def _checkpoint_to_resume(run: Run) -> Path | None:
    """The folder's checkpoint. With --overwrite, only one from when GPAS needed no naming."""
    from genesift.selection.gpas.checkpoint import began_in_version_1

    if run.output is None or not (path := run.output / CHECKPOINT).exists():
        return None
    return path if not run.overwrite or began_in_version_1(path) else None
