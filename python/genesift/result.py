"""What every analysis returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genesift.notes import Note

if TYPE_CHECKING:
    from os import PathLike

    from matplotlib.figure import Figure

# pandas takes longer to build an empty table than a small job takes to run.
_NONE_LEFT_OUT = pd.DataFrame(columns=["id", "reason"])


def left_out_table(reasons: Mapping[Any, str] | None = None) -> pd.DataFrame:
    """The genes, samples or sequences that took no part, each with its reason."""
    if not reasons:
        return _NONE_LEFT_OUT.copy()
    ids, why = (np.fromiter(part, object, len(reasons)) for part in (reasons, reasons.values()))
    return pd.DataFrame({"id": ids, "reason": why}, copy=False).infer_objects()


def with_descriptions(
    table: pd.DataFrame, column: str, descriptions: Mapping[Any, str], heading: str = "description"
) -> pd.DataFrame:
    """`table`, with a last column that describes the genes in `column`, if there is any to give."""
    if descriptions:
        table[heading] = [descriptions.get(gene, "") for gene in table[column].tolist()]
    return table


_SYMBOL_COLUMNS = {
    "gene": "symbol",
    "id": "symbol",
    "gene_a": "symbol_a",
    "gene_b": "symbol_b",
    "center": "center_symbol",
    "nearest": "nearest_symbol",
    "partner": "partner_symbol",
    "partners": "partner_symbols",
    "genes": "symbols",
}
"""The columns that hold gene ids, and the heading of their symbols. Plurals list several."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """The outcome of an analysis.

    Attributes:
        parameters: The values really used, automatic choices included, as JSON types.
        notes: What was done to the data, and any warnings.
        left_out: What took no part (`id`), and why (`reason`).
        symbols: The gene symbols by id, where they are known. Tables get them as last columns,
            and figures and findings show them in place of the ids.
    """

    parameters: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    left_out: pd.DataFrame = field(default_factory=left_out_table)
    symbols: Mapping[Any, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, pd.DataFrame) and isinstance(value.index, pd.RangeIndex):
                vars(self)[name] = self._with_symbols(value)

    def _with_symbols(self, table: pd.DataFrame) -> pd.DataFrame:
        for column, heading in _SYMBOL_COLUMNS.items() if self.symbols else ():
            if column not in table or heading in table:
                continue
            cells = table[column].tolist()
            if not heading.endswith("s"):
                table = table.assign(**{heading: [self.symbols.get(gene, "") for gene in cells]})
            elif table[column].dtype.kind == "O":
                named = [",".join(self.names_of(genes.split(","))) for genes in cells]
                table = table.assign(**{heading: named})
        return table

    def names_of(self, genes: Iterable[object]) -> list[str]:
        """Each gene's symbol, or its id if it has none.

        Args:
            genes: The ids.
        """
        return [self.symbols.get(gene) or str(gene) for gene in genes]

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name, the main one first."""

    @abstractmethod
    def finding(self) -> str:
        """The outcome in a few plain sentences."""

    @property
    def figures(self) -> tuple[str, ...]:
        """The names of the figures, the main one first; none in which nothing is significant."""
        from genesift.report.commands import find_report

        return report.names if (report := find_report(self)) else ()

    def plot(self, name: str | None = None, number: int | None = None) -> Figure:
        """Draw a figure. A notebook shows it, and its `savefig` writes SVG, PDF or PNG.

        Args:
            name: One of `figures`; by default, the main one.
            number: For "cluster", "pair" and "logo": which one, from 1.
        """
        from genesift.report.commands import report_of

        return report_of(self).plot(name, number)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the report as one self-contained HTML page.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        from genesift.report.page import save_page

        save_page(self, path)

    def _repr_html_(self) -> str:
        from genesift.report.page import notebook_view

        return notebook_view(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.finding()}>"
