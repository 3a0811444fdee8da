"""The result of `select_genes`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift._options import Q_LEVEL, Method
from genesift._stats.significance import P_LEVEL
from genesift.errors import counted, option_name
from genesift.matrix import Floats, Indices
from genesift.notes import Note
from genesift.result import Result, left_out_table, with_descriptions
from genesift.selection.methods import SELECTORS
from genesift.selection.ranking import Ranking
from genesift.selection.summary import TableSummary

TOP_GENES_KEPT = 50
MANY_GENES = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Selection(Result):
    """Genes ranked by how well they tell the classes apart.

    Attributes:
        genes: `rank`, `gene`, `score`, `q_value`, `higher_in`, then the method's own columns.
        sets: The best sets that GPAS returned. Empty for other methods.
        modules: The pairs that GPAS returned together, with their modules. Empty for others.
        details: The method's further tables, such as `null` and `sam_delta`.
        labels: The class of each sample.
        top_values: Samples × the 50 best genes, as analysed. After a merge these are states.
        t_scores: Each ranked gene's Welch t (F for more classes), to compare the ranking with.
    """

    genes: pd.DataFrame
    sets: pd.DataFrame
    modules: pd.DataFrame
    details: Mapping[str, pd.DataFrame]
    labels: pd.Series
    top_values: pd.DataFrame
    t_scores: pd.Series

    def tables(self) -> dict[str, pd.DataFrame]:
        """`genes`, then the tables of the method."""
        interactions = {"sets": self.sets, "modules": self.modules}
        present = {name: table for name, table in interactions.items() if len(table.columns)}
        return {"genes": self.genes, **present, **self.details}

    def finding(self) -> str:
        """How many genes are significant, and which lead."""
        sizes = self.labels.value_counts(sort=False).sort_index()
        *others, last = (f"{name} (n = {size})" for name, size in sizes.items())
        between = f"between {', '.join(others)} and {last}"
        total = counted(len(self.genes), "gene")
        leaders = f"The top genes are {', '.join(map(str, self.genes['gene'].head(3)))}."
        if self.genes["q_value"].isna().all():
            return f"Ranked {total} by their difference {between}, without a test. {leaders}"
        called = int((self.genes["q_value"] <= Q_LEVEL).sum())
        verb = "differ" if called > 1 else "differs"
        text = (
            f"{f'{called:,}' if called else 'None'} of {total} {verb} {between} at q ≤ {Q_LEVEL}."
        )
        interactions = list(self._interactions())
        if called or interactions:
            return " ".join([text, leaders, *interactions])
        if SELECTORS[self.parameters["method"]].is_search and self._many_differ_alone():
            return (
                f"{text} Yet many differ one by one. Use {option_name('method', 't')}, which has "
                "more power here."
            )
        return f"{text} There is no evidence of signal."

    def _interactions(self) -> Iterator[str]:
        if len(self.sets) and (best := self.sets.iloc[0])["p_value"] <= P_LEVEL:
            yield f"The best set is {best['genes']} (family-wise p = {best['p_value']:.2g})."
        if len(self.modules) and (modules := int(self.modules["module"].max())):
            yield f"{counted(modules, 'module is', 'modules are')} significant."

    def _many_differ_alone(self) -> bool:
        """By Benjamini and Hochberg's rule, at the fewest degrees of freedom that t or F has."""
        from scipy import stats

        sizes = self.labels.value_counts()
        f = self.t_scores.dropna().to_numpy() ** (2 if len(sizes) == 2 else 1)
        p_values = np.nan_to_num(stats.f.sf(f, len(sizes) - 1, sizes.min() - 1), nan=1.0)
        return int((stats.false_discovery_control(p_values) <= Q_LEVEL).sum()) > MANY_GENES


def as_selection(
    summary: TableSummary,
    method: Method,
    ranking: Ranking,
    values_of: Callable[[Indices], Floats],
    notes: Iterable[Note],
) -> Selection:
    """Name a ranking's genes. `values_of` gives samples × the genes at some positions."""
    order, names = ranking.order, pd.Index(summary.design.classes.names)
    ids = summary.genes[order]
    columns = {"log2_fold_change": ranking.effect, "p_value": ranking.p_value, **ranking.columns}
    genes = pd.DataFrame(
        {
            "rank": np.arange(len(order)) + 1,
            "gene": ids,
            "score": ranking.score[order],
            "q_value": ranking.q_value[order],
            "higher_in": names[summary.higher_in[order]],
            **{name: column[order] for name, column in columns.items() if column is not None},
        }
    )
    unranked = dict.fromkeys(summary.genes.delete(order), "too few values, or too little spread")
    reasons = {gene: reason for gene, reason in summary.left_out.items() if gene not in ids}
    details = dict(ranking.tables)
    top = order[:TOP_GENES_KEPT]
    return Selection(
        genes=with_descriptions(genes, "gene", summary.descriptions),
        sets=details.pop("sets", pd.DataFrame()),
        modules=details.pop("modules", pd.DataFrame()),
        details=details,
        labels=summary.design.classes.as_series(summary.design.samples),
        top_values=pd.DataFrame(
            values_of(top), index=summary.design.samples, columns=summary.genes[top]
        ),
        t_scores=pd.Series(summary.t_scores[order], index=ids, name="t"),
        parameters={"method": method, **ranking.parameters, **summary.parameters},
        notes=tuple(notes),
        left_out=left_out_table(unranked | reasons),
    )
