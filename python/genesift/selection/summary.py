"""What a selection says about its table, whatever the method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from genesift import notes
from genesift._runtime.compute import Compute
from genesift.errors import OptionError, option_name
from genesift.matrix import Design, Floats, Indices, Labels, Matrix, Table, as_matrix
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.selection.moderated import GeneTest, fit_genes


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
    effects: Mapping[str, Floats] = field(default_factory=dict)
    """The columns that the linear model gives the gene table."""
    markers: Floats | None = None
    """As in `GeneTest`."""
    caveat: str | None = None
    """What the finding must say about the normalisation."""
    symbols: Mapping[Any, str] = field(default_factory=dict)
    test: GeneTest | None = None
    """A shard does not keep this."""


def prepare(
    X: Table,
    y: Labels,
    options: PreprocessOptions,
    compute: Compute,
    *,
    reference: object = None,
    **design_options: Any,
) -> tuple[Matrix, Design, TableSummary]:
    """Join the design, pool, transform and filter the table, and test each gene that is left."""
    with notes.collect() as messages:
        table = as_matrix(X)
        samples, pools, design = Design.of(table, y, **design_options).pooled()
        design = _with_reference(design, reference)
        steps, matrix = fit_steps(table, options, compute, samples=samples, pools=pools)
    test = fit_genes(matrix, design, compute)
    parameters = {"seed": compute.seed, **steps.parameters, **design.parameters}
    if reference is not None:
        parameters["reference"] = design.classes.names[0]
    summary = TableSummary(
        genes=matrix.genes,
        design=design,
        descriptions={gene: text for gene, text in matrix.descriptions.items() if text},
        higher_in=test.higher_in,
        t_scores=test.score,
        left_out=steps.left_out | _uninformative(matrix.genes, test),
        parameters=parameters,
        notes=tuple(messages),
        effects=test.effects(over_first=reference is not None),
        markers=test.markers,
        caveat=steps.caveat(matrix, design),
        symbols=matrix.symbols,
        test=test,
    )
    return matrix, design, summary


def _with_reference(design: Design, reference: object) -> Design:
    if reference is None:
        return design
    if design.is_ordered:
        raise OptionError(f"{option_name('reference')} names a class, but the outcome has none.")
    return replace(design, classes=design.classes.with_first(reference))


def _uninformative(genes: pd.Index, test: GeneTest) -> dict[Any, str]:
    """The constant and the empty genes."""
    constant, empty = genes[test.variance <= 0], genes[np.isnan(test.mean)]
    return dict.fromkeys(constant.tolist(), "constant") | dict.fromkeys(empty.tolist(), "no values")
