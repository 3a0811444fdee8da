"""The data from which the page draws any cluster.

A thousand figures would take minutes and tens of megabytes. The page gets one letter per cell
instead, and draws a cluster when it is clicked.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats, Indices
from genesift.report.page.tables import as_text
from genesift.report.plotting.heatmap import MISSING
from genesift.report.plotting.profiles import MAX_LINES, Profiles
from genesift.report.plotting.values import evenly

MAX_CLUSTERS = 3000
_MAX_MEMBERS = 400
_BYTES = 2_500_000
_BYTES_OF_ALL_IDS = 800_000
_DESCRIPTION = 100
_LEVELS = bytes(range(ord("#"), ord("c") + 1)).replace(b"\\", b"")
"""64 letters that JSON need not escape, from the lowest value up. A space is missing."""


def browser_data(profiles: Profiles, numbers: Sequence[int], score: str) -> str:
    """The clusters of these numbers, each with as many members as the page has room for, packed."""
    members, scale = profiles.members, profiles.scale
    names = zip(profiles.names.tolist(), map(str, members["id"].tolist()), strict=True)
    ids = np.array([name if name == own else f"{name} ({own})" for name, own in names], object)
    notes = members["description"].str.slice(0, _DESCRIPTION) if "description" in members else None
    descriptions = None if notes is None else notes.to_numpy()
    id_bytes = _bytes_each(ids)
    lists_all = id_bytes * len(ids) <= _BYTES_OF_ALL_IDS
    row_bytes = len(profiles.columns) + 4 + id_bytes * (not lists_all)
    row_bytes += 0 if descriptions is None else _bytes_each(descriptions)
    spent = id_bytes * len(ids) * lists_all + len(numbers) * (len(profiles.columns) + 100)
    room = (_BYTES - spent) / row_bytes
    most = _fair_share(np.array([len(profiles.clusters[number]) for number in numbers]), room)

    scores = np.array(as_text(members["score"]))
    clusters = {}
    for number in numbers:
        rows = profiles.clusters[number]
        picked = evenly(len(rows), most)
        shown = rows[picked]
        clusters[number] = {
            "size": len(rows),
            "ids": ids[shown].tolist(),
            "others": ids[np.delete(rows, picked)].tolist() if lists_all else [],
            "scores": scores[shown].tolist(),
            "notes": [] if descriptions is None else descriptions[shown].tolist(),
            **_letters(np.vstack([profiles.mean(rows), profiles.values(shown)])),
        }
    data = {
        "clusters": clusters,
        "columns": [str(name) for name in profiles.column_names],
        "nouns": profiles.nouns,
        "score": score,
        "levels": _LEVELS.decode(),
        "mostLines": MAX_LINES,
        "caption": profiles.explained(),
        "scale": {
            **scale._asdict(),
            "colours": scale.paint(np.linspace(scale.low, scale.high, 65)).tolist(),
            "missing": MISSING,
        },
    }
    return _packed(data)


def _packed(data: object) -> str:
    """JSON, deflated, in base 64."""
    return base64.b64encode(
        zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    ).decode()


def _bytes_each(texts: NDArray[np.object_]) -> float:
    """What one of these texts takes when packed, judged by a sample."""
    sample = texts[evenly(len(texts), 2000)].tolist()
    return len(_packed(sample)) / len(sample)


def _fair_share(sizes: Indices, rows: float) -> int:
    """The most members of any one cluster that leave the total within `rows`."""
    caps = np.arange(1, _MAX_MEMBERS + 1)
    return int(caps[np.minimum.outer(caps, sizes).sum(axis=1) <= rows].max(initial=1))


def _letters(values: Floats) -> dict[str, Any]:
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    high = high if high > low else low + (abs(low) or 1)
    steps = np.rint((values - low) / (high - low) * (len(_LEVELS) - 1))
    codes = np.where(np.isfinite(steps), steps, len(_LEVELS)).astype(np.intp)
    cells = np.frombuffer(_LEVELS + b" ", np.uint8)[codes].tobytes().decode()
    return {"low": float(f"{low:.7g}"), "high": float(f"{high:.7g}"), "cells": cells}
