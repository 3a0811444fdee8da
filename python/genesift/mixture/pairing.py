"""Making sure that a training table and a test table speak of the same genes."""

from dataclasses import replace

import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, counted, listed, spell
from genesift.labels import Classes, Labels, labelled
from genesift.matrix import Indices, Matrix, Table, as_matrix, name_order


def training_set(train: Table | None, labels: Labels | None) -> tuple[Matrix, Classes] | None:
    """The labelled training samples in name order, if there are any."""
    if (train is None) != (labels is None):
        raise OptionError(
            f"{spell('train')} and {spell('labels')} go together: the labels are the classes of "
            "the training samples."
        )
    if train is None:
        return None
    if isinstance(labels, Classes):
        return as_matrix(train), labels
    matrix, classes = labelled(train, labels)
    if matrix.source == "the table":
        matrix = replace(matrix, source="the training table")
    return matrix, classes


def shared_genes(train: Matrix, test: Matrix) -> tuple[Indices, Indices, dict[object, str]]:
    """The shared genes' positions in each table, in name order, and the genes in only one."""
    numbered = [_is_numbered(table.genes) for table in (train, test)]
    if all(numbered) and len(train.genes) != len(test.genes):
        raise DataError(
            f"{train.source} has {counted(len(train.genes), 'gene')} and {test.source} has "
            f"{len(test.genes):,}, with no ids to match them by. Give both tables gene ids."
        )
    order = name_order(test.genes)
    places = train.genes.map(str).get_indexer(test.genes[order].map(str))
    in_train, in_test = places[places >= 0], order[places >= 0]
    unnamed = [isinstance(table.genes, pd.RangeIndex) for table in (train, test)]
    too_few = 2 * len(in_test) < min(len(train.genes), len(test.genes))
    if too_few or (any(unnamed) and not train.genes.equals(test.genes)):
        raise DataError(
            f"{test.source} and {train.source} share too few gene ids. The first has "
            f"{listed(test.genes.delete(in_test) if too_few else test.genes)}; the second has "
            f"{listed(train.genes.delete(in_train) if too_few else train.genes)}. "
            "Use the same kind of id in both."
        )
    left_out: dict[object, str] = {}
    for table, shared, other, say in (
        (train, in_train, test, notes.warn),
        (test, in_test, train, notes.note),
    ):
        alone = table.genes.delete(shared)
        if len(alone := alone[name_order(alone)]):
            say(f"Left out {counted(len(alone), 'gene')} not in {other.source}: {listed(alone)}.")
            left_out.update(dict.fromkeys(alone.tolist(), f"not in {other.source}"))
    return in_train, in_test, left_out


def _is_numbered(genes: pd.Index) -> bool:
    """Whether the ids are mere positions, as those of an array or a file of bare numbers are."""
    texts = {str(gene) for gene in genes.tolist()}
    return any(texts == {str(first + i) for i in range(len(genes))} for first in (0, 1))
