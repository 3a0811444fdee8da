"""What a selection says about its table, whatever the method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift import notes
from genesift._runtime.compute import Compute
from genesift._stats.moments import class_means, varying
from genesift.matrix import Design, Floats, Indices, Labels, Matrix, Table, labelled
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.selection.univariate.scorer import Scorer


@dataclass(frozen=True, eq=False)
class TableSummary:
    """The table without its values. A shard keeps this, so that merging needs no other file."""

    genes: pd.Index
    design: Design
    descriptions: Mapping[Any, str]
    higher_in: Indices
    """Per gene, the class with the highest mean."""
    t_scores: Floats
    left_out: Mapping[Any, str]
    parameters: Mapping[str, Any]
    notes: tuple[notes.Note, ...]


def prepare(
    X: Table, y: Labels, options: PreprocessOptions, compute: Compute
) -> tuple[Matrix, Design, TableSummary]:
    """Join the labels, transform and filter the table, and describe what is left."""
    with notes.collect() as messages:
        matrix, design = labelled(X, y)
        preprocessing, matrix = fit_steps(matrix, options)
    classes = design.classes
    counts, means = class_means(matrix.values, classes.codes, len(classes.names))
    runner = compute.silent().runner()
    t_scores = Scorer("t", matrix.by_gene()).scores(classes.codes[None], runner)[0, 0]
    summary = TableSummary(
        genes=matrix.genes,
        design=design,
        descriptions={gene: text for gene, text in matrix.descriptions.items() if text},
        higher_in=np.where(counts > 0, means, -np.inf).argmax(axis=0),
        t_scores=t_scores,
        left_out={**preprocessing.left_out, **_uninformative(matrix, counts, t_scores)},
        parameters={"seed": compute.seed, **preprocessing.parameters},
        notes=tuple(messages),
    )
    return matrix, design, summary


def _uninformative(matrix: Matrix, counts: Floats, t_scores: Floats) -> dict[Any, str]:
    """The constant and the empty genes. Only a gene whose t is 0 or NaN can be either."""
    suspects = np.flatnonzero(~(np.abs(t_scores) > 0))
    constant = suspects[~varying(matrix.values[:, suspects])]
    reasons = np.where(counts[:, constant].any(axis=0), "constant", "no values")
    return dict(zip(matrix.genes[constant], reasons.tolist(), strict=True))
