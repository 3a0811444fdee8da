"""Random damage to bytes, to JSON and to arrays."""

import bz2
import gzip
import lzma
import re
from random import Random
from typing import Any

import numpy as np

WORDS = (
    *"\t,;| \n\r\"'#!^=:().-+eE\0\x1f\x0c\x85\xa0\u2028\ufeff²٣−é",
    *("", "\t\t", "\n\n", '""', "0", "1", "2", "3", "-1", "255", "256", "65536", "4294967296"),
    *("9" * 19, "9" * 400, "1" * 5000, "1e308", "-1e308", "1e-320", "1e999", "0.0", "0.5", "1_0"),
    *("1,234", "1.234,5", "NA", "nan", "inf", "#N/A", "class", "id", "sample", "gene", "Total"),
    *("GWEIGHT", "EWEIGHT", "AID", "GID", "description", "cluster", "#1.2", "#1.3", "#numeric"),
)
VALUES: tuple[Any, ...] = (
    *(None, True, "", "x", "log2", "\ud800", [], {}, [[]], [None], ["x"], [0], {"x": 1}),
    *(0, 1, 2, 3, -1, 0.5, 255, 256, 10**6, 2**31, 2**63, 2**64, 10**400, 1e-320, 1e200, -1e308),
    *(float("nan"), float("inf")),
)


def damaged(rng: Random, data: bytes) -> bytes:
    """A few edits of bytes, words or lines; now and then, compression with its own damage."""
    for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 6))):
        data = _edited(rng, data)
    if rng.random() < 0.03:
        data = rng.choice((gzip.compress, bz2.compress, lambda d: lzma.compress(d, preset=0)))(data)
        return _edited(rng, data) if rng.random() < 0.7 else data
    return data


def _edited(rng: Random, data: bytes) -> bytes:
    unit = rng.choice((rb"(?s).", rb"[\w.+-]+|\W", rb"[\w.+-]+|\W", rb"[^\n]*\n?"))
    parts = re.findall(unit, data) or [b""]
    # Headers are at the top, so half the edits fall near it.
    at = int(len(parts) * rng.random() ** rng.choice((1, 4)))
    word = rng.choice(WORDS).encode()
    match rng.randrange(11):
        case 0:
            del parts[at : at + rng.choice((1, 1, 2, 9))]
        case 1:
            del parts[at:]
        case 2:
            parts[at] *= rng.choice((2, 2, 3, 300)) if len(data) < 20_000 else 2
        case 3:
            parts[at] = rng.choice(parts)
        case 4:
            parts.insert(rng.randrange(len(parts)), parts.pop(at))
        case 5:
            parts[at] = rng.randbytes(1)
        case 6 if len(data) * len(word) < 1_000_000:
            parts = [word if part == parts[at] else part for part in parts]
        case 7:
            parts.insert(at, word)
        case _:
            parts[at] = word
    return b"".join(parts)


def altered(rng: Random, value: Any) -> Any:
    """Parsed JSON with one part changed, dropped or doubled."""
    if not (isinstance(value, dict | list) and value and rng.random() < 0.85):
        return rng.choice(VALUES)
    value = value.copy()
    key: Any = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    match rng.randrange(12):
        case 0:
            del value[key]
        case 1 if isinstance(value, list):
            value.append(value[key])
        case 2 if isinstance(value, list):
            value = [altered(rng, value[key])] * len(value)
        case _:
            value[key] = altered(rng, value[key])
    return value


def altered_array(rng: Random, array: Any) -> Any:
    """An array with another value, type or shape."""
    array = np.atleast_1d(array).copy()
    with np.errstate(all="ignore"):
        match rng.randrange(9):
            case 0:
                return array.astype(rng.choice(("u1", "i1", "u8", "i8", ">u8", "f4", "f8", "?")))
            case 1:
                return rng.choice((array[:-1], array[:0], array[..., :1], array[..., :-1]))
            case 2:
                return rng.choice((array.T, array[None], array.ravel(), np.asfortranarray(array)))
            case 3:
                return rng.choice((array[::-1], np.concatenate([array, array]), array * 0))
        if array.size:
            number = rng.choice((0, 1, 2, 3, -1, 50, 255, 2**31 - 1, 2**62, np.nan, np.inf))
            array.flat[rng.randrange(array.size)] = np.array(number).astype(array.dtype)
    return array
