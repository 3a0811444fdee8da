"""Class labels of samples."""

from collections.abc import Iterable

import pandas as pd

from genesift.io.text import FilePath, open_text


def read_labels(
    path: FilePath, *, samples: Iterable[object] | None = None, label_column: str | None = None
) -> "pd.Series[str]":
    """Read a sample sheet, and return each sample's class."""
    with open_text(path) as file:
        sheet = pd.read_csv(file, sep=None, engine="python", dtype=str, index_col=0)
    labels = sheet[label_column or sheet.columns[0]]
    return labels if samples is None else labels.loc[list(map(str, samples))]


def read_class_vector(path: FilePath, name: str | None = None) -> "pd.Series[float]":
    """Read one profile of a numeric CLS file: the one called `name`, or else the first."""
    with open_text(path) as file:
        _, *profiles = file.read().split("#")[1:]
    named = dict(profile.strip().split("\n", 1) for profile in profiles)
    name = name or next(iter(named))
    return pd.Series([float(value) for value in named[name].split()], name=name)
