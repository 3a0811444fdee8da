"""Clusters for other programs: gene sets as GMT, and an ordered table for TreeView as CDT.

Both writers take `labels`, a Series of cluster numbers by id, from 1, with 0 for none. The
members of a cluster keep their order in it.
"""

import re
from functools import partial
from typing import TextIO

import numpy as np
import pandas as pd

from genesift._core.numbers import format_cells
from genesift._options import Axis
from genesift.io.atomic import Content
from genesift.io.tsv import as_text, quoted
from genesift.matrix import Matrix
from genesift.matrix.sample_names import natural_order

_BREAKS = re.compile(r"[\t\r\n]+")


def cluster_files(labels: pd.Series, matrix: Matrix, of: Axis) -> dict[str, Content]:
    """Both files, by name."""
    return {
        "clusters.gmt": partial(write_gmt, labels),
        "clusters.cdt": partial(write_cdt, labels, matrix, of),
    }


def write_gmt(labels: pd.Series, file: TextIO) -> None:
    """Write a line per cluster: its name, a description, then its members."""
    members: dict[int, list[str]] = {}
    for name, number in zip(labels.index.tolist(), labels.tolist(), strict=True):
        if number:
            members.setdefault(number, []).append(_cell(name))
    for number, names in sorted(members.items()):
        print(f"cluster_{number}", f"size {len(names)}", *names, sep="\t", file=file)


def write_cdt(labels: pd.Series, matrix: Matrix, of: Axis, file: TextIO) -> None:
    """Write `matrix` with genes in rows, and the genes or the samples grouped by cluster.

    Those in no cluster come last; those that `matrix` lacks are skipped. The cluster is in the
    NAME column for genes, and in a CLUSTER row for samples. The other axis is in name order.
    """
    names = matrix.names(of)
    labels = labels[labels.index.isin(names)]
    labels = labels.sort_values(kind="stable", key=lambda ids: ids.where(ids > 0))
    order = names.get_indexer(labels.index)
    clusters = [f"cluster_{number}" if number else "none" for number in labels.tolist()]
    columns = order if of == "samples" else np.array(natural_order(matrix.samples))
    samples = [_cdt_cell(name) for name in matrix.samples[columns]]

    print("UNIQID", "NAME", "GWEIGHT", *samples, sep="\t", file=file)
    if of == "samples":
        print("CLUSTER", "", "", *clusters, sep="\t", file=file)
    print("EWEIGHT", "", "", *["1"] * len(samples), sep="\t", file=file)
    genes = matrix.genes.tolist()
    for row, position in enumerate(order.tolist() if of == "genes" else natural_order(genes)):
        gene = genes[position]
        about = dict.fromkeys(
            filter(None, (matrix.symbols.get(gene), matrix.descriptions.get(gene)))
        )
        name = " ".join(about) or gene
        if of == "genes":
            name = f"{clusters[row]} | {name}"
        cells = format_cells(matrix.values[columns, position], brief=True)
        file.write(f"{_cdt_cell(gene)}\t{_cdt_cell(name)}\t1{cells}\n")


def _cell(text: object) -> str:
    """Both formats are read line by line, so a tab or a line break becomes a space."""
    return as_text(_BREAKS.sub(" ", str(text)))


def _cdt_cell(text: object) -> str:
    """Java TreeView parses double quotes."""
    cell = _cell(text)
    return quoted(cell) if '"' in cell else cell
