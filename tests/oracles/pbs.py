"""A slow and plain reader and encoder of PBS codes, with PHAST's rules and none of our code."""

import functools
import math
import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np


@functools.cache
def regions(d, n):
    """Every cell whose slack is in 1..d-1, in lexicographic order."""

    def cells(entries, most):
        if not entries:
            yield ()
            return
        for first in range(most + 1):
            yield from ((first, *rest) for rest in cells(entries - 1, most - first))

    return [cell for cell in cells(d, n - 1) if n - sum(cell) < d]


def centroid(cell, n):
    return [(c + (n - sum(cell)) / len(cell)) / n for c in cell]


def cell_of(vector, n):
    return tuple(n - 1 if p == 1 else math.trunc(p * n) for p in vector)


def kl(p, q):
    """KL(p ‖ q) in bits along the last axis, and PHAST's stand-in where it is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        sums = np.where(p > 0, p * (np.log2(p) - np.log2(q)), 0).sum(axis=-1)
    return np.where(np.isinf(sums), 999999999, sums)


@dataclass
class Code:
    n: int
    nbytes: int
    letters: np.ndarray
    by_cell: dict
    reported_error: float
    reported_kl: float | None

    def encode(self, vector):
        """The letter of a vector, and its distance."""
        candidates = self.by_cell[cell_of(vector, self.n)]
        letters = self.letters[candidates]
        distances = np.minimum(kl(vector, letters), kl(letters, vector))
        return candidates[distances.argmin()], distances.min()

    def errors(self, vectors, counts=None):
        """The mean distance and the mean KL divergence of training data."""
        vectors = np.array([vector / sum(vector.tolist()) for vector in vectors])
        indices, distances = zip(*map(self.encode, vectors), strict=True)
        divergences = kl(vectors, self.letters[list(indices)])
        return np.average(distances, weights=counts), np.average(divergences, weights=counts)


def read_code(text):
    """Reads a code, and asserts all that PHAST's programs need of it."""
    keys = re.findall(r"##([A-Z]+)\s*=\s*(\d+)", text)
    assert [key for key, _ in keys] == ["NROWS", "DIMENSION", "NBYTES", "CODESIZE"]
    n, d, nbytes, size = (int(value) for _, value in keys)
    rows = [line.split("\t") for line in text.splitlines() if line and line[0] != "#"]
    assert [int(row[0]) for row in rows] == list(range(size))
    assert size <= 256**nbytes - 1
    letters = np.array([[float(field) for field in row[1:]] for row in rows])
    assert letters.shape == (size, d)
    assert letters.min() >= 0.000001
    by_cell = {}
    for index, row in enumerate(rows):
        assert all(re.fullmatch(r"0\.\d{6}", field) for field in row[1:])
        assert sum(map(Decimal, row[1:])) == 1
        by_cell.setdefault(cell_of(map(float, row[1:]), n), []).append(index)
    assert sorted(by_cell) == regions(d, n)
    error = float(re.search(r"# Average training error = (\S+) bits", text)[1])
    divergence = re.search(r"# Average training KL divergence = (\S+) bits", text)
    return Code(n, nbytes, letters, by_cell, error, divergence and float(divergence[1]))


def code_file(letters, n=1, nbytes=1):
    """The least that makes a code file of these letters."""
    header = f"##NROWS = {n}\n##DIMENSION = {len(letters[0])}\n##NBYTES = {nbytes}\n"
    rows = (f"{at} {' '.join(map(str, letter))}\n" for at, letter in enumerate(letters))
    return f"{header}##CODESIZE = {len(letters)}\n{''.join(rows)}"
