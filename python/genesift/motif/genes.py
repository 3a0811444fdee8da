"""From a gene list, or from clusters of genes, to their promoters."""

import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import pandas as pd

from genesift import _options, notes
from genesift._runtime.checks import whole_number
from genesift.annotation.clusters import best_of_each_cluster
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io.gene_names import GeneNames, symbols_of
from genesift.motif.sequences import Sequences
from genesift.result import Result

Genes: TypeAlias = Iterable[Hashable] | Result
"""Gene ids; or a clustering: its result, its `labels`, or a table with `id` and `cluster`."""

_BEDTOOLS_MARKS = re.compile(r"::|\([+.-]?\)$")
_VERSION = re.compile(r"(?<=\d{6})\.\d+$")


class Group(NamedTuple):
    """Sequences to search together: their positions, their cluster, and its best gene set."""

    positions: list[int]
    cluster: int | None = None
    gene_set: str | None = None


def gene_groups(
    promoters: Sequences,
    genes: Genes | None,
    cluster: int | None,
    gene_names: GeneNames | None,
    left_out: dict[str, str],
) -> list[Group]:
    """The promoters of the list, of the cluster, or of each cluster that is large enough.

    Genes that have no promoter, or too small a cluster, are added to `left_out`.
    """
    if genes is None:
        if cluster is not None or gene_names is not None:
            option = option_name("gene_names" if cluster is None else "cluster")
            raise OptionError(f"{option} needs {option_name('genes')}: the genes to pick from.")
        return [Group(list(range(len(promoters))))]
    table = _chosen(_as_table(genes, cluster), cluster)
    found = _promoters_of(table, promoters, _symbols(table, promoters, gene_names))
    left_out.update((gene, "no promoter") for gene, positions in found.items() if not positions)
    if "cluster" not in table:
        return [Group(sorted(set().union(*found.values())))]
    groups, several = [], table["cluster"].nunique() > 1
    for _, members in table.groupby("cluster"):
        positions = sorted(set().union(*(found[gene] for gene in members["id"])))
        if several and len(positions) < _options.MIN_CLUSTER_PROMOTERS:
            left_out.update((gene, "in a small cluster") for gene in members["id"] if found[gene])
        else:
            first = members.iloc[0]
            groups.append(Group(positions, int(first["cluster"]), first.get("gene_set") or None))
    if not groups:
        raise DataError(
            f"No cluster has {_options.MIN_CLUSTER_PROMOTERS} promoters or more. Cluster again "
            f"with looser settings, or pick a cluster with {option_name('cluster')}."
        )
    return groups


def _as_table(genes: object, cluster: int | None) -> pd.DataFrame:
    """The `id` of each gene, as text, and its `cluster`, `symbol` and `gene_set` if known."""
    if isinstance(genes, Result):
        tables = genes.tables()
        genes = with_gene_sets(tables.get("clusters", pd.DataFrame()), tables.get("gene_sets"))
    # Numbers under a plain row count are ids, as Entrez's are.
    elif (
        isinstance(genes, pd.Series)
        and pd.api.types.is_integer_dtype(genes)
        and (cluster is not None or not pd.api.types.is_integer_dtype(genes.index))
    ):
        genes = pd.DataFrame({"id": genes.index, "cluster": genes.to_numpy()})
    elif isinstance(genes, Iterable) and not isinstance(genes, str | bytes | pd.DataFrame):
        genes = pd.DataFrame({"id": pd.Series(list(genes), dtype=object)})
    if not isinstance(genes, pd.DataFrame) or "id" not in genes:
        raise OptionError("genes must be a list of ids, or a clustering.")
    if not len(genes):
        raise DataError("The gene list is empty. Give at least one gene.")
    return genes.assign(id=list(map(str, genes["id"])))


def with_gene_sets(clusters: pd.DataFrame, gene_sets: pd.DataFrame | None) -> pd.DataFrame:
    """The table of a clustering, with the best significant `gene_set` of each gene's cluster."""
    if gene_sets is None or "cluster" not in gene_sets or "cluster" not in clusters:
        return clusters
    best = best_of_each_cluster(gene_sets.sort_values("p_value", kind="stable"))
    names = dict(zip(best["cluster"], best["set"], strict=True))
    return clusters.assign(gene_set=[names.get(number, "") for number in clusters["cluster"]])


def _chosen(table: pd.DataFrame, cluster: int | None) -> pd.DataFrame:
    """The rows of one cluster, or of all. Cluster 0 holds the genes that are in none."""
    if "cluster" not in table:
        if cluster is not None:
            raise OptionError(
                f"{option_name('cluster')} needs a clustering (columns id and cluster), "
                f"but {option_name('genes')} is a plain list. Leave it out to use the whole list."
            )
        return table
    table = table[table["cluster"].fillna(0) != 0]
    numbers = sorted(set(table["cluster"]))
    if not numbers:
        raise DataError("No gene is in a cluster. Cluster again with looser settings.")
    if cluster is None:
        return table
    if whole_number("cluster", cluster, 1) not in numbers:
        raise OptionError(
            f"There is no cluster {cluster}. Pick one from {numbers[0]} to {numbers[-1]}."
        )
    return table[table["cluster"] == cluster]


def _symbols(
    table: pd.DataFrame, promoters: Sequences, gene_names: GeneNames | None
) -> dict[str, str]:
    """The symbols of the genes and of the promoters, one of which may be named by them already."""
    if gene_names is None:
        return {}
    first_ids = [re.split(r"[|:(]", name)[0] for name in promoters.given_names]
    symbols: dict[str, str] = {}
    with suppress(DataError):
        symbols = symbols_of(first_ids, gene_names, promoters.source)
    try:
        return symbols | symbols_of(table["id"].tolist(), gene_names, "the list")
    except DataError:
        if not symbols:
            raise
        return symbols


def _promoters_of(
    table: pd.DataFrame, promoters: Sequences, symbols: Mapping[str, str]
) -> dict[str, list[int]]:
    """The positions of each gene's promoters: by its id or, failing that, by its symbol."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for position, name in enumerate(promoters.given_names):
        exact.setdefault(name, []).append(position)
        fields = _fields(name)
        for field in filter(None, {*fields, *map(symbols.get, fields)}):
            loose.setdefault(_loosely(field), []).append(position)
    own_symbols = table["symbol"].fillna("") if "symbol" in table else [""] * len(table)
    found: dict[str, list[int]] = {}
    for gene, symbol in zip(table["id"], own_symbols, strict=True):
        names = (gene, symbols.get(gene, ""), str(symbol))
        matches = (exact.get(gene), *(loose.get(_loosely(name)) for name in names))
        found[gene] = next(filter(None, matches), [])
    absent = sorted(gene for gene, positions in found.items() if not positions)
    if len(absent) > 0.9 * len(found):
        how_many = "None" if len(absent) == len(found) else f"Only {len(found) - len(absent):,}"
        raise DataError(
            f"{how_many} of the genes ({listed(absent, 3)}) can be found among the names in "
            f"{promoters.source} ({listed(promoters.given_names, 3)}). Use the same kind of id in "
            f"both, or link the two with {option_name('gene_names')}."
        )
    if absent:
        say = notes.warn if len(absent) > len(found) / 10 else notes.note
        say(
            f"No promoter was found for {len(absent):,} of {counted(len(found), 'gene')}: "
            f"{listed(absent)}."
        )
    return found


def _fields(name: str) -> list[str]:
    """The ids in a promoter's name, such as `ENSG00000141510|TP53::chr17:100-600(-)`."""
    parts = _BEDTOOLS_MARKS.split(name)
    return [*parts, *(field for part in parts if "|" in part for field in part.split("|"))]


def _loosely(name: str) -> str:
    """An id without its letter case or an accession's version."""
    return _VERSION.sub("", name).casefold()
