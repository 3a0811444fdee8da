"""Collections of known motifs, in MEME, JASPAR or TRANSFAC format."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from genesift.errors import DataError
from genesift.io.lines import Line, held, raw_lines
from genesift.io.text import FilePath, open_text
from genesift.matrix import Floats

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LETTERS = {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3}


class KnownMotif(NamedTuple):
    """A matrix of counts or shares, width × 4, with its accession and its factor's name."""

    id: str
    name: str
    counts: Floats


@dataclass
class _Record:
    line: int
    names: list[str]
    rows: list[list[float]] = field(default_factory=list)
    letters: list[int] = field(default_factory=list)
    """The letter of each row, or of each column if `by_position`, where the file gives them."""
    by_position: bool = False


def read_known(path: FilePath) -> list[KnownMotif]:
    """Every motif of a file, whose content tells its format."""
    with open_text(path) as file:
        lines = held(raw_lines(file, path), path)
    lines = [line for line in lines if line.text.strip() and not line.is_comment()]
    keys = {line.text.split()[0].upper() for line in lines}
    read = _meme if "MOTIF" in keys else _transfac if keys & {"P0", "PO"} else _jaspar
    records = read(lines)
    if not any(record.rows for record in records):
        raise DataError(f"{path} holds no motif. Give a file in MEME, JASPAR or TRANSFAC format.")
    return [_motif(record, path) for record in records]


def _numbers(words: list[str]) -> list[float]:
    """These words as numbers, if all are."""
    return list(map(float, words)) if all(map(_NUMBER.fullmatch, words)) else []


def _meme(lines: list[Line]) -> list[_Record]:
    records: list[_Record] = []
    in_matrix = False
    for line in lines:
        key, *rest = words = line.text.split()
        if key.upper() == "MOTIF" and key.isupper():
            # MEME's full output goes on with "width = 8 sites = 20".
            names = [word for word in rest[:2] if word != "width"]
            records.append(_Record(line.number, names, by_position=True))
        if in_matrix and (row := _numbers(words)):
            records[-1].rows.append(row)
        else:
            in_matrix = bool(records) and key.lower() == "letter-probability"
    return records


def _transfac(lines: list[Line]) -> list[_Record]:
    records: list[_Record] = []
    names: dict[str, str] = {}
    for line in lines:
        key, *rest = line.text.split()
        if key.upper() in ("P0", "PO"):
            letters = [_LETTERS.get(letter.upper(), 4) for letter in rest] or [0, 1, 2, 3]
            given = [names.pop(each) for each in ("AC", "ID", "NA") if each in names]
            records.append(_Record(line.number, given, letters=letters, by_position=True))
        elif key.isdecimal() and records:
            records[-1].rows.append(_numbers(rest[:4]))
        elif key == "//":
            names.clear()
        elif rest:
            names[key.upper()] = rest[0]
    return records


def _jaspar(lines: list[Line]) -> list[_Record]:
    records: list[_Record] = []
    for line in lines:
        words = re.sub(r"[][|:]", " ", line.text).split()
        if line.text.lstrip().startswith(">"):
            records.append(_Record(line.number, line.text.lstrip()[1:].split()[:2]))
        elif words:
            letter = _LETTERS.get(words[0].upper())
            row = _numbers(words[letter is not None :])
            if row and not records:
                records.append(_Record(line.number, []))
            if records:
                records[-1].rows.append(row)
                records[-1].letters += [] if letter is None else [letter]
    return records


def _motif(record: _Record, path: FilePath) -> KnownMotif:
    names = record.names or [f"line_{record.line}"]
    lengths = {len(row) for row in record.rows}
    counts = np.array(record.rows if len(lengths) == 1 else [[]])
    # Without letters, as in HOMER's and HOCOMOCO's files, the shape tells which way a matrix lies.
    if not record.by_position and len(counts) == 4:
        counts = counts.T
    letters = record.letters or [0, 1, 2, 3]
    is_whole = counts.shape[1] == 4 and sorted(letters) == [0, 1, 2, 3]
    if not (is_whole and np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
        raise DataError(
            f'{path} line {record.line}: the motif "{names[-1]}" must have a count or share, of 0 '
            "or more, for each of A, C, G and T in every column."
        )
    return KnownMotif(names[0], names[-1], counts[:, np.argsort(letters)])
