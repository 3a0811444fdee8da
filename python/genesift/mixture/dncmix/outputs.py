"""Writing the results of the DNC-MIX programs: all of them, or none."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from genesift.errors import OutputError
from genesift.io.atomic import stage, writing
from genesift.io.text import FilePath
from genesift.matrix import Floats


def format_start(weights: Floats, means: Floats, sds: Floats) -> str:
    """A `start` file that reads back exactly."""
    table = np.hstack([np.tile(weights, (means.shape[1], 1)), means.T, sds.T])
    return "".join(" ".join(map(repr, row)) + "\n" for row in table.tolist())


def write_results(
    appended: Sequence[tuple[Path, str]], replaced: Sequence[tuple[Path, str]]
) -> None:
    """Add a line to some files and replace others. On failure the added lines are taken back."""
    with ExitStack() as stack:
        for path, line in appended:
            stack.enter_context(_appending(path, line))
        staged = []
        for path, text in replaced:
            if path.exists() and not path.is_file():  # such as /dev/null
                stack.enter_context(_appending(path, text))
            else:
                staged.append((stage(path.resolve(), text), path))
                stack.callback(staged[-1][0].unlink, missing_ok=True)
        for ready, path in staged:
            with writing(path):
                ready.replace(path.resolve())


@contextmanager
def _appending(path: Path, line: str) -> Iterator[None]:
    with writing(path):
        existed, size = path.exists(), path.stat().st_size if path.is_file() else 0
        file = path.open("ab", buffering=0)
    with file:
        try:
            with writing(path):
                # One write in append mode, so that jobs which share the file do not mix lines.
                data = (("\n" if size and not _ends_line(path) else "") + line).encode()
                while data:
                    data = data[file.write(data) :]
            yield
        except BaseException:
            with suppress(OSError):
                file.truncate(size)
                if not existed:
                    path.unlink()
            raise


def _ends_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def require_apart(outputs: dict[str, Path], inputs: dict[str, FilePath]) -> None:
    """Refuse to write into an input, or two results into one file, as a slip in the order does."""
    seen = {Path(path).resolve(): name for name, path in inputs.items()}
    for name, path in outputs.items():
        if path.exists() and not path.is_file():
            continue
        other = seen.setdefault(path.resolve(), name)
        if other != name and (name, other) != ("seed_out", "seed_in"):
            raise OutputError(f"{path} is both {other} and {name}. Check the arguments' order.")
