"""The data from which the page draws any cluster.

A thousand figures would take minutes and tens of megabytes. The page gets one letter per cell
instead, and draws a cluster when it is clicked.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from genesift.matrix import Floats, Indices
from genesift.report.plotting.heatmap import MISSING
from genesift.report.plotting.profiles import MOST_LINES, Profiles
from genesift.report.plotting.values import evenly

MOST_CLUSTERS = 3000
_MOST_MEMBERS = 400
_BYTES = 2_300_000
_BYTES_OF_ALL_IDS = 1_200_000
_DESCRIPTION = 100
_LEVELS = bytes(code for code in range(ord("("), ord("~") + 1) if chr(code) not in "<>\\")
"""Letters that JSON in a page need not escape, from the lowest value up. A space is missing."""


def browser_data(profiles: Profiles, numbers: Sequence[int], score: str) -> dict[str, Any]:
    """The clusters of these numbers, each with as many members as the page has room for."""
    members, scale = profiles.members, profiles.scale
    ids = np.array([str(name) for name in members["id"].tolist()], dtype=object)
    notes = members["description"].str.slice(0, _DESCRIPTION) if "description" in members else None
    id_bytes = len(json.dumps(ids.tolist()))
    lists_all = id_bytes <= _BYTES_OF_ALL_IDS
    text_bytes = id_bytes * (not lists_all)
    text_bytes += 0 if notes is None else len(json.dumps(notes.tolist()))
    row_bytes = len(profiles.columns) + 8 + text_bytes / len(ids)
    room = (_BYTES - id_bytes * lists_all) / row_bytes - 2 * len(numbers)
    most = _fair_share(np.array([len(profiles.clusters[number]) for number in numbers]), room)

    scores = members["score"].to_numpy()
    descriptions = None if notes is None else notes.to_numpy()
    clusters = {}
    for number in numbers:
        rows = profiles.clusters[number]
        picked = evenly(len(rows), most)
        shown = rows[picked]
        clusters[number] = {
            "size": len(rows),
            "ids": ids[shown].tolist(),
            "others": ids[np.delete(rows, picked)].tolist() if lists_all else [],
            "scores": [f"{value:.3g}" for value in scores[shown].tolist()],
            "notes": [] if descriptions is None else descriptions[shown].tolist(),
            **_letters(np.vstack([profiles.mean(rows), profiles.values(shown)])),
        }
    return {
        "clusters": clusters,
        "columns": [str(name) for name in profiles.column_names],
        "nouns": profiles.nouns,
        "score": score,
        "levels": _LEVELS.decode(),
        "mostLines": MOST_LINES,
        "caption": profiles.explained(),
        "scale": {
            **scale._asdict(),
            "colours": scale.paint(np.linspace(scale.low, scale.high, 65)).tolist(),
            "missing": MISSING,
        },
    }


def _fair_share(sizes: Indices, rows: float) -> int:
    """The most members of any one cluster that leave the total within `rows`."""
    caps = np.arange(1, _MOST_MEMBERS + 1)
    return int(caps[np.minimum.outer(caps, sizes).sum(axis=1) <= rows].max(initial=1))


def _letters(values: Floats) -> dict[str, Any]:
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    high = high if high > low else low + (abs(low) or 1)
    steps = np.rint((values - low) / (high - low) * (len(_LEVELS) - 1))
    codes = np.where(np.isfinite(steps), steps, len(_LEVELS)).astype(np.intp)
    cells = np.frombuffer(_LEVELS + b" ", np.uint8)[codes].tobytes().decode()
    return {"low": float(f"{low:.7g}"), "high": float(f"{high:.7g}"), "cells": cells}
