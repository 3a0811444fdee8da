"""A table cut into states for the scans."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift._options import StateScheme
from genesift._runtime.compute import Compute
from genesift._runtime.memory import require_memory
from genesift.errors import counted, option_name
from genesift.matrix import Indices, Matrix
from genesift.preprocess.states import Cuts, States, fit_states

BYTES_PER_VALUE = 4
"""Two schemes, and a copy of each."""


class Scheme(NamedTuple):
    """One way to cut the genes."""

    cuts: Cuts
    states: States


class CutSet(NamedTuple):
    """What a figure of a pair or triple needs: samples × its genes, and their cuts."""

    values: pd.DataFrame
    cuts: Cuts


@dataclass(frozen=True, eq=False)
class Discretised:
    """The genes that have two states or more, which are at `columns` of `values`.

    Expression is also split at the median, since that and three states each miss patterns which
    the other finds. The first scheme is the one that was asked for.
    """

    values: Matrix
    columns: Indices
    schemes: tuple[Scheme, ...]

    @classmethod
    def of(cls, values: Matrix, states: StateScheme, compute: Compute) -> Discretised:
        """Cut these values as they are."""
        samples, genes = values.shape
        require_memory(
            BYTES_PER_VALUE * samples * genes,
            f"Searching {counted(genes, 'gene')} × {counted(samples, 'sample')} for interactions",
            f"Keep fewer genes with {option_name('most_variable')}, or test single genes with "
            f"{option_name('method', 'moderated')}.",
        )
        fitted = [fit_states(values, states, compute.silent())]
        if fitted[0][0].scheme not in ("given", "median"):
            fitted.append(fit_states(values, "median", compute.silent()))
        columns = np.flatnonzero(sum(np.ptp(states, axis=1) for _, states in fitted))
        schemes = (Scheme(cuts.take(columns), states[columns]) for cuts, states in fitted)
        return cls(values, columns, tuple(schemes))

    @property
    def scheme(self) -> str:
        """The name of the first scheme."""
        return self.schemes[0].cuts.scheme

    def cut_set(self, scheme: Scheme, genes: Indices) -> CutSet:
        """The set of the genes at these positions among `columns`."""
        values = self.values.take(genes=self.columns[genes]).to_frame().copy()
        return CutSet(values, scheme.cuts.take(genes))
