"""Making sure that a training table and a test table speak of the same genes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.matrix import Classes, Indices, Labels, Matrix, Table, as_matrix, labelled, name_order
from genesift.matrix.duplicate_ids import repeated_rows
from genesift.matrix.labels import labels_of


def training_set(train: Table | None, labels: Labels | None) -> tuple[Matrix, Classes] | None:
    """The labelled training samples in name order, if there are any."""
    if (train is None) != (labels is None):
        raise OptionError(
            f"{option_name('train')} and {option_name('labels')} go together: the labels are the "
            "classes of the training samples."
        )
    if train is None or labels is None:
        return None
    matrix = as_matrix(train)
    if matrix.source == "the table":
        matrix = replace(matrix, source="the training table")
    if isinstance(labels, Classes):
        return matrix, labels
    given = labels_of(matrix, labels)
    if len(set(given)) == 1 and given[0] is not None:
        # One known class, such as healthy controls, is enough to set new classes against.
        return matrix.in_name_order(), Classes((given[0],), np.zeros(len(given), dtype=np.uint8))
    matrix, design = labelled(matrix, given, no_group=True, no_adjust=True)
    return matrix, design.classes


def shared_genes(train: Matrix, test: Matrix) -> tuple[Indices, Indices, dict[object, str]]:
    """The shared genes' positions in each table, in name order, and the genes in only one."""
    numbers = _numbering(train.genes), _numbering(test.genes)
    if numbers[0] and numbers[1] and numbers[0] != numbers[1]:
        raise DataError(
            f"The genes of {train.source} are numbered {numbers[0][0]} to {numbers[0][-1]}, and "
            f"those of {test.source} {numbers[1][0]} to {numbers[1][-1]}, with no ids to match "
            "them by. Give both tables gene ids."
        )
    order = name_order(test.genes)
    places = train.genes.map(str).get_indexer(test.genes[order].map(str))
    in_train, in_test = places[places >= 0], order[places >= 0]
    unnamed = [
        not table.has_names or isinstance(table.genes, pd.RangeIndex) for table in (train, test)
    ]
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
    repeated = test.genes[in_test].isin(_repeats(train.genes) | _repeats(test.genes))
    if repeated.any():
        ids, remedy = (
            test.genes[in_test[repeated]],
            f"{option_name('merge_repeats')} merges such rows.",
        )
        if repeated.all():
            raise DataError(f"Every shared gene id is repeated, so no row can be matched. {remedy}")
        notes.note(
            f"Left out {counted(len(ids), 'row')} with repeated ids ({listed(ids)}), which cannot "
            f"be matched between two tables. {remedy}"
        )
        left_out.update(dict.fromkeys(ids.tolist(), "its id is repeated"))
    return in_train[~repeated], in_test[~repeated], left_out


def _repeats(genes: pd.Index) -> set[str]:
    """The rows of ids that a file repeated. Read as `id` and `id~2`, they go by their means."""
    return {str(genes[at]) for rows in repeated_rows(genes).values() for at in rows}


def _numbering(genes: pd.Index) -> range | None:
    """The ids, if they are mere positions, as in an array or a file of bare numbers."""
    texts = set(map(str, genes.tolist()))
    numbers = range(len(genes)) if "0" in texts else range(1, len(genes) + 1)
    return numbers if all(str(number) in texts for number in numbers) else None
