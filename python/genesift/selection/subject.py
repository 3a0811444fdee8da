"""What a selection says about its table, whatever the method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift import comparators, notes
from genesift.labels import Classes, Labels, labelled
from genesift.matrix import Floats, Indices, Matrix, Table
from genesift.preprocess import PreprocessOptions, fit_steps

_CELLS_AT_A_TIME = 1 << 18


@dataclass(frozen=True, eq=False)
class Subject:
    """The table without its values. A shard keeps this, so that merging needs no other file."""

    genes: pd.Index
    samples: pd.Index
    classes: Classes
    descriptions: Mapping[Any, str]
    higher_in: Indices
    """Per gene, the class with the highest mean."""
    t_scores: Floats
    left_out: Mapping[Any, str]
    parameters: Mapping[str, Any]
    notes: tuple[notes.Note, ...]


def prepare(X: Table, y: Labels, options: PreprocessOptions) -> tuple[Matrix, Subject]:
    """Join the labels, transform and filter the table, and describe what is left."""
    with notes.collect() as said:
        matrix, classes = labelled(X, y)
        preprocessing, matrix = fit_steps(matrix, options)
    left_out = dict(preprocessing.left_out)
    higher_in = np.empty(len(matrix.genes), dtype=np.intp)
    step = max(_CELLS_AT_A_TIME // len(matrix.samples), 1)
    for start in range(0, len(matrix.genes), step):
        span = slice(start, start + step)
        values = matrix.values[:, span]
        higher_in[span] = _class_with_highest_mean(values, classes)
        extent = np.fmax.reduce(values) - np.fmin.reduce(values)
        left_out |= dict.fromkeys(matrix.genes[span][extent == 0], "constant")
        left_out |= dict.fromkeys(matrix.genes[span][np.isnan(extent)], "no values")
    with notes.sent_to():
        t_scores = comparators.scores("t", matrix, classes)
    descriptions = {gene: text for gene, text in matrix.descriptions.items() if text}
    return matrix, Subject(
        matrix.genes,
        matrix.samples,
        classes,
        descriptions,
        higher_in,
        t_scores,
        left_out,
        dict(preprocessing.parameters),
        tuple(said),
    )


def _class_with_highest_mean(values: Floats, classes: Classes) -> Indices:
    means = np.full((len(classes.names), values.shape[1]), -np.inf)
    for code, mean in enumerate(means):
        members = values[classes.codes == code]
        sums, counts = members.sum(axis=0), np.full(len(mean), len(members))
        if np.isnan(sums).any():
            sums, counts = np.nansum(members, axis=0), counts - np.isnan(members).sum(axis=0)
        np.divide(sums, counts, out=mean, where=counts > 0)
    return np.asarray(means.argmax(axis=0))
