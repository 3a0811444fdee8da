"""A GPAS search that saves its work as it goes, and takes it up again."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

from genesift import notes
from genesift._options import CHECKPOINT_SECONDS
from genesift._runtime.checks import real_number
from genesift._runtime.compute import Compute
from genesift.errors import DataError, OutputError, option_name
from genesift.io.atomic import check_writable
from genesift.matrix import Labels, Matrix, Table
from genesift.preprocess import PreprocessOptions
from genesift.selection.gpas.checkpoint import Saved, read_checkpoint, write_checkpoint
from genesift.selection.gpas.comparison import differences
from genesift.selection.gpas.search import TASK_SECONDS, Search
from genesift.selection.gpas.study import Study
from genesift.selection.gpas.tables import ranking_of
from genesift.selection.ranking import Ranking
from genesift.selection.summary import prepare

MAX_SAVING_SHARE = 0.015


@dataclass(frozen=True)
class Checkpoint:
    """Where and how often a search saves its progress.

    Attributes:
        path: The file.
        every: Seconds between saves. A very slow disk gets longer intervals.
        overwrite: Start afresh, instead of stopping, if the file is damaged or from another run.
    """

    path: Path
    every: float = CHECKPOINT_SECONDS
    overwrite: bool = False

    @classmethod
    def at(cls, place: Checkpoint | str | PathLike[str]) -> Checkpoint:
        """A bare path gets the defaults."""
        if not isinstance(place, Checkpoint):
            return cls(Path(place))
        return cls(
            Path(place.path), real_number("checkpoint_every", place.every, 0), place.overwrite
        )


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of a search. `design` has those of `prepare`, `options` those of `Study.of`."""

    X: Table
    y: Labels
    preprocessing: PreprocessOptions
    design: Mapping[str, Any]
    options: Mapping[str, Any]
    draws: int | None
    shard: tuple[int, int] = (1, 1)

    def begin(self, compute: Compute) -> tuple[Matrix, Saved]:
        """The prepared table, and its search with nothing counted."""
        matrix, design, summary = prepare(
            self.X, self.y, self.preprocessing, compute, **self.design
        )
        study = Study.of(matrix, design, compute, **self.options)
        return matrix, Saved(summary, Search.begin(study, self.draws, self.shard))

    def with_defaults_of(self, earlier: Saved) -> Request:
        """Defaults have changed since version 1, so what such a run chose stands in for them."""
        recorded = earlier.settings()
        preprocessing = {name: it for name, it in self.preprocessing.items() if it is not None}
        if preprocessing.get("transform", "auto") == "auto":
            preprocessing["transform"] = recorded.get("transform")
            preprocessing.setdefault("missing_code", recorded.get("missing_code"))
        options = {**self.options, "is_version_1": True}
        if options.get("states", "auto") == "auto":
            options["states"] = recorded["states"]
        return replace(
            self,
            preprocessing=cast(PreprocessOptions, preprocessing),
            design={**self.design, "no_group": self.design["group"] is None, "no_adjust": True},
            options=options,
            draws=earlier.search.draws if self.draws is None else self.draws,
        )


@dataclass(frozen=True, eq=False)
class SavedRun:
    """A search that has taken over the work in its checkpoint, and the table that it began with."""

    file: Checkpoint
    matrix: Matrix
    saved: Saved
    is_up_to_date: bool = False
    """Whether the file already holds all that `saved` does."""

    @classmethod
    def open(cls, file: Checkpoint, request: Request, compute: Compute) -> SavedRun:
        """Resume from the file, if there is one. That of another run is refused or overwritten."""
        check_writable(file.path)
        if not file.path.exists():
            return cls(file, *request.begin(compute))
        try:
            earlier = read_checkpoint(file.path)
        except DataError as error:
            _refuse_unless_overwritten(file, str(error))
            return cls(file, *request.begin(compute))
        is_version_1 = earlier.search.study.is_version_1
        matrix, now = (request.with_defaults_of(earlier) if is_version_1 else request).begin(
            compute
        )
        if changes := _obstacles(earlier, now):
            _refuse_unless_overwritten(
                file, f"{file.path} is from a different run ({'; '.join(changes)})."
            )
            return cls(file, *(request.begin(compute) if is_version_1 else (matrix, now)))
        now.search.carry_on(earlier.search)
        notes.note(
            f"Resuming from {file.path}, with {now.search.share_done:.0%} of the draws made."
        )
        if is_version_1:
            notes.note(
                "This run began in genesift 0.1.0, and keeps that version's defaults: its "
                "transform, states and draws, with no group and no adjustment. Save elsewhere for "
                "a run with today's."
            )
        return cls(file, matrix, now, earlier.search.draws == now.search.draws)

    def rank(self, compute: Compute) -> Ranking:
        """Complete the search, and rank the genes."""
        self.complete(compute, second_round=True)
        return ranking_of(self.saved.search, self.matrix.genes, compute)

    def complete(self, compute: Compute, *, second_round: bool) -> None:
        """Make the missing draws, saving on the way out for any reason."""
        file, search = self.file, self.saved.search
        saver = _Saver(file, self.saved, unsaved=not self.is_up_to_date)
        seconds = min(TASK_SECONDS, file.every)
        try:
            search.complete(
                compute, second_round=second_round, task_seconds=seconds, on_step=saver.step
            )
        except OutputError:
            raise
        except BaseException:
            saver.save()
            notes.note(f"Progress is saved in {file.path}. Run the same command again to resume.")
            raise
        saver.save()


class _Saver:
    def __init__(self, file: Checkpoint, saved: Saved, *, unsaved: bool) -> None:
        self._file, self._saved, self._unsaved = file, saved, unsaved
        self._due = time.monotonic() + file.every

    def step(self) -> None:
        self._unsaved = True
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            start = time.monotonic()
            write_checkpoint(self._file.path, self._saved)
            end = time.monotonic()
            self._unsaved = False
            self._due = end + max(self._file.every, (end - start) / MAX_SAVING_SHARE)


def _refuse_unless_overwritten(file: Checkpoint, problem: str) -> None:
    if not file.overwrite:
        remedy = f"Delete it or pass {option_name('overwrite')} to start again, or save elsewhere."
        raise DataError(f"{problem} {remedy}") from None


def _obstacles(earlier: Saved, now: Saved) -> list[str]:
    """Why a search cannot carry on from an earlier one."""
    changes = differences(earlier, now)
    if earlier.search.shard != now.search.shard:
        changes.append("{} was {}/{}".format(option_name("shard"), *earlier.search.shard))
    elif any(tally.draws > now.search.share for tally in earlier.search.tallies):
        changes.append(f"{option_name('draws')} was {earlier.search.draws:,}, and can only grow")
    return changes
