"""An output folder: claimed before the work starts, and never left with mixed or cut results."""

import filecmp
import hashlib
import itertools
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from genesift import notes
from genesift.errors import OutputError, listed, option_name
from genesift.io import CHECKPOINT, MODEL
from genesift.io.atomic import Content, stage, write_atomically, writing

RECORD = "run.json"
# The record waits under this name while results go in, so a killed run still owns its files.
PENDING = ".run.json"


class Folder:
    """The files of one run. `record` holds its `command`, `options` and `inputs`.

    A file is replaced or removed only if it was claimed, and has not changed since.
    """

    def __init__(self, path: Path, record: Mapping[str, Any]) -> None:
        self.path = path
        self.record = dict(record)
        self._earlier = _read_record(path / PENDING) or _read_record(path / RECORD)
        self._claimed: dict[str, tuple[int, int] | None] = {}
        self._stale: set[str] = set()
        self._written: list[str] = []
        self._hashes: dict[str, str] = {}

    def claim(
        self, names: Collection[str], *, overwrite: bool, may_differ: Collection[str] = ()
    ) -> None:
        """Take the files that this run may write, or refuse the folder before any work is done."""
        present = [name for name in (*names, RECORD) if (self.path / name).exists()]
        for name in filter(self._is_input, present):
            raise OutputError(
                f"{self.path / name} is an input of this run, and a result has the same name. "
                "Choose another folder."
            )
        earlier = [name for name in self._earlier.get("files", ()) if self._holds(name)]
        intact = [name for name in earlier if self._is_intact(name)]
        # Other commands take a model as their input, so only another model replaces it.
        self._stale = {name for name in intact if name != MODEL and not self._is_input(name)}
        if not overwrite and (obstacle := self._obstacle(present, earlier, intact, may_differ)):
            lost = sorted({*present, *self._stale})
            raise OutputError(
                f"{obstacle}. Choose another folder, or pass {option_name('overwrite')} to give up "
                f"{listed(lost, len(lost))}."
            )
        claimed = [*intact, *present] if overwrite else intact
        self._claimed = {name: _stamp(self.path / name) for name in claimed}

    def write(self, files: Mapping[str, Content], kept: Collection[str] = ()) -> None:
        """Put files in place once all are safely on disk. `kept` names others that the run made."""
        staged: dict[str, Path] = {}
        try:
            for name, content in files.items():
                staged[name] = stage(self.path / name, content)
                self._hashes[name] = sha256(staged[name])
            self._written += [*files, *kept]
            self._write_pending(files=sorted({*self._written, *self._stale}))
            with writing(self.path):
                (self.path / RECORD).unlink(missing_ok=True)
            for name, source in staged.items():
                with writing(self.path / name):
                    self._make_room(name, source)
                    source.replace(self.path / name)
        finally:
            for source in staged.values():
                source.unlink(missing_ok=True)

    def finish(self, details: Mapping[str, Any]) -> None:
        """Remove what is left of an earlier run, and mark this one complete."""
        removed = sorted(filter(self._is_claimed, self._stale - set(self._written)))
        with writing(self.path):
            for name in removed:
                (self.path / name).unlink(missing_ok=True)
        if removed:
            notes.note(f"Removed the earlier run's {listed(removed, len(removed))}.")
        self.record.update(details)
        self._write_pending(files=list(filter(self._holds, self._written)), sha256=self._hashes)
        with writing(self.path):
            (self.path / PENDING).replace(self.path / RECORD)

    def _obstacle(
        self, present: list[str], earlier: list[str], intact: list[str], may_differ: Collection[str]
    ) -> str | None:
        if self._earlier and (changes := _differences(self._earlier, self.record, may_differ)):
            return f"{self.path} holds a different run ({'; '.join(changes)})"
        ours = [*earlier, RECORD] if self._earlier else []
        if foreign := [name for name in present if name not in ours]:
            return f"{self.path} already holds {listed(foreign)}, from no finished run"
        hashed = self._earlier.get("sha256", {})
        if edited := [name for name in present if name in hashed and name not in intact]:
            return f"{self.path} holds {listed(edited)}, changed since the run that wrote it"
        return None

    def _holds(self, name: str) -> bool:
        return Path(name).name == name and (self.path / name).is_file()

    def _is_input(self, name: str) -> bool:
        inputs = (Path(entry["path"]) for entry in self.record["inputs"].values())
        return any(path.exists() and path.samefile(self.path / name) for path in inputs)

    def _is_intact(self, name: str) -> bool:
        """Whether a file is as the earlier run left it. Without its hash, its time must tell."""
        path = self.path / name
        if expected := self._earlier.get("sha256", {}).get(name):
            return bool(sha256(path) == expected)
        # An interrupted run moves its checkpoint on, and writes no record.
        return name == CHECKPOINT or path.stat().st_mtime_ns <= self._earlier["time"]

    def _is_claimed(self, name: str) -> bool:
        return _stamp(self.path / name) == self._claimed.get(name)

    def _make_room(self, name: str, new: Path) -> None:
        """Keep, under another name, a file that someone saved while the run was working."""
        path = self.path / name
        if path.exists() and not self._is_claimed(name) and not filecmp.cmp(path, new, False):
            names = (path.with_stem(f"{path.stem}.kept{number}") for number in itertools.count(1))
            aside = path.rename(next(name for name in names if not name.exists()))
            notes.warn(f"{path} had been changed, so that version is now {aside}.")

    def _write_pending(self, **entries: object) -> None:
        text = json.dumps({**self.record, **entries}, indent=2, default=str)
        write_atomically(self.path / PENDING, text + "\n")


def sha256(path: Path) -> str:
    """A file's hash, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _read_record(path: Path) -> dict[str, Any]:
    """The record of an earlier run and its `time`; empty if the file is absent or not ours."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    match record:
        case {"command": str(), "options": dict(), "inputs": dict(inputs), "files": list(files)}:
            mappings = [*inputs.values(), record.get("sha256", {})]
            if all(isinstance(name, str) for name in files) and all(
                isinstance(entry, dict) for entry in mappings
            ):
                return {**record, "time": path.stat().st_mtime_ns}
    return {}


def _differences(
    earlier: Mapping[str, Any], now: Mapping[str, Any], may_differ: Collection[str]
) -> list[str]:
    if earlier["command"] != now["command"]:
        return [f"the command was {earlier['command']}"]
    changes = [
        f"the {name.replace('_', ' ')} file differs"
        for name in sorted({*earlier["inputs"], *now["inputs"]})
        if earlier["inputs"].get(name, {}).get("sha256")
        != now["inputs"].get(name, {}).get("sha256")
    ]
    for name, value in now["options"].items():
        before = earlier["options"].get(name, value)
        if before != value and name not in may_differ:
            changes.append(f"{option_name(name)} was {'not given' if before is None else before}")
    return changes
