"""The letters of a nucleotide sequence, and their codes for the kernels."""

import re

MASKED = 4
"""The code of anything but A, C, G, T and U, which are 0, 1, 2, 3 and 3."""

_BASES = b"ACGTUacgtu"
_CODES = bytes(min(_BASES.index(byte) % 5, 3) if byte in _BASES else MASKED for byte in range(256))
_COMPLEMENTS = bytes.maketrans(b"ACGTRYKMBVDHacgtrykmbvdh", b"TGCAYRMKVBHDtgcayrmkvbhd")
_ONLY_IN_PROTEINS = re.compile("[EFILPQ]", re.IGNORECASE)
_LAYOUT = re.compile(r"[\s\d]+")
_FOREIGN = re.compile(r"[^A-Za-z.*?~-]")


class InvalidSequence(ValueError):
    """Why some text is not a nucleotide sequence, as the rest of a sentence about it."""


def cleaned(text: str) -> str:
    """A sequence without the spaces and position numbers of its layout."""
    if text.isascii() and not text.encode().translate(None, _BASES + b"Nn"):
        return text
    text = _LAYOUT.sub("", text)
    if foreign := _FOREIGN.search(text):
        raise InvalidSequence(
            f"holds {foreign[0]!r} after {foreign.start():,} letters, which is not a nucleotide. "
            "Remove it, and start each record on a line of its own."
        )
    # These make up a third of a typical protein; a stray one only masks its windows.
    if len(_ONLY_IN_PROTEINS.findall(text)) > max(1, len(text) / 10):
        raise InvalidSequence(
            f'looks like protein or plain text ("{text[:20]}"). Give DNA or RNA sequences.'
        )
    return text


def encoded(sequence: str) -> bytes:
    """The codes of a cleaned sequence."""
    return sequence.encode().translate(_CODES)


def reverse_complement(letters: bytes) -> bytes:
    """The other strand of DNA, in the same letter case."""
    return letters.translate(_COMPLEMENTS)[::-1]


def is_rna(sequences: list[str]) -> bool:
    """Whether U is more common than T."""
    uracils = sum(
        each.count("U") + each.count("u") for each in sequences if "U" in each or "u" in each
    )
    return uracils > 0 and uracils > sum(each.count("T") + each.count("t") for each in sequences)
