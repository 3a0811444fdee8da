"""Finding a model's genes in another table, by id or by symbol."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from genesift import notes
from genesift.errors import counted
from genesift.matrix import Indices, Matrix, match_ids


@dataclass(frozen=True)
class GeneMatch:
    """Where a table holds the genes that training had.

    Attributes:
        ids: The training ids that it has.
        places: The position of each among its genes, or among its `names` if it has those.
        names: With a match by symbol, the number of each of the table's genes' symbol.
    """

    ids: pd.Index
    places: Indices
    names: Indices | None = None

    @classmethod
    def of(cls, matrix: Matrix, ids: pd.Index, symbols: Mapping[Any, str]) -> Self:
        """Match by id, unless symbols find over twice as many genes."""
        places = match_ids(ids, matrix.genes)
        found = places >= 0
        if 2 * found.sum() < len(ids) and (symbols or matrix.symbols):
            names, distinct = _names(matrix.genes, matrix.symbols).factorize()
            by_name = pd.Index(distinct).get_indexer(_names(ids, symbols))
            if (named := by_name >= 0).sum() > 2 * found.sum():
                notes.note(f"Matched {counted(named.sum(), 'gene')} to {matrix.source} by symbol.")
                return cls(ids[named], by_name[named], names)
        return cls(ids[found], places[found])

    def apply(self, matrix: Matrix) -> Matrix:
        """Some samples of the table, under the training ids. Genes with one symbol are averaged."""
        if self.names is None:
            return replace(matrix.take(genes=self.places), genes=self.ids)
        means = pd.DataFrame(matrix.values.T).groupby(self.names).mean().to_numpy()
        return Matrix(means[self.places].T, matrix.samples, self.ids, source=matrix.source)


def as_text(names: pd.Index) -> pd.Index:
    """Ids as a model stores them."""
    return names if names.inferred_type == "string" else names.map(str)


def _names(ids: pd.Index, symbols: Mapping[Any, str]) -> pd.Index:
    """Each gene's symbol, or its id if it has none, in one letter case."""
    return pd.Index([str(symbols.get(gene) or gene).upper() for gene in ids.tolist()])
