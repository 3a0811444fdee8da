"""Input validation for the motif finders."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, SupportsBytes, TypeAlias

import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, option_name
from genesift.io import letters
from genesift.io.fasta import is_fasta, read_fasta
from genesift.io.regions import read_regions
from genesift.io.text import FilePath


class Record(Protocol):
    """A named sequence, such as Biopython's `SeqRecord`."""

    @property
    def id(self) -> str | None: ...
    @property
    def seq(self) -> SupportsBytes | None: ...


SequenceLike: TypeAlias = str | SupportsBytes | Record
SequencesLike: TypeAlias = (
    Mapping[str, SequenceLike] | Iterable[SequenceLike | tuple[str, SequenceLike]]
)
"""What `read_fasta` returns, a dict by name, strings, (name, string) pairs or Biopython records."""


@dataclass(frozen=True)
class Sequences:
    """Checked sequences.

    Attributes:
        given_names: The names as they came; they may repeat.
        names: The same made distinct: a repeat of `x` is `x.2`.
        codes: See `letters.encoded`.
        alphabet: "ACGT", or "ACGU" for RNA.
        source: What to call them in a message.
    """

    given_names: list[str]
    names: list[str]
    codes: list[bytes]
    alphabet: str
    source: str

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def lengths(self) -> "pd.Series[int]":
        """The length of each sequence, by name."""
        return pd.Series(list(map(len, self.codes)), index=self.names, name="length")

    def take(self, kept: Sequence[int]) -> Self:
        """The sequences at these positions."""
        return type(self)(
            [self.given_names[position] for position in kept],
            [self.names[position] for position in kept],
            [self.codes[position] for position in kept],
            self.alphabet,
            self.source,
        )

    def shorter_than(self, width: int) -> list[int]:
        """The positions of those that lack `width` bases in a row."""
        masked = bytes([letters.MASKED])
        runs = (max(map(len, codes.split(masked))) for codes in self.codes)
        return [position for position, run in enumerate(runs) if run < width]


@dataclass(frozen=True)
class Regions:
    """How files of regions become sequences; see `read_regions`."""

    genome: FilePath | None
    upstream: int | None
    around: int | None
    for_genes: bool

    def __post_init__(self) -> None:
        for option in ("upstream", "around"):
            if self.genome is None and getattr(self, option) is not None:
                raise OptionError(
                    f"{option_name(option)} is for regions, which need {option_name('genome')}."
                )

    def sequences(self, given: SequencesLike | FilePath, what: str) -> Sequences:
        """Sequences that are given as they are, as a FASTA file, or as a file of regions."""
        if not isinstance(given, str | os.PathLike):
            return as_sequences(given, what)
        if self.genome is not None:
            if not is_fasta(given):
                return as_sequences(read_regions(given, **vars(self)), what)
            notes.note(f"{given} is FASTA, so its sequences are used as they are.")
        return as_sequences(read_fasta(given), what)


def as_sequences(given: SequencesLike, what: str = "the sequences") -> Sequences:
    """Check and encode sequences. Those without a name are called `sequence_1` and so on."""
    if isinstance(given, bytes | pd.DataFrame) or not isinstance(given, Iterable):
        raise DataError(
            f"Give {what} as a list of strings or as a file, not as one {type(given).__name__}."
        )
    source = str(given.attrs.get("source", what)) if isinstance(given, pd.Series) else what
    records = given.items() if isinstance(given, Mapping | pd.Series) else map(_named, given)
    names, texts = [], []
    for number, (name, sequence) in enumerate(records, 1):
        names.append(f"sequence_{number}" if name is None or name == "" else str(name))
        try:
            texts.append(letters.cleaned(_text(sequence)))
        except letters.InvalidSequence as reason:
            raise DataError(f'In {source}, "{names[-1]}" {reason}') from None
    if not names:
        raise DataError(f"There is nothing in {source}. Give at least one sequence.")
    alphabet = "ACGU" if letters.is_rna(texts) else "ACGT"
    return Sequences(names, _distinct(names), list(map(letters.encoded, texts)), alphabet, source)


def _named(record: object) -> tuple[object, object]:
    if isinstance(record, tuple) and len(record) == 2:
        return record
    return getattr(record, "id", None), record


def _text(sequence: object) -> str:
    if isinstance(sequence, str):
        return sequence
    sequence = getattr(sequence, "seq", sequence)
    if not isinstance(sequence, SupportsBytes):
        raise letters.InvalidSequence(f"is of type {type(sequence).__name__}. Give it as a string.")
    return bytes(sequence).decode("latin-1")


def _distinct(names: list[str]) -> list[str]:
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}.{seen[name]}" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return distinct
