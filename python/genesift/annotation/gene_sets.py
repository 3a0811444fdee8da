"""Gene sets, matched to the genes of a table by id or by symbol."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io.gene_sets import read_gene_sets
from genesift.io.text import FilePath
from genesift.matrix import Indices, Matrix, match_ids

if TYPE_CHECKING:
    from scipy.sparse import csr_array

GeneSets: TypeAlias = FilePath | Mapping[str, Iterable[Any]]
"""A GMT file, or each set's ids or symbols by its name."""

MIN_MATCHED = 0.1
"""The share of the table's genes, or else of the sets', below which the ids are of two kinds."""


@dataclass(frozen=True, eq=False)
class Membership:
    """Which of a table's genes are in which set.

    Attributes:
        source: What messages call the sets.
        names: The sets' names, in order.
        members: Sets × the distinct genes that the sets name.
        genes: The table's ids.
        places: For each of those, its column of `members`, or -1. Probes of one gene share one.
    """

    source: str
    names: pd.Index
    members: csr_array[Any]
    genes: pd.Index
    places: Indices

    @classmethod
    def of(cls, gene_sets: GeneSets, matrix: Matrix) -> Membership:
        """Match the sets to the table, and refuse ids of another kind before any work."""
        from scipy.sparse import csr_array

        source, sets = _loaded(gene_sets)
        names = sorted(sets)
        listed_ids = np.array(list(chain.from_iterable(sets[name] for name in names)), object)
        codes, spellings = pd.factorize(listed_ids)
        merged, known = pd.factorize(np.array([name.upper() for name in spellings], object))
        rows = np.repeat(np.arange(len(names)), [len(sets[name]) for name in names])
        members = csr_array((np.ones(len(rows)), (rows, merged[codes])), (len(names), len(known)))
        members.data[:] = 1

        ids = [str(gene).partition("~")[0].upper() for gene in matrix.genes.tolist()]
        symbols = [matrix.symbols.get(gene, "").upper() for gene in matrix.genes.tolist()]
        by_id = match_ids(ids, known)
        places = np.where(by_id >= 0, by_id, match_ids(symbols, known))
        matched = int((places >= 0).sum())
        if matched < max(MIN_MATCHED * min(len(ids), len(known)), 1):
            raise DataError(
                f"Only {matched:,} of the {counted(len(ids), 'gene')} in {matrix.source} "
                f"({listed(matrix.genes[:3])}) are in {source} ({listed(spellings[:3])}). Use sets "
                f"with the same kind of id, or give the symbols with {option_name('gene_names')}."
            )
        notes.note(
            f"{matched:,} of {counted(len(ids), 'gene')} are in the "
            f"{counted(len(names), 'gene set')} of {source}."
        )
        return cls(source, pd.Index(names), members, matrix.genes, places)

    def columns_of(self, genes: pd.Index) -> Indices:
        """The column of `members` for each of these genes of the table, or -1."""
        return self.places[self.genes.get_indexer(genes)]


def _loaded(gene_sets: GeneSets) -> tuple[str, dict[str, list[str]]]:
    if isinstance(gene_sets, str | os.PathLike):
        return str(gene_sets), read_gene_sets(gene_sets)
    if not isinstance(gene_sets, Mapping) or any(isinstance(v, str) for v in gene_sets.values()):
        raise OptionError(
            f"{option_name('gene_sets')} must be a GMT file, or map each name to a list of genes."
        )
    sets = {
        str(name): [str(gene) for gene in genes if gene != ""] for name, genes in gene_sets.items()
    }
    return "the gene sets", sets
