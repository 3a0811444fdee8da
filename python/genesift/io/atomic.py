"""Files that appear whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, TypeAlias

from genesift.errors import OutputError

Content: TypeAlias = str | bytes | Callable[[TextIO], object]
"""A file's text, its bytes, or a function that writes its text."""

STAGED_SUFFIX = ".genesift-tmp"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into an error that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check the path, its permissions and the free space."
        ) from error


def stage(path: Path, content: Content) -> Path:
    """Write `content` to disk under a fresh name beside `path`, and return that name."""
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}{STAGED_SUFFIX}")
    try:
        # Mode "x" honours the umask; `mkstemp` would hide the file from colleagues.
        with writing(path), staged.open("x", encoding="utf-8", newline="") as file:
            if isinstance(content, bytes):
                file.buffer.write(content)
            elif isinstance(content, str):
                file.write(content)
            else:
                content(file)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        with suppress(OSError):
            staged.unlink()
        raise
    return staged


def check_writable(path: Path) -> None:
    """Fail now, and not after the work, if no file can be written beside `path`."""
    stage(path, "\n").unlink()


def write_atomically(path: str | os.PathLike[str], content: Content) -> None:
    """Replace the file at `path`, or leave it as it was."""
    path = Path(path)
    staged = stage(path, content)
    try:
        with writing(path):
            staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
