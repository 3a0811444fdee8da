"""The result of `select_genes`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift._options import Q_LEVEL, Method
from genesift.matrix import Design, Indices, Matrix, Survival
from genesift.notes import Note
from genesift.pairs.discretised import CutSet
from genesift.result import Result, left_out_table, with_descriptions
from genesift.selection.finding import NO_SIGNAL, gene_sets_sentence, sentences
from genesift.selection.ranking import Ranking
from genesift.selection.summary import TableSummary

TOP_GENES_KEPT = 50
VARIABLE_GENES_KEPT = 500
MAX_SAMPLES_KEPT = 2000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Selection(Result):
    """Genes ranked by how well they tell the classes apart.

    Attributes:
        genes: `rank`, `gene`, `score`, `q_value`, `higher_in` and the method's own columns; then
            the linear model's `log2_fold_change`, `mean` and `p_value`, and for survival the
            `hazard_ratio`.
        markers: With three classes or more, the genes that are higher in each than in the rest:
            `class`, `rank`, `gene`, `log2_fold_change` and `q_value`.
        sets: The best sets of genes, if the method searches for them.
        modules: The pairs that act together, with their modules, if the method searches for them.
        gene_sets: With `gene_sets=`: each `set` with its number of `genes`, `p_value`, `q_value`,
            `direction` and `correlation`, and with three classes or more, the `class`.
        details: The method's further tables, such as `null` and `sam_delta`.
        design: The samples as analysed. Its `to_frame()` gives their outcome, groups and terms.
        top_values: Samples × the 50 best genes, as analysed. After a merge these are states.
        variable_values: Up to 2,000 samples × the 500 most variable genes. Empty after a merge.
        t_scores: Each ranked gene's moderated t (F for more classes), to compare the ranking with.
        caveat: What the finding says about the normalisation, if anything.
        cut_sets: The values and cuts of each significant pair and triple, up to 100.
    """

    genes: pd.DataFrame
    markers: pd.DataFrame
    sets: pd.DataFrame
    modules: pd.DataFrame
    details: Mapping[str, pd.DataFrame]
    design: Design
    top_values: pd.DataFrame
    variable_values: pd.DataFrame
    t_scores: pd.Series
    gene_sets: pd.DataFrame | None = None
    caveat: str | None = None
    cut_sets: Sequence[CutSet] = ()

    @property
    def labels(self) -> pd.Series[Any]:
        """The class of each sample. A measure is cut into classes numbered from 1."""
        return self.design.classes.as_series(self.design.samples)

    @property
    def significant(self) -> pd.DataFrame:
        """The rows of `genes` with q ≤ 0.1."""
        return self.genes[self.genes["q_value"] <= Q_LEVEL]

    @property
    def comparison(self) -> str:
        """What `log2_fold_change` compares, as in "treated over control"."""
        measure, (first, second, *others) = self.design.measure, self.design.classes.names
        if isinstance(measure, Survival):
            return "per event more than expected"
        if measure:
            return f"per unit of {measure.name}"
        if not others:
            return f"{second} over {first}"
        has_reference = "reference" in self.parameters
        return (
            f"the furthest class over {first}" if has_reference else "the top class over the rest"
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """`genes`, then `markers` and the tables of the method."""
        optional = {"markers": self.markers, "sets": self.sets, "modules": self.modules}
        present = {name: table for name, table in optional.items() if len(table.columns)}
        tested = {} if self.gene_sets is None else {"gene_sets": self.gene_sets}
        return {"genes": self.genes, **present, **tested, **self.details}

    def finding(self) -> str:
        """How many genes are significant, and which lead."""
        method, permutations = self.parameters["method"], self.parameters.get("permutations")
        found = sentences(method, self.design, self.genes, self.sets, self.modules, permutations)
        parts = list(found)
        if self.gene_sets is not None:
            has_sets = (self.gene_sets["q_value"] <= Q_LEVEL).any()
            parts = [sentence for sentence in parts if not (has_sets and sentence == NO_SIGNAL)]
            parts.append(gene_sets_sentence(self.gene_sets))
        return " ".join(filter(None, [*parts, self.caveat]))


def as_selection(
    summary: TableSummary,
    method: Method,
    ranking: Ranking,
    matrix: Matrix,
    notes: Iterable[Note],
    gene_sets: pd.DataFrame | None = None,
) -> Selection:
    """Name a ranking's genes. `matrix` has the values to show, of all the ranked genes at least."""
    order, ids = ranking.order, summary.genes[ranking.order]
    columns = {**ranking.columns, **summary.effects}
    genes = pd.DataFrame(
        {
            "rank": np.arange(len(order)) + 1,
            "gene": ids,
            "score": ranking.score[order],
            "q_value": ranking.q_value[order],
            "higher_in": pd.Index(_class_names(summary.design))[summary.higher_in[order]],
            **{name: column[order] for name, column in columns.items()},
        }
    )
    details, top = dict(ranking.tables), order[:TOP_GENES_KEPT]
    if matrix.genes is not summary.genes:
        top = matrix.genes.get_indexer(ids[:TOP_GENES_KEPT])
    return Selection(
        genes=with_descriptions(genes, "gene", summary.descriptions),
        markers=_markers(summary),
        sets=details.pop("sets", pd.DataFrame()),
        modules=details.pop("modules", pd.DataFrame()),
        details=details,
        design=summary.design,
        top_values=_values(matrix, None, top),
        variable_values=_variable_values(summary, matrix),
        t_scores=pd.Series(summary.t_scores[order], index=ids, name="t"),
        gene_sets=gene_sets,
        symbols=summary.symbols,
        caveat=summary.caveat,
        cut_sets=ranking.cut_sets,
        parameters={"method": method, **ranking.parameters, **summary.parameters},
        notes=tuple(notes),
        left_out=left_out_table(_left_out(summary, order)),
    )


def _class_names(design: Design) -> Sequence[Any]:
    """What `higher_in` calls each class. Of a measure's, it names only the two ends."""
    if design.measure is None:
        return design.classes.names
    what = "risk" if isinstance(design.measure, Survival) else design.measure.name
    return [f"low {what}"] + [f"high {what}"] * (len(design.classes.names) - 1)


def _markers(summary: TableSummary) -> pd.DataFrame:
    if summary.markers is None:
        return pd.DataFrame()
    changes, t, q_values = summary.markers
    orders = [np.argsort(-row, kind="stable")[: np.count_nonzero(row > 0)] for row in t]
    classes = np.repeat(np.arange(len(t)), [len(order) for order in orders])
    genes = np.concatenate(orders)
    markers = pd.DataFrame(
        {
            "class": pd.Index(summary.design.classes.names)[classes],
            "rank": np.concatenate([np.arange(len(order)) + 1 for order in orders]),
            "gene": summary.genes[genes],
            "log2_fold_change": changes[classes, genes],
            "q_value": q_values[classes, genes],
        }
    )
    return with_descriptions(markers, "gene", summary.descriptions)


def _variable_values(summary: TableSummary, matrix: Matrix) -> pd.DataFrame:
    if summary.test is None:
        return pd.DataFrame()
    variance = np.nan_to_num(summary.test.variance)
    genes = np.flatnonzero(variance >= np.sort(variance)[-VARIABLE_GENES_KEPT:][0])
    count = len(matrix.samples)
    kept = min(count, MAX_SAMPLES_KEPT)
    return _values(matrix, np.arange(kept) * count // kept, genes[:VARIABLE_GENES_KEPT])


def _values(matrix: Matrix, samples: Indices | None, genes: Indices) -> pd.DataFrame:
    part = matrix.take(samples, genes)
    return pd.DataFrame(part.values, index=part.samples, columns=part.genes, copy=part is matrix)


def _left_out(summary: TableSummary, order: Indices) -> dict[Any, str]:
    """The genes that a filter dropped, and those that the method did not rank."""
    reasons = dict(summary.left_out)
    for gene in summary.genes.delete(order).tolist():
        reasons.setdefault(gene, "too few values, or too little spread")
    for gene in summary.genes[order[~(np.abs(summary.t_scores[order]) > 0)]].tolist():
        reasons.pop(gene, None)
    return reasons
