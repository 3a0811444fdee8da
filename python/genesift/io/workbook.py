"""A sheet of an Excel or OpenDocument workbook, as lines of text."""

import io
import os
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from genesift import notes
from genesift._runtime.memory import memory_limit, require_memory
from genesift.errors import DataError, LimitError, OptionError, listed, option_name
from genesift.io.text import FilePath, open_bytes

_REMEDY = "Save the sheet as tab-separated text, which needs far less."
_MEMORY_PER_BYTE = 4
"""What the parsed cells take, for each byte of a sheet's XML."""
_MAX_MEMORY_PER_BYTE, _SPARE_MEMORY = 50, 10**9
"""No format needs more than this for the cells that it really holds."""


@contextmanager
def sheet_rows(
    path: FilePath, sheet: str | int | None, option: str
) -> Iterator[Iterator[tuple[int, str]]]:
    """Each filled row's number and tab-separated text. `sheet` is a name, or a number from 1."""
    content = _content(path)
    unpacked = _unpacked_size(content, path)
    require_memory(_MEMORY_PER_BYTE * unpacked, f"Reading {path}", _REMEDY)
    memory = min(memory_limit(), _MAX_MEMORY_PER_BYTE * unpacked + _SPARE_MEMORY)
    with _calamine(path) as (send, receive):
        send((content, memory))
        send(_sheet_name(receive(), path, sheet, option))
        yield iter(receive, None)


@contextmanager
def _calamine(path: FilePath) -> Iterator[tuple[Callable[[object], None], Callable[[], Any]]]:
    """Functions that send to and receive from a new `workbook_process`."""
    command = [sys.executable, "-P", "-W", "ignore", "-m", "genesift.io.workbook_process"]
    settings = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"}
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=settings)

    def send(message: object) -> None:
        assert process.stdin
        with suppress(OSError):  # the next `receive` says why it has ended
            pickle.dump(message, process.stdin)
            process.stdin.flush()

    def receive() -> Any:
        assert process.stdout
        try:
            message = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise _failure(path, process.communicate()[1].decode(errors="replace")) from None
        if isinstance(message, str):
            raise _failure(path, message)
        return message

    try:
        yield send, receive
    finally:
        if process.returncode is None:
            process.kill()
            process.communicate()


def _failure(path: FilePath, complaint: str) -> DataError:
    if any(sign in complaint for sign in ("memory allocation", "MemoryError", "limit exceeded")):
        return LimitError(
            f"The sheet in {path} spans more cells than fit in memory. Delete any stray cell far "
            "from the table (Ctrl+End finds it), or save the sheet as tab-separated text."
        )
    return _unreadable(path, complaint.strip().rpartition("\n")[2] or "its reader was stopped")


def _unreadable(path: FilePath, cause: object) -> DataError:
    return DataError(
        f"{path} is not a workbook that can be read ({cause}). If it is a zip archive, "
        "unpack it; otherwise save it again without a password, or as CSV."
    )


def _content(path: FilePath) -> bytes:
    content = io.BytesIO()
    with open_bytes(path) as file:
        while part := file.read(1 << 24):
            content.write(part)
            require_memory(_MEMORY_PER_BYTE * content.tell(), f"Reading {path}", _REMEDY)
    return content.getvalue()


def _unpacked_size(content: bytes, path: FilePath) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise _unreadable(path, error) from None


def _sheet_name(
    visible: dict[str, bool], path: FilePath, sheet: str | int | None, option: str
) -> str:
    names = [name for name in visible if visible[name]]
    if not names:
        raise DataError(f"{path} has no visible sheet. Unhide the one with the data.")
    if sheet is None:
        if len(names) > 1:
            notes.note(
                f'Read the first sheet of {path}, "{names[0]}". '
                f"Use {option_name(option)} for another: {listed(names[1:])}."
            )
        return names[0]
    choices = {str(number): name for number, name in enumerate(names, 1)}
    if isinstance(sheet, str):
        choices |= {name.strip().casefold(): name for name in visible}
    if (name := choices.get(str(sheet).strip().casefold())) is None:
        raise OptionError(
            f"{path} has no sheet {sheet!r}. Give {option_name(option)} a number from 1, "
            f"or one of {listed(names, 12)}."
        )
    return name
