"""Reading the files of the DNC-MIX programs: bare numbers, with one gene on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from genesift._runtime.memory import require_table
from genesift.errors import DataError, OutputError, counted
from genesift.io.lines import held, raw_lines
from genesift.io.text import FilePath, open_text
from genesift.matrix import Floats, Indices
from genesift.matrix.labels import MAX_CLASSES

_MISSING = {"na", "nan", "n/a", "null"}


@dataclass(frozen=True)
class Header:
    """What `header_train` or `header_notrain` promises of the other files."""

    path: FilePath
    genes: int
    components: int
    tested: int
    classes: int = 0
    codes: tuple[int, ...] = ()
    """Each training column's class, from 0."""


def read_header_notrain(path: FilePath) -> Header:
    """One line: G, M and T."""
    (genes, components, tested), rest = _first_line(path, "G M T")
    if rest:
        raise DataError(f"{path} line {rest[0][0]}: header_notrain has only one line, G M T.")
    return Header(path, genes, components, tested)


def read_header_train(path: FilePath) -> Header:
    """G, K, U, N_max and T; then for each class its size and its columns of `train`, from 1."""
    (genes, classes, unknown, largest, tested), rest = _first_line(path, "G K U N_max T")
    if len(rest) != classes:
        raise DataError(
            f"{path} says K = {classes}, but {counted(len(rest), 'class line')} follow. "
            "Give each known class a line: its size, then its columns in the training file."
        )
    if classes > MAX_CLASSES:
        raise DataError(f"{path} says K = {classes}, but the limit is {MAX_CLASSES} classes.")
    trained = sum(len(words) - 1 for _, words in rest)
    code_of: dict[int, int] = {}
    for code, (line, words) in enumerate(rest):
        size, *columns = _whole_numbers(path, line, words)
        if size != len(columns) or not 0 < size <= largest:
            raise DataError(
                f"{path} line {line}: class {code + 1} has size {size} and "
                f"{counted(len(columns), 'position')}. These must agree, and be from 1 to "
                f"N_max = {largest}."
            )
        for column in columns:
            if column in code_of or not 1 <= column <= trained:
                raise DataError(
                    f"{path} line {line}: position {column} is repeated or out of range. "
                    f"Each of 1 to {trained} must be in exactly one class."
                )
            code_of[column] = code
    codes = tuple(code for _, code in sorted(code_of.items()))
    return Header(path, genes, classes + unknown, tested, classes, codes)


def read_samples(path: FilePath, header: Header, *, training: bool) -> Floats:
    """`train` or `test`, as samples × genes. NA is a missing cell."""
    width = len(header.codes) if training else header.tested
    promise = counted(width, "training sample") if training else f"T = {width}"
    return _gene_lines(path, header, width, promise)[0].T


def read_start(path: FilePath, header: Header) -> tuple[Floats, Floats, Floats]:
    """On each gene's line: the M weights, the M means and the M standard deviations."""
    promise = f"M = {header.components}, which takes {3 * header.components}"
    table, lines = _gene_lines(path, header, 3 * header.components, promise)
    weights, means, sds = np.split(table, 3, axis=1)
    faults = {
        "a starting value is missing": np.isnan(table),
        "the weights must not be negative, nor all 0": (weights < 0) | ~weights.any(),
        f"the weights must be those of line {lines[0]}": np.abs(weights - weights[0]) > 1e-4,
        "the standard deviations must be positive": (sds < 1e-100) | (sds > 1e100),
    }
    for fault, cells in faults.items():
        if cells.any():
            raise DataError(f"{path} line {lines[cells.any(axis=1).argmax()]}: {fault}.")
    return weights[0], means.T, sds.T


def read_true_class(path: FilePath, header: Header) -> Indices:
    """The number of true classes; then the test samples' labels, one permutation on each line."""
    (classes,), rest = _first_line(path, "classes")
    if not rest:
        raise DataError(f"{path} has no labels. Add a line with those of the test samples.")
    table = []
    for line, words in rest:
        _require_width(path, line, words, header, header.tested, f"T = {header.tested}")
        table.append(_whole_numbers(path, line, words))
        if len(set(table[-1])) > classes or 0 in table[-1]:
            raise DataError(
                f"{path} line {line} has the labels {sorted(set(table[-1]))}, but its first line "
                f"says {counted(classes, 'class', 'classes')}, and labels count from 1."
            )
    return np.array(table)


def read_number(path: FilePath) -> int:
    """`seed_in` or `G`: one whole number."""
    lines = list(_lines(path, whole=True))
    if (found := sum(len(words) for _, words in lines)) != 1:
        raise DataError(f"{path} must hold one whole number, but it has {counted(found, 'value')}.")
    return _whole_numbers(path, *lines[0])[0]


def _lines(path: FilePath, *, whole: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that has any. `whole` says that all will be kept."""
    with open_text(path) as file:
        lines = raw_lines(file, path)
        for number, line in held(lines, path) if whole else lines:
            if words := line.replace(",", " ").replace(";", " ").replace('"', " ").split():
                yield number, words


def _first_line(path: FilePath, layout: str) -> tuple[list[int], list[tuple[int, list[str]]]]:
    """The counts that open a file, and its other lines."""
    (line, words), *rest = list(_lines(path, whole=True)) or [(1, [])]
    names, counts = layout.split(), _whole_numbers(path, line, words)
    if len(counts) != len(names):
        raise DataError(
            f"{path} line {line} has {counted(len(counts), 'value')}, but needs {len(names)} "
            f"({layout}). Check the file, and the order of the arguments."
        )
    for name, count in zip(names, counts, strict=True):
        if not count and name != "U":
            raise DataError(f"{path} line {line}: {name} must be at least 1.")
    return counts, rest


def _whole_numbers(path: FilePath, line: int, words: Sequence[str]) -> list[int]:
    for word in words:
        if not re.fullmatch(r"\+?[0-9]{1,18}(\.0*)?", word):
            raise DataError(
                f'{path} line {line}: "{word[:40]}" is not a whole number of 0 or more.'
            )
    return [int(word.partition(".")[0]) for word in words]


def _gene_lines(
    path: FilePath, header: Header, width: int, promise: str
) -> tuple[Floats, list[int]]:
    require_table(header.genes, width, str(path))
    rows, lines = [], []
    for line, words in islice(_lines(path), 2 * header.genes + 1):
        rows.append(_numbers(path, line, words))
        lines.append(line)
        _require_width(path, line, words, header, width, promise)
    if len(rows) != header.genes:
        more = " or more" * (len(rows) > 2 * header.genes)
        raise DataError(
            f"{path} has {counted(len(rows), 'line')}{more}, but {header.path} says "
            f"G = {header.genes}. Give each gene one line, or mend the header."
        )
    return np.array(rows), lines


def _require_width(
    path: FilePath, line: int, words: Sequence[str], header: Header, width: int, promise: str
) -> None:
    if len(words) != width:
        remedy = (
            "Write decimals with a point" if len(words) > width else "Write NA for a missing value"
        )
        raise DataError(
            f"{path} line {line} has {counted(len(words), 'value')}, but {header.path} says "
            f"{promise}. {remedy}, or mend the line or the header."
        )


def _numbers(path: FilePath, line: int, words: Sequence[str]) -> Floats:
    try:
        numbers = np.array(words, dtype=np.float64)
    except ValueError:
        numbers = None
    if numbers is None or "_" in "".join(words):
        numbers = np.array([_number(word) for word in words])
    if np.isinf(numbers).any():
        raise DataError(
            f'{path} line {line}: "{words[int(np.isinf(numbers).argmax())][:40]}" is not a finite '
            "number. The file holds bare numbers, with no names or title; NA marks a missing value."
        )
    return numbers


def _number(word: str) -> float:
    """NaN for a missing value, and infinity for any other text."""
    try:
        return np.inf if "_" in word else float(word)  # Python would read 1_0 as 10
    except ValueError:
        return np.nan if word.lower() in _MISSING else np.inf


def require_replaceable_seed(path: Path) -> None:
    """Refuse a `seed_out` that holds anything but a seed."""
    if path.is_file() and any(len(words) > 1 for _, words in _lines(path)):
        raise OutputError(
            f"{path} would be replaced as seed_out, but it holds more than a seed. "
            "Check the arguments' order."
        )
