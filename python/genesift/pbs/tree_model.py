"""PHAST's tree models (`.mod`), as far as scoring needs them."""

import math
import re
from typing import NamedTuple

from genesift.errors import DataError
from genesift.io.text import FilePath, open_text

MAX_FILE_SIZE = 1 << 24
EQUAL_INPUT = ("JC69", "F81")
"""The models in which a change's rate depends only on its target. PHAST ignores their RATE_MAT."""


class TreeModel(NamedTuple):
    """A substitution model and its tree."""

    alphabet: tuple[str, ...]
    background: tuple[float, ...]
    """The frequency of each state."""
    rates: tuple[tuple[float, ...], ...]
    """The rate of change from each state (row) to each state (column)."""
    branch_lengths: tuple[float, ...]
    """Of every branch below the root, in preorder. Empty unless the tree gives them all."""
    name: str = ""
    """The kind of model, such as "REV" or "F81", in capitals."""


class _Entry(NamedTuple):
    """What follows a `KEY:`, up to the next key."""

    place: str
    text: str

    def numbers(self) -> tuple[float, ...]:
        return tuple(self.number(word) for word in self.text.split())

    def number(self, word: str) -> float:
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if "_" in word or not math.isfinite(value):
            raise self.fault(f'holds "{word[:30]}", which is not a number')
        return value

    def fault(self, cause: str) -> DataError:
        return DataError(f"{self.place} {cause}. Mend it, or fit the model again.")


def read_tree_model(path: FilePath) -> TreeModel:
    """Read a model that PHAST's `phyloFit` wrote.

    Args:
        path: The `.mod` file. It may be compressed.

    Examples:
        >>> import genesift as gs
        >>> gs.pbs.read_tree_model("examples/hky85.mod").background
        (0.3, 0.2, 0.2, 0.3)
    """
    entries = _entries(path)
    name = entries["SUBST_MOD"].text.strip().upper() if "SUBST_MOD" in entries else ""
    for key in ("ALPHABET", "BACKGROUND", *["RATE_MAT"] * (name not in EQUAL_INPUT)):
        if key not in entries:
            raise DataError(f"{path} has no {key}: line. Give a .mod file, as phyloFit writes.")
    if "ALT_MODEL" in entries:
        raise entries["ALT_MODEL"].fault("gives some branches their own model, but scores need one")
    background = entries["BACKGROUND"].numbers()
    states = len(background)
    if (
        states < 2
        or not 0 < min(background) <= max(background) < 1
        or abs(sum(background) - 1) > 0.01
    ):
        raise entries["BACKGROUND"].fault("must hold frequencies above 0 that sum to 1")
    if name in EQUAL_INPUT:
        rates = _equal_input_rates(background if name == "F81" else (1 / states,) * states)
    else:
        rates = _rates(entries["RATE_MAT"], states)
    lengths = _branch_lengths(entries["TREE"]) if "TREE" in entries else ()
    return TreeModel(tuple(entries["ALPHABET"].text.split()), background, rates, lengths, name)


def _entries(path: FilePath) -> dict[str, _Entry]:
    with open_text(path) as file:
        text = file.read(MAX_FILE_SIZE + 1)
    if len(text) > MAX_FILE_SIZE:
        raise DataError(f"{path} is over 16 MB. Give a .mod file, as phyloFit writes.")
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    before, *parts = re.split(r"(?m)^[ \t]*([A-Za-z_]+):(?=\s|\(|$)", text)
    entries: dict[str, _Entry] = {}
    line = 1 + before.count("\n")
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        entries.setdefault(key.upper(), _Entry(f"{path} line {line}: {key}", value))
        line += value.count("\n")
    return entries


def _equal_input_rates(targets: tuple[float, ...]) -> tuple[tuple[float, ...], ...]:
    """Scaled to one substitution per unit of branch length."""
    scale = 1 / (1 - sum(share**2 for share in targets))
    return tuple(
        tuple(scale * (share - (start == end)) for end, share in enumerate(targets))
        for start in range(len(targets))
    )


def _rates(entry: _Entry, states: int) -> tuple[tuple[float, ...], ...]:
    values = entry.numbers()
    if len(values) != states**2:
        raise entry.fault(f"has {len(values)} numbers, but {states} states need {states**2}")
    rates = tuple(values[at : at + states] for at in range(0, len(values), states))
    for state, row in enumerate(rates):
        changes = row[:state] + row[state + 1 :]
        if min(changes, default=0) < 0 or abs(sum(row)) > 1e-3:
            raise entry.fault(
                f"row {state + 1} must sum to 0, and be negative only on the diagonal"
            )
    return rates


def _branch_lengths(entry: _Entry) -> tuple[float, ...]:
    """A node starts at the root, after "(" and after ",", which is the order wanted."""
    tree = re.sub(r"'[^']*'|\[[^\]]*\]", "", entry.text).partition(";")[0]
    lengths: list[float | None] = [None]
    path = [0]
    for token in re.findall(r"[(),]|:\s*[^(),:#!\s]*", tree):
        if token in ",)":
            path.pop()
            if not path:
                break
        if token in "(,":
            path.append(len(lengths))
            lengths.append(None)
        elif token != ")":
            lengths[path[-1]] = entry.number(token[1:].strip())
    if path != [0]:
        raise entry.fault("has brackets that do not match")
    given = tuple(length for length in lengths[1:] if length is not None)
    if min(given, default=0) < 0:
        raise entry.fault("has a negative branch length")
    return given if len(given) == len(lengths) - 1 else ()
