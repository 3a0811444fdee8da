"""The result of `select_genes`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift._stats.significance import P_LEVEL
from genesift.errors import counted, option_name
from genesift.matrix import Floats, Indices
from genesift.notes import Note
from genesift.result import Result, left_out_table, with_descriptions
from genesift.selection.ranking import Ranking
from genesift.selection.summary import TableSummary

Q_LEVEL = 0.1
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
        gpas = self.parameters["method"] == "gpas"
        interactions = {"sets": self.sets, "modules": self.modules} if gpas else {}
        return {"genes": self.genes, **interactions, **self.details}

    def finding(self) -> str:
        """The leading genes, and whether anything is significant."""
        sizes = self.labels.value_counts(sort=False).sort_index()
        classes = ", ".join(f"{name}: {size}" for name, size in sizes.items())
        leaders = ", ".join(map(str, self.genes["gene"].head(3)))
        text = f"Of {counted(len(self.genes), 'gene')} ranked ({classes}), first come {leaders}."
        if self.genes["q_value"].isna().all():
            return f"{text} Significance was not tested."
        called = int((self.genes["q_value"] <= Q_LEVEL).sum())
        sets = int((self.sets["p_value"] <= P_LEVEL).sum()) if len(self.sets) else 0
        modules = int(self.modules["module"].max()) if len(self.modules) else 0
        if called:
            text += f" {counted(called, 'gene has', 'genes have')} q ≤ {Q_LEVEL}."
        elif sets or modules:
            text += f" No single gene has q ≤ {Q_LEVEL}."
        elif self.parameters["method"] in ("gpas", "pairs") and self._many_differ_alone():
            return (
                f"{text} No gene has q ≤ {Q_LEVEL} by this method, yet many differ one by one. "
                f"Use {option_name('method', 't')}, which has more power here."
            )
        else:
            return f"{text} No gene has q ≤ {Q_LEVEL}: there is no evidence of signal."
        if sets:
            best = self.sets.iloc[0]
            text += f" The best set is {best['genes']} (family-wise p = {best['p_value']:.2g})."
        if modules:
            text += f" {counted(modules, 'module is', 'modules are')} significant."
        return text

    def _many_differ_alone(self) -> bool:
        """By Benjamini and Hochberg's rule, at the fewest degrees of freedom that t or F has."""
        from scipy.special import fdtrc

        sizes = self.labels.value_counts()
        f = np.sort(self.t_scores.dropna() ** (2 if len(sizes) == 2 else 1))[::-1]
        p_values = fdtrc(len(sizes) - 1, sizes.min() - 1, f)
        passes = p_values <= Q_LEVEL * np.arange(1, len(f) + 1) / len(f)
        return bool(passes[MANY_GENES:].any())


def as_selection(
    subject: TableSummary,
    method: str,
    ranking: Ranking,
    values_of: Callable[[Indices], Floats],
    notes: Iterable[Note],
) -> Selection:
    """Name a ranking's genes. `values_of` gives samples × the genes at some positions."""
    order, names = ranking.order, pd.Index(subject.classes.names)
    ids = subject.genes[order]
    genes = pd.DataFrame(
        {
            "rank": np.arange(len(order)) + 1,
            "gene": ids,
            "score": ranking.score[order],
            "q_value": ranking.q_value[order],
            "higher_in": names[subject.higher_in[order]],
            **{name: column[order] for name, column in ranking.columns.items()},
        }
    )
    unranked = dict.fromkeys(subject.genes.delete(order), "too few values, or too little spread")
    reasons = {gene: reason for gene, reason in subject.left_out.items() if gene not in ids}
    details = dict(ranking.tables)
    top = order[:TOP_GENES_KEPT]
    return Selection(
        genes=with_descriptions(genes, "gene", subject.descriptions),
        sets=details.pop("sets", pd.DataFrame()),
        modules=details.pop("modules", pd.DataFrame()),
        details=details,
        labels=subject.classes.as_series(subject.samples),
        top_values=pd.DataFrame(values_of(top), index=subject.samples, columns=subject.genes[top]),
        t_scores=pd.Series(subject.t_scores[order], index=ids, name="t"),
        parameters={"method": method, **ranking.parameters, **subject.parameters},
        notes=tuple(notes),
        left_out=left_out_table(unranked | reasons),
    )
