"""A GPAS search that saves its work as it goes, and takes it up again."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from genesift import notes
from genesift._options import CHECKPOINT_SECONDS
from genesift._runtime.checks import real_number
from genesift._runtime.compute import Compute
from genesift.errors import DataError, OutputError, option_name
from genesift.io.atomic import check_writable
from genesift.selection.gpas.checkpoint import Saved, read_checkpoint, write_checkpoint
from genesift.selection.gpas.search import TASK_SECONDS, Search
from genesift.selection.summary import TableSummary

MAX_SAVING_SHARE = 0.015
_FOUND_IN_THE_TABLE = {"scale", "log_floor", "genes_dropped"}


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


@dataclass(frozen=True)
class SavedRun:
    """A checkpoint, and the description of the table that it stores beside the counts."""

    file: Checkpoint
    summary: TableSummary

    def complete(self, search: Search, compute: Compute, *, second_round: bool) -> None:
        """Resume the search from the file and complete it, saving on the way out for any reason."""
        file, saved = self.file, Saved(self.summary, search)
        check_writable(file.path)
        saver = _Saver(file, saved, unsaved=not _resume(file, saved))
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


def _resume(file: Checkpoint, now: Saved) -> bool:
    """Take over the file's work, and tell whether the file is already up to date."""
    if not file.path.exists():
        return False
    try:
        earlier = read_checkpoint(file.path)
        changes = differences(earlier, now)
        if earlier.search.shard != now.search.shard:
            changes.append("{} was {}/{}".format(option_name("shard"), *earlier.search.shard))
        elif any(tally.draws > now.search.share for tally in earlier.search.tallies):
            changes.append(
                f"{option_name('draws')} was {earlier.search.draws:,}, and can only grow"
            )
        if changes:
            raise DataError(f"{file.path} is from a different run ({'; '.join(changes)}).")
    except DataError as error:
        if file.overwrite:
            return False
        remedy = f"Delete it or pass {option_name('overwrite')} to start again, or save elsewhere."
        raise DataError(f"{error} {remedy}") from None
    now.search.carry_on(earlier.search)
    notes.note(f"Resuming from {file.path}, with {now.search.share_done:.0%} of the draws made.")
    return earlier.search.draws == now.search.draws


def differences(earlier: Saved, now: Saved) -> list[str]:
    """How two searches differ, but for their draws and shards; empty if their counts add up."""
    before, after = earlier.settings(), now.settings()
    changes = [
        f"{option_name(name)} was {before.get(name, 'not given')}"
        for name in {**before, **after}
        if before.get(name) != after.get(name) and name not in _FOUND_IN_THE_TABLE
    ]
    (a, first), (b, second) = earlier, now
    if changes:
        return changes
    if _texts(a.design.samples) != _texts(b.design.samples):
        return ["the table or the labels have other samples"]
    if _texts(a.design.classes.names) != _texts(b.design.classes.names) or any(
        first.study.codes != second.study.codes
    ):
        return ["the labels differ"]
    same_table = (
        _texts(a.genes) == _texts(b.genes)
        and np.array_equal(first.study.varying, second.study.varying)
        and np.array_equal(first.study.states, second.study.states)
        # Another machine's logarithms may differ in the last bit. A file without the linear
        # model's columns holds Welch's t, so its states alone decide.
        and (not a.effects or np.allclose(a.t_scores, b.t_scores, 1e-9, 1e-9, equal_nan=True))
    )
    return [] if same_table else ["the table differs"]


def _texts(names: Iterable[object]) -> list[str]:
    return [str(name) for name in names]
