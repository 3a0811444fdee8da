"""Stretches of a genome in FASTA format, which is never held in memory."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from genesift.errors import DataError, listed
from genesift.io.text import FilePath, open_bytes, open_raw

Span: TypeAlias = tuple[int, int]
"""A start, from 0, and an exclusive end."""

_BLOCK_BYTES = 1 << 20
_SPACES = b" \t\r\n"
_HEADER = re.compile(rb">(?<![^\r\n]>)")
_LINE_END = re.compile(rb"[\r\n]")


@dataclass
class Chromosome:
    """A record of the genome, with the letters of each span, cut at the record's end."""

    name: str
    length: int = 0
    letters: dict[Span, bytes] = field(default_factory=dict)


def read_spans(path: FilePath, wanted: Mapping[str, Collection[Span]]) -> dict[str, Chromosome]:
    """The chromosome that each name in `wanted` means, if the genome has it."""
    spans: dict[str, set[Span]] = {}
    for name, each in wanted.items():
        spans.setdefault(_plain(name), set()).update(each)
    read = _indexed if _has_index(path) else _streamed
    chromosomes = read(path, {name: sorted(each) for name, each in spans.items()})
    exact = {chromosome.name: chromosome for chromosome in chromosomes}
    if len(exact) < len(chromosomes):
        repeated = (each.name for each in chromosomes if exact[each.name] is not each)
        raise DataError(f"{path} has several records named {listed(repeated, 1)}. Keep one.")
    loose = {_plain(name): chromosome for name, chromosome in exact.items()}
    found = {name: exact.get(name) or loose.get(_plain(name)) for name in wanted}
    absent = [name for name in wanted if not found[name]]
    if sum(len(wanted[name]) for name in absent) > sum(map(len, wanted.values())) / 2:
        raise DataError(
            f"Most regions are on chromosomes ({listed(absent, 3)}) that are not in {path} "
            f"({listed(exact, 3)}). Use the genome that the regions were made with."
        )
    return {name: chromosome for name, chromosome in found.items() if chromosome}


def _plain(name: str) -> str:
    """One spelling for UCSC's `chr1` and `chrM`, Ensembl's `1` and `MT`, and `Chr01`."""
    name = re.sub(r"^(chr(omosome)?_?)?0*", "", name.casefold())
    return "m" if name in ("mt", "mito") else name


def _has_index(path: FilePath) -> bool:
    """Whether the genome is uncompressed, and has a samtools index that is no older than it."""
    with open_raw(path) as file:
        index = Path(f"{file.name}.fai")
        changed = os.fstat(file.fileno()).st_mtime
        return file.read(1) == b">" and index.is_file() and index.stat().st_mtime >= changed


def _indexed(path: FilePath, spans: Mapping[str, list[Span]]) -> list[Chromosome]:
    import pyfaidx

    chromosomes = []
    try:
        location = Path(os.fspath(path)).expanduser()
        with pyfaidx.Fasta(location, build_index=False, rebuild=False, as_raw=True) as genome:
            for name, record in genome.records.items():
                length = len(record)
                letters = {
                    (start, end): record[start : min(end, length)].encode()
                    if start < length
                    else b""
                    for start, end in spans.get(_plain(name), [])
                    if start < end
                }
                chromosomes.append(Chromosome(name, length, letters))
    except (pyfaidx.FastaIndexingError, pyfaidx.FetchError, ValueError) as error:
        raise DataError(f"{path}.fai does not fit its genome ({error}). Delete it.") from None
    return chromosomes


def _streamed(path: FilePath, spans: Mapping[str, list[Span]]) -> list[Chromosome]:
    chromosomes: list[Chromosome] = []
    for name, letters in _pieces(path):
        if name is not None:
            chromosomes.append(chromosome := Chromosome(name))
            ahead = spans.get(_plain(name), [])[::-1]
            current: list[Span] = []
        elif not chromosomes:
            break
        first = chromosome.length
        chromosome.length += len(letters)
        while ahead and ahead[-1][0] < chromosome.length:
            current.append(ahead.pop())
        for start, end in current:
            more = letters[max(start - first, 0) : end - first]
            chromosome.letters[start, end] = chromosome.letters.get((start, end), b"") + more
        current = [span for span in current if span[1] > chromosome.length]
    if not chromosomes:
        raise DataError(f'{path} is not FASTA: it does not start with a line ">name".')
    return chromosomes


def _pieces(path: FilePath) -> Iterator[tuple[str | None, bytes]]:
    """The letters a block at a time, with the record's name where one begins."""
    with open_bytes(path) as file:
        while block := file.read(_BLOCK_BYTES).removeprefix(b"\xef\xbb\xbf"):
            if b">" in block:
                block += file.readline(_BLOCK_BYTES)
            rest, *records = _HEADER.split(block) if b">" in block else [block]
            if letters := rest.translate(None, _SPACES):
                yield None, letters
            for record in records:
                header, *lines = _LINE_END.split(record, maxsplit=1)
                name = b"".join(header.split()[:1]).decode()
                yield name, b"".join(lines).translate(None, _SPACES)
