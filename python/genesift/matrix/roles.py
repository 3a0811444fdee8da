"""What the columns of a sample sheet are for, when no option says."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from genesift.matrix.table import Indices

FOLLOWS_AT = 0.01
"""The p-value from which a column is said to follow the outcome."""
MAX_LEVELS_TO_FOLLOW = 50
MIN_LIBRARIES = 4

_PREFIX = "(characteristics |factor value |bcr )?"
_SUFFIX = r"( ?(ids?|no|nr|num|number|name|code|barcode|submitter|ch\d|\d+))*"
_SOURCES = """patient subject donor individual indiv ind participant person volunteer pair twin
    animal mouse rat cell.?line case(?=.)"""
_SOURCE = re.compile(f"{_PREFIX}({'|'.join(_SOURCES.split())})s?{_SUFFIX}")
_LIBRARY = re.compile(f"{_PREFIX}(sample|specimen|orig ident){_SUFFIX}")
_BATCH = re.compile(f"(.*batch|(.* )?(plate|lane|flow ?cell)){_SUFFIX}")
_REPLICATE = re.compile(f"((.* |bio|tech)?(rep|repl|replicate|repeat)s?|r){_SUFFIX}")
_COUNTER = re.compile("n|no|nr|num|number|index")


def _matches(pattern: re.Pattern[str], name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return pattern.fullmatch(" ".join(words)) is not None


def names_a_batch(name: str) -> bool:
    """Whether a heading says batch, plate, lane or flow cell."""
    return _matches(_BATCH, name)


def batch_columns(columns: Mapping[str, pd.Series[Any]]) -> list[str]:
    """The columns that say in which batch each sample was measured."""
    return [name for name in columns if names_a_batch(name) and _repeats(columns[name])]


def group_column(columns: Mapping[str, pd.Series[Any]], classes: Indices | None) -> str | None:
    """The column that says which samples come from one source, if any does.

    Of several that name the source, the coarsest holds the others. Failing those, a column may
    pair the classes exactly, or name the libraries from which single cells come.
    """
    sources = [name for name in columns if _matches(_SOURCE, name) and _repeats(columns[name])]
    if sources:
        return min(sources, key=lambda name: (columns[name].nunique(), name))
    others = sorted(name for name in columns if not names_a_batch(name))
    for name in others:
        if classes is not None and _pairs(columns[name], classes):
            texts = (name, str(columns[name].iloc[0]))
            if not (_matches(_COUNTER, name) or any(_matches(_REPLICATE, text) for text in texts)):
                return name
    for name in others:
        column = columns[name]
        if _matches(_LIBRARY, name) and _repeats(column) and column.nunique() >= MIN_LIBRARIES:
            return name
    return None


def _repeats(column: pd.Series[Any]) -> bool:
    return bool(1 < column.nunique() < column.count())


def _pairs(column: pd.Series[Any], classes: Indices) -> bool:
    """Whether the column has several levels, and each holds each class once."""
    count = int(classes.max()) + 1
    if len(classes) == count or column.hasnans or column.nunique() * count != len(classes):
        return False
    return len(np.unique(pd.factorize(column)[0] * count + classes)) == len(classes)


def follows(column: pd.Series[Any], classes: Indices) -> bool:
    """Whether the column differs between the classes, by a chi-squared test of counts or ranks."""
    from scipy.special import chdtrc

    known = column.notna().to_numpy()
    (codes, levels), classes = pd.factorize(column[known]), pd.factorize(classes[known])[0]
    sizes = np.bincount(classes)
    if not 1 < len(sizes) < len(classes) or len(levels) < 2:
        return False
    if len(levels) <= min(MAX_LEVELS_TO_FOLLOW, len(classes) / 2):
        counts = np.bincount(codes * len(sizes) + classes, minlength=len(levels) * len(sizes))
        table = counts.reshape(len(levels), len(sizes))
        share = (table**2 / np.outer(table.sum(axis=1), sizes)).sum() - 1
        if np.count_nonzero(table) == len(levels) == len(sizes):
            return True
        freedom = (len(levels) - 1) * (len(sizes) - 1)
    else:
        numbers = pd.to_numeric(pd.Series(np.asarray(levels, dtype=object)), errors="coerce")
        if numbers.hasnans or numbers.nunique() < 2:
            return False
        ranks = pd.Series(numbers.to_numpy()[codes]).rank().to_numpy() - (len(codes) + 1) / 2
        share = (np.bincount(classes, ranks) ** 2 / sizes).sum() / (ranks**2).sum()
        freedom = len(sizes) - 1
    return bool(chdtrc(freedom, (len(classes) - 1) * share) <= FOLLOWS_AT)
