"""Keeping two runs out of one folder, with a lock that ends when its process does."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from genesift import notes
from genesift.errors import OutputError
from genesift.io.atomic import STAGED_SUFFIX, check_writable, writing

LOCK = ".genesift-lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and keep other runs out. A new folder left empty is removed."""
    if folder.is_file():
        raise OutputError(f"{folder} is a file, but results need a folder. Choose another name.")
    with ExitStack() as undo:
        with writing(folder):
            if not folder.exists():
                undo.callback(_remove, folder)
            folder.mkdir(parents=True, exist_ok=True)
            check_writable(folder / "run.json")
            file = undo.enter_context((folder / LOCK).open("ab"))
            if not _acquire(file.fileno(), folder / LOCK):
                raise OutputError(
                    f"Another genesift run is using {folder}. Wait for it, or choose another "
                    "folder."
                )
            undo.callback(_remove, folder / LOCK)
            for leftover in folder.glob(f".*{STAGED_SUFFIX}"):
                leftover.unlink()
        yield


def _acquire(descriptor: int, path: Path) -> bool:
    """False if another run holds the lock.

    Where there are no locks the run goes on: a marker file in their place would outlive a killed
    job, and no other node could tell that it had died.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            return False
        notes.note(f"{path.parent} cannot be locked, so start no other run in it.")
    # The last holder may have removed this file between our opening and locking it.
    return path.exists() and os.path.samestat(os.fstat(descriptor), path.stat())


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
