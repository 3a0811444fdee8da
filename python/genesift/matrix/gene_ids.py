"""Matching the gene ids of two files."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from genesift.matrix.arrays import Indices

_ENSEMBL = re.compile(r"(ENS[A-Z]*\d+)\.\d+(?:_\d+)?(_PAR_Y)?")


def without_version(name: str) -> str:
    """`ENSG00000141510.17` as `ENSG00000141510`. Other ids stay as they are."""
    parts = _ENSEMBL.fullmatch(name)
    return parts[1] + (parts[2] or "") if parts else name


def match_ids(wanted: Iterable[object], offered: Iterable[object]) -> Indices:
    """For each wanted id, its first position in `offered`, or -1. Ids are compared as text.

    An Ensembl id also matches another version of itself, if neither side has two versions of it.
    """
    ours, theirs = list(map(str, wanted)), list(map(str, offered))
    position = {name: at for at, name in reversed(list(enumerate(theirs)))}
    if absent := {name for name in ours if name.startswith("ENS") and name not in position}:
        bare = {name: without_version(name) for name in {*ours, *position}}
        our_count, their_count = (Counter(map(bare.get, side)) for side in (set(ours), position))
        unversioned = {bare[name]: at for name, at in position.items()}
        for name in absent:
            if our_count[bare[name]] == their_count[bare[name]] == 1:
                position[name] = unversioned[bare[name]]
    return np.array([position.get(name, -1) for name in ours], dtype=np.intp)
