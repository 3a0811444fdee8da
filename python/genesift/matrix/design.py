"""The design of a study: its samples, their outcome and groups, and how labels are permuted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._runtime import seeds
from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix.labels import Classes, Labels, labels_of
from genesift.matrix.table import Indices, Matrix, Table, as_matrix, name_order


@dataclass(frozen=True, eq=False)
class Design:
    """What is known of the labelled samples, which are in name order.

    Attributes:
        samples: Their names.
        classes: The outcome.
        groups: The number of each sample's patient or batch, if samples are not independent.
            Groups are numbered by their first sample, so their names do not matter.
    """

    samples: pd.Index
    classes: Classes
    groups: Indices | None = None

    @classmethod
    def of(cls, matrix: Matrix, y: Labels, *, group: Labels | None = None) -> Design:
        """Join the labels and groups to the samples of `matrix`, and leave out the unlabelled."""
        labels = labels_of(matrix, y)
        order = name_order(matrix.samples).tolist()
        kept = [at for at in order if labels[at] is not None]
        if unlabelled := [matrix.samples[at] for at in order if labels[at] is None]:
            notes.note(
                f"Left out {counted(len(unlabelled), 'sample')} with no label: "
                f"{listed(unlabelled)}."
            )
        classes = Classes.of([labels[at] for at in kept])
        groups = None if group is None else _group_numbers(matrix, group, kept)
        return cls(matrix.samples[kept], classes, groups)

    def take(self, positions: Indices) -> Design:
        """The design of the samples at these positions."""
        groups = None if self.groups is None else self.groups[positions]
        return Design(self.samples[positions], self.classes.take(positions), groups)

    def permutations(self, seed: int, purpose: str, which: range) -> NDArray[np.uint32]:
        """For each number in `which`, the sample from which each sample takes its outcome."""
        return seeds.permutations(seed, purpose, len(self.samples), which)


def labelled(X: Table, y: Labels, *, group: Labels | None = None) -> tuple[Matrix, Design]:
    """The samples of `X` that have a label, with both axes in name order, and their design."""
    matrix = as_matrix(X)
    design = Design.of(matrix, y, group=group)
    return matrix.take(matrix.samples.get_indexer(design.samples), name_order(matrix.genes)), design


def _group_numbers(matrix: Matrix, group: Labels, kept: list[int]) -> Indices:
    try:
        names = np.array(labels_of(matrix, group), dtype=object)
    except DataError as error:
        raise DataError(f"{option_name('group')} does not fit the samples. {error}") from None
    groups, _ = pd.factorize(names[kept])
    if (groups < 0).any():
        raise DataError(
            f"{option_name('group')} gives no group for "
            f"{listed(matrix.samples[kept][groups < 0])}. "
            "Give a sample that stands alone a group of its own."
        )
    return groups
