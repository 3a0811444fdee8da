"""The one way to open a text file, plain or compressed."""

import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from xopen import xopen

from genesift.errors import DataError

FilePath: TypeAlias = str | os.PathLike[str]
"""A file: opened through `os.fspath`, and named in messages by `str`."""


@contextmanager
def open_bytes(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file, undoing gzip, bzip2 or xz whatever its name.

    A failure to read, decompress or decode it inside the block becomes a `DataError`.
    """
    try:
        raw = Path(os.fspath(path)).expanduser().open("rb")  # noqa: SIM115
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    try:
        # Opened by number, the file has no name, so xopen goes by its content.
        with (
            raw,
            open(raw.fileno(), "rb", closefd=False) as unnamed,
            xopen(unnamed, "rb", threads=0) as file,
        ):
            yield file
    except UnicodeDecodeError:
        raise DataError(
            f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding "
            '(in Excel, as "CSV UTF-8" or as a workbook).'
        ) from None
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(
            f"{path} is cut short or damaged ({error}). Download or copy it again."
        ) from None


@contextmanager
def open_text(path: FilePath) -> Iterator[TextIO]:
    """Open UTF-8 text as `open_bytes` does. A byte-order mark is dropped; lines end in `\\n`."""
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig")
