"""What a selection says about its table, whatever the method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift import notes
from genesift._stats.moments import class_means, gene_blocks
from genesift.matrix import Classes, Floats, Indices, Labels, Matrix, Table, labelled
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.selection import univariate


@dataclass(frozen=True, eq=False)
class TableSummary:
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


def prepare(X: Table, y: Labels, options: PreprocessOptions) -> tuple[Matrix, TableSummary]:
    """Join the labels, transform and filter the table, and describe what is left."""
    with notes.collect() as messages:
        matrix, design = labelled(X, y)
        classes = design.classes
        preprocessing, matrix = fit_steps(matrix, options)
    left_out = dict(preprocessing.left_out)
    for span in gene_blocks(matrix.values):
        values = matrix.values[:, span]
        extent = np.fmax.reduce(values) - np.fmin.reduce(values)
        left_out |= dict.fromkeys(matrix.genes[span][extent == 0], "constant")
        left_out |= dict.fromkeys(matrix.genes[span][np.isnan(extent)], "no values")
    counts, means = class_means(matrix.values, classes.codes, len(classes.names))
    higher_in = np.where(counts > 0, means, -np.inf).argmax(axis=0)
    t_scores = univariate.scores("t", matrix, classes)
    descriptions = {gene: text for gene, text in matrix.descriptions.items() if text}
    return matrix, TableSummary(
        matrix.genes,
        matrix.samples,
        classes,
        descriptions,
        higher_in,
        t_scores,
        left_out,
        dict(preprocessing.parameters),
        tuple(messages),
    )
