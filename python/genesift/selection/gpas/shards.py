"""One GPAS search cut into shards, for the jobs of a cluster, and joined again."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from genesift import notes
from genesift._options import DRAW_SIZE, SEED, StateScheme
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.annotation import GeneNames, with_gene_names
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.io import CHECKPOINT
from genesift.matrix import Column, Columns, Labels, Matrix, Table
from genesift.preprocess import PreprocessOptions
from genesift.result import Result
from genesift.selection.gpas.checkpoint import MAX_SHARDS, Saved, read_checkpoint
from genesift.selection.gpas.comparison import differences
from genesift.selection.gpas.resume import Checkpoint, Request, SavedRun
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.tables import ranking_of
from genesift.selection.result import Selection, as_selection


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Shard(Result):
    """A finished shard, whose counts are in the file at `path`."""

    path: Path

    def tables(self) -> dict[str, pd.DataFrame]:
        """None: the tables come from `merge_shards`."""
        return {}

    def finding(self) -> str:
        """Which shard this is."""
        return "Shard {} of {} is complete; merge it with the rest.".format(
            *self.parameters["shard"]
        )


def count_shard(
    X: Table,
    y: Labels,
    *,
    shard: tuple[int, int],
    checkpoint: Checkpoint | str | PathLike[str],
    group: Column | None = None,
    adjust: Columns | None = None,
    no_group: bool = False,
    no_adjust: bool = False,
    continuous: bool = False,
    event_column: Column | None = None,
    reference: object = None,
    gene_names: GeneNames | None = None,
    draws: int | None = None,
    permutations: int | None = None,
    draw_size: int = DRAW_SIZE,
    states: StateScheme = "auto",
    executor: Executor | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Shard:
    """Make one shard's share of the draws of `select_genes`, whose other arguments these are.

    Args:
        shard: (i, n): shard i of n, from 1. `draws` counts the draws of all n together.
        checkpoint: The file for the shard's counts. The same call resumes from it.

    Examples:
        >>> import tempfile
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gs.count_shard(X, y, shard=(1, 10), checkpoint=f"{folder}/1.npz").finding()
        'Shard 1 of 10 is complete; merge it with the rest.'
    """
    shards = whole_number("shard", shard[1], 1, MAX_SHARDS)
    shard = (whole_number("shard", shard[0], 1, shards), shards)
    if checkpoint is None:
        raise OptionError("A shard needs a checkpoint file for its counts.")
    file, compute = Checkpoint.at(checkpoint), Compute(seed, threads, progress, executor)
    design = {
        "group": group,
        "adjust": adjust,
        "no_group": no_group,
        "no_adjust": no_adjust,
        "continuous": continuous,
        "event_column": event_column,
        "reference": reference,
    }
    options: dict[str, object] = {"draw_size": draw_size, "states": states}
    if permutations is not None:
        options["permutations"] = permutations
    with notes.collect() as messages:
        table = with_gene_names(X, gene_names)
        run = SavedRun.open(
            file, Request(table, y, preprocessing, design, options, draws, shard), compute
        )
        run.complete(compute, second_round=False)
    parameters = {"shard": shard, "draws": run.saved.search.draws, **run.saved.settings()}
    return Shard(path=file.path, parameters=parameters, notes=tuple(messages))


def merge_shards(
    shards: Iterable[str | PathLike[str]],
    *,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Selection:
    """Join finished shards into the result that one run of `select_genes` would give.

    Args:
        shards: Each shard's file, or the folder that `genesift select --shard` wrote.
        seed: If given, the seed that the shards must have.
        threads: Threads for the second round, which finds the modules.
        progress: True to show progress, or a function of the steps done and the steps in all.

    Examples:
        >>> import tempfile
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> y = gs.read_labels("examples/golub3051.labels.tsv", samples=X.index)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     files = {number: f"{folder}/{number}.npz" for number in (1, 2)}
        ...     for number, file in files.items():
        ...         _ = gs.count_shard(X, y, draws=20_000, shard=(number, 2), checkpoint=file)
        ...     merged = gs.merge_shards(files.values())
        >>> merged.genes.equals(gs.select_genes(X, y, method="gpas", draws=20_000).genes)
        True
    """
    paths = [shard_file(shard) for shard in shards]
    summary, search = _join(paths)
    if seed not in (None, search.study.seed):
        raise OptionError(f"The shards have {option_name('seed', search.study.seed)}, not {seed}.")
    compute = Compute(search.study.seed, threads, progress)
    with notes.collect() as messages:
        for text, is_warning in summary.notes:
            (notes.warn if is_warning else notes.note)(text)
        search.complete(compute, second_round=True)
        ranking = ranking_of(search, summary.genes, compute)

    study = search.study
    states = Matrix(
        study.states.view(np.int8).T, study.design.samples, summary.genes[study.varying]
    )
    summary = replace(summary, parameters={**summary.parameters, "shards": len(paths)})
    return as_selection(summary, "gpas", ranking, states, messages)


def shard_file(shard: str | PathLike[str]) -> Path:
    """The file of a shard that is named by its file or its output folder."""
    path = Path(shard)
    file = path / CHECKPOINT if path.is_dir() else path
    if not file.is_file():
        raise DataError(f"There is no shard in {path}. Run `genesift select --shard` for it.")
    return file


def _join(paths: list[Path]) -> Saved:
    """Read one shard at a time, so that memory does not grow with their number."""
    if not paths:
        raise OptionError("There are no shards to merge.")
    first = read_checkpoint(paths[0])
    whole = Search.begin(first.search.study, first.search.draws)
    summary, seen = first.summary, dict[int, Path]()
    for path in paths:
        saved = read_checkpoint(path) if seen else first
        _check_fit(saved, path, first, paths[0])
        number, shards = saved.search.shard
        if number in seen:
            raise DataError(
                f"{seen[number]} and {path} overlap: both are shard {number} of {shards}. "
                "Give each shard once."
            )
        seen[number] = path
        whole.add(saved.search)
        # A version-1 shard that was resumed has gained the columns that the others lack.
        if saved.has_effects and not first.has_effects:
            summary = saved.summary
    if missing := [f"{n}/{shards}" for n in range(1, shards + 1) if n not in seen]:
        raise DataError(f"The shards are incomplete: {listed(missing)} missing. Give all {shards}.")
    return Saved(summary, whole)


def _check_fit(saved: Saved, path: Path, first: Saved, first_path: Path) -> None:
    changes = differences(saved, first)
    if saved.search.draws != first.search.draws:
        changes.append(f"{option_name('draws')} was {saved.search.draws:,}")
    if saved.search.shard[1] != first.search.shard[1]:
        changes.append("{} was {}/{}".format(option_name("shard"), *saved.search.shard))
    if changes:
        raise DataError(
            f"{path} is from a different run than {first_path} ({'; '.join(changes)}). "
            "Run every shard with the same files and options."
        )
    if saved.search.share_done < 1:
        raise DataError(
            f"{path} is unfinished ({int(100 * saved.search.share_done)}% of its draws are made). "
            "Run its command again to resume it."
        )
