"""An output folder: claimed before the work starts, and never left with mixed or cut results."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from genesift.errors import OutputError, listed, option_name
from genesift.io.atomic import (
    STAGED_SUFFIX,
    Content,
    check_writable,
    stage,
    write_atomically,
    writing,
)

RECORD = "run.json"
# The record waits under this name while results go in, so a killed run still owns its files.
PENDING = ".run.json"
LOCK = ".genesift-lock"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Create the folder if need be and keep other runs out. A killed run leaves no stale lock."""
    if path.is_file():
        raise OutputError(f"{path} is a file, but results need a folder. Choose another name.")
    created = not path.exists()
    lock = FileLock(path / LOCK)
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
        check_writable(path / RECORD)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise OutputError(
                f"Another genesift run is using {path}. Wait for it, or choose another folder."
            ) from None
    try:
        for leftover in path.glob(f".*{STAGED_SUFFIX}"):
            leftover.unlink()
        yield
    finally:
        with suppress(OSError):
            (path / LOCK).unlink()
        lock.release()
        if created:
            with suppress(OSError):
                path.rmdir()


class Folder:
    """The files of one run. `record` holds its `command`, `options` and `inputs`."""

    def __init__(self, path: Path, record: Mapping[str, Any]) -> None:
        self.path = path
        self.record = dict(record)
        self.earlier = _read_record(path / PENDING) or _read_record(path / RECORD)
        self._written: list[str] = []
        self._inputs = {Path(entry["path"]).resolve() for entry in record["inputs"].values()}

    def check_free(self, names: Collection[str], may_differ: Collection[str] = ()) -> None:
        """Refuse a folder with a different run, or with other files under our names."""
        remedy = f"Choose another folder, or pass {option_name('overwrite')}."
        if self.earlier and (changes := _differences(self.earlier, self.record, may_differ)):
            raise OutputError(f"{self.path} holds a different run ({'; '.join(changes)}). {remedy}")
        ours = [*self.earlier["files"], RECORD] if self.earlier else []
        foreign = [n for n in (*names, RECORD) if n not in ours and (self.path / n).exists()]
        if foreign:
            raise OutputError(
                f"{self.path} already holds {listed(foreign)}, from no finished run. {remedy}"
            )

    def check_inputs_are_safe(self, names: Collection[str]) -> None:
        """Refuse to write over an input, unless it is itself a result of the earlier run."""
        for name in sorted(set(names) - set(self._earlier_files())):
            if (self.path / name).resolve() in self._inputs:
                raise OutputError(
                    f"{self.path / name} is an input of this run, and a result has the same name. "
                    "Choose another folder."
                )

    def write(self, files: Mapping[str, Content], kept: Collection[str] = ()) -> None:
        """Put files in place once all are safely on disk. `kept` names others that the run made.

        What is left of an earlier run goes, so that no old figure stands beside new tables.
        """
        staged: dict[Path, Path] = {}
        try:
            for name, content in files.items():
                staged[self.path / name] = stage(self.path / name, content)
            self._written += [*files, *kept]
            self._write_pending(sorted({*self._written, *self._earlier_files()}))
            with writing(self.path):
                (self.path / RECORD).unlink(missing_ok=True)
            for target, source in staged.items():
                with writing(target):
                    source.replace(target)
            self._remove_earlier()
        finally:
            for source in staged.values():
                source.unlink(missing_ok=True)

    def finish(self, details: Mapping[str, Any]) -> None:
        """Mark the run complete."""
        self.record.update(details)
        self._write_pending([name for name in self._written if (self.path / name).exists()])
        with writing(self.path):
            (self.path / PENDING).replace(self.path / RECORD)

    def _remove_earlier(self) -> None:
        with writing(self.path):
            for name in set(self._earlier_files()) - set(self._written):
                if (self.path / name).resolve() not in self._inputs:
                    (self.path / name).unlink(missing_ok=True)

    def _earlier_files(self) -> list[str]:
        names = self.earlier["files"] if self.earlier else []
        return [name for name in names if Path(name).name == name]

    def _write_pending(self, files: list[str]) -> None:
        text = json.dumps({**self.record, "files": files}, indent=2, default=str)
        write_atomically(self.path / PENDING, text + "\n")


def _read_record(path: Path) -> dict[str, Any] | None:
    """The record of an earlier run, or None if the file is absent or not one of ours."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    match record:
        case {"command": str(), "options": dict(), "inputs": dict(inputs), "files": list(files)}:
            whole = all(isinstance(name, str) for name in files) and all(
                isinstance(entry, dict) for entry in inputs.values()
            )
            return dict(record) if whole else None
    return None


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
