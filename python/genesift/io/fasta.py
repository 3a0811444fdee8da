"""Nucleotide sequences in FASTA format."""

import codecs
import io
import re
from itertools import islice
from typing import cast

import dnaio
import pandas as pd

from genesift._runtime.memory import require_memory
from genesift.errors import DataError, option_name
from genesift.io.letters import InvalidSequence, cleaned
from genesift.io.text import FilePath, open_bytes, open_text

_NO_SEQUENCE = "Sequence unavailable"
"""What Ensembl's BioMart writes for a gene that lacks the region asked for."""


def read_fasta(path: FilePath) -> "pd.Series[str]":
    """Read DNA or RNA sequences.

    Args:
        path: A FASTA file, plain or compressed.

    Returns:
        The sequences in file order and letter case, by name: the first word of the header. Names
        may repeat. A record with none is called `sequence_N`, by its position.

    Examples:
        >>> import pathlib, tempfile
        >>> import genesift as gs
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "peaks.fa")
        ...     _ = path.write_text(">peak1 on chr2\\nTGACG\\nTCA\\n")
        ...     gs.read_fasta(path).to_dict()
        {'peak1': 'TGACGTCA'}
    """
    names, sequences = [], []
    for number, (header, text) in enumerate(_records(path), 1):
        names.append((header.split(maxsplit=1) or [f"sequence_{number}"])[0])
        try:
            sequences.append("" if text == _NO_SEQUENCE else cleaned(text))
        except InvalidSequence as reason:
            where = f"{path} line {_header_line(path, number)}"
            raise DataError(f'{where}: "{names[-1]}" {reason}') from None
    if not any(sequences):
        raise DataError(
            f'{path} is empty: it holds no sequence. A FASTA record is a line ">name", '
            "then the letters on the lines below."
        )
    series = pd.Series(sequences, index=pd.Index(names, name="name"), dtype=object, name="sequence")
    series.attrs["source"] = str(path)
    return series


def is_fasta(path: FilePath) -> bool:
    """Whether the first line that is no comment starts a record."""
    with open_bytes(path) as file:
        head = file.read(1 << 16).removeprefix(codecs.BOM_UTF8)
    return re.sub(rb"(?m)^[#;].*", b"", head).lstrip().startswith(b">")


def _records(path: FilePath) -> list[tuple[str, str]]:
    content = _content(path).removeprefix(codecs.BOM_UTF8)
    if b";" in content:  # Pearson's comment lines
        content = re.sub(rb"(?m)^;[^\r\n]*", b"", content)
    # dnaio's own record type refuses a header that is not ASCII.
    reader = dnaio.FastaReader(io.BytesIO(content), sequence_class=lambda *fields: fields[:2])
    try:
        return cast("list[tuple[str, str]]", list(reader))
    except UnicodeDecodeError:
        raise DataError(
            f"{path} is not UTF-8 text. Save it again as plain FASTA in UTF-8."
        ) from None
    except dnaio.FastaFormatError as error:
        raise DataError(
            f"{path} line {(error.line or 0) + 1}: this is not FASTA. {error.message} "
            'Start each sequence with a line ">name", and put nothing before the first. '
            f"Regions (BED, narrowPeak, GTF or GFF3) need {option_name('genome')}."
        ) from None


def _content(path: FilePath) -> bytes:
    """The whole file, unless it unpacks to more than memory can hold."""
    blocks, needed = [], 0
    with open_bytes(path) as file:
        while block := file.read(1 << 24):
            blocks.append(block)
            needed += 6 * len(block) + 400 * block.count(b">") + 100 * block.count(b"\n")
            require_memory(needed, f"reading {path}", "Give only the regions of interest.")
    return b"".join(blocks)


def _header_line(path: FilePath, record: int) -> int:
    with open_text(path) as file:
        headers = (number for number, line in enumerate(file, 1) if line.lstrip().startswith(">"))
        return next(islice(headers, record - 1, None))
