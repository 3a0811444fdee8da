"""From a gene list, or one cluster, to its promoters."""

import re
from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import pandas as pd

from genesift import notes
from genesift._runtime.checks import whole_number
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.motif.sequences import Sequences
from genesift.result import Result

Genes: TypeAlias = Iterable[Hashable] | Result
"""Gene ids; or a clustering: its result, its `labels`, or a table with `id` and `cluster`."""

_FIELDS = re.compile(r"\||::")
_VERSION = re.compile(r"(?<=\d{6})\.\d+$")


def split_promoters(
    promoters: Sequences, genes: Genes | None, cluster: int | None
) -> tuple[Sequences, Sequences, dict[str, str]]:
    """The promoters of the genes, all others, and the genes that have none (with the reason)."""
    if genes is None:
        if cluster is not None:
            raise OptionError(
                f"{option_name('cluster')} needs {option_name('genes')}: the clusters to pick from."
            )
        return promoters, promoters.where([]), {}
    wanted = _gene_ids(genes, cluster)
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for position, name in enumerate(promoters.given_names):
        exact.setdefault(name, []).append(position)
        for field in _FIELDS.split(name):
            loose.setdefault(_loosely(field), []).append(position)
    found = {gene: exact.get(gene) or loose.get(_loosely(gene), []) for gene in wanted}
    chosen = {position for positions in found.values() for position in positions}
    if not chosen:
        raise DataError(
            f"None of the genes ({listed(wanted, 3)}) names a record of {promoters.source} "
            f"({listed(promoters.given_names, 3)}). Use the same kind of id in both."
        )
    absent = sorted(gene for gene in wanted if not found[gene])
    if absent:
        say = notes.warn if len(absent) > len(wanted) / 10 else notes.note
        say(
            f"No promoter was found for {len(absent):,} of {counted(len(wanted), 'gene')}: "
            f"{listed(absent)}."
        )
    inside = [position in chosen for position in range(len(promoters))]
    others = promoters.where(not flag for flag in inside)
    return promoters.where(inside), others, dict.fromkeys(absent, "no promoter")


def _loosely(name: str) -> str:
    """An id without its letter case or an accession's version."""
    return _VERSION.sub("", name).casefold()


def _gene_ids(genes: Any, cluster: int | None) -> list[str]:
    if isinstance(genes, Result):
        genes = getattr(genes, "labels", None)
    elif isinstance(genes, pd.DataFrame):
        genes = genes.set_index("id")["cluster"] if {"id", "cluster"} <= set(genes) else None
    if isinstance(genes, str | bytes) or not isinstance(genes, Iterable):
        raise OptionError("genes must be a list of ids, or a clustering with cluster=.")
    # Numbers under a plain row count are ids, as Entrez's are.
    is_clustering = (
        isinstance(genes, pd.Series)
        and pd.api.types.is_integer_dtype(genes)
        and (cluster is not None or not pd.api.types.is_integer_dtype(genes.index))
    )
    if is_clustering:
        genes = _members(genes, cluster)
    elif cluster is not None:
        raise OptionError(
            f"{option_name('cluster')} needs a clustering (columns id and cluster), "
            f"but {option_name('genes')} is a plain list. Leave it out to use the whole list."
        )
    ids = list(dict.fromkeys(map(str, genes)))
    if not ids:
        raise DataError("The gene list is empty. Give at least one gene.")
    return ids


def _members(labels: Any, cluster: int | None) -> Iterable[Any]:
    numbers = sorted(set(labels.tolist()) - {0})
    if not numbers:
        raise DataError("No gene is in a cluster. Cluster again with looser settings.")
    choices = f"one from {numbers[0]} to {numbers[-1]}"
    if cluster is None and len(numbers) > 1:
        raise OptionError(
            f"The genes are in {len(numbers):,} clusters. Pick {choices} with "
            f"{option_name('cluster')}."
        )
    cluster = numbers[0] if cluster is None else whole_number("cluster", cluster, 1)
    if cluster not in numbers:
        raise OptionError(f"There is no cluster {cluster}. Pick {choices}.")
    return list(labels.index[labels == cluster])
