"""The one way to open a text file, plain or compressed."""

import codecs
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from xopen import xopen

from genesift.errors import DataError, OptionError

FilePath: TypeAlias = str | os.PathLike[str]
"""A file: opened through `os.fspath`, and named in messages by `str`."""

_DECOMPRESSORS = ("zlib", "igzip", "lzma", "zstd")


def located(path: FilePath) -> Path:
    """Where a file or folder is."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(os.fspath(path)).expanduser()


def open_raw(path: FilePath) -> BinaryIO:
    """Open a file as it is on disk."""
    try:
        return located(path).open("rb")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextmanager
def open_bytes(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file, undoing gzip, bzip2, xz or zstd whatever its name.

    A failure to decompress or decode it inside the block becomes a `DataError`.
    """
    with open_measured(path) as (file, _):
        yield file


@contextmanager
def open_measured(path: FilePath) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
    """As `open_bytes`, with a function that gives the share of the file read so far."""
    raw = open_raw(path)
    try:
        # Opened by number, the file has no name, so xopen goes by its content.
        with (
            raw,
            open(raw.fileno(), "rb", closefd=False) as unnamed,
            xopen(unnamed, "rb", threads=0) as file,
        ):
            size = os.fstat(raw.fileno()).st_size
            yield file, lambda: unnamed.tell() / size if size else 1.0
    except UnicodeError:
        raise not_text(path) from None
    except Exception as error:
        if not _is_damage(error):
            raise
        raise DataError(
            f"{path} is cut short or damaged ({error}). Download or copy it again."
        ) from None


@contextmanager
def open_text(path: FilePath) -> Iterator[TextIO]:
    """Open UTF-8 text as `open_bytes` does. A byte-order mark is dropped; lines end in `\\n`."""
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig")


def first_bytes(path: FilePath, count: int) -> bytes:
    """The start of a file, after any compression is undone."""
    with open_bytes(path) as file:
        return file.read(count)


def require_library(module: str, path: FilePath) -> None:
    """Raise `DataError` unless the library that reads this file is installed."""
    if not find_spec(module):
        raise DataError(f"Reading {path} needs {module}. Install it with: pip install {module}")


def not_text(path: FilePath) -> DataError:
    """The error for a file that does not decode."""
    if str(path).lower().endswith((".rds", ".rda", ".rdata")):
        return DataError(f"{path} is in R's own format. Export the table from R with write.csv.")
    start = first_bytes(path, 4096)
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not any(start[1::2])
    if min(start, default=9) < 9 and not is_utf16:  # control characters, which text does not have
        return DataError(
            f"{path} is a binary file of a kind that genesift does not read. Export it as text."
        )
    return DataError(
        f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding "
        '(in Excel, as "CSV UTF-8" or as a workbook).'
    )


def _is_damage(error: Exception) -> bool:
    """Whether a decompressor raised this. xopen picks among several, each with its own errors."""
    if isinstance(error, OSError):
        return error.errno is None
    library = type(error).__module__.lower()
    return isinstance(error, EOFError) or any(name in library for name in _DECOMPRESSORS)
