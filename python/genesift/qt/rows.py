"""The genes or samples of a table, made ready to correlate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from genesift._core.qt import Profiles
from genesift._options import Axis, Similarity
from genesift._runtime.checks import one_of, switch, whole_number
from genesift._runtime.compute import Compute
from genesift.errors import DataError, OptionError, counted, option_name
from genesift.matrix import Floats, Indices, Matrix, name_order
from genesift.notes import note, warn
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.qt.sparse import near_empty

MIN_VALUES = 3


def other_axis(of: Axis) -> Axis:
    """The axis along which the rows have their values."""
    return "samples" if of == "genes" else "genes"


@dataclass(frozen=True)
class Measure:
    """How two rows are compared. A `min_overlap` of None stands for half of the columns."""

    similarity: Similarity
    absolute: bool
    min_overlap: int | None

    def __post_init__(self) -> None:
        one_of("similarity", self.similarity, Similarity)
        switch("absolute", self.absolute)
        if self.min_overlap is not None:
            whole_number("min_overlap", self.min_overlap, MIN_VALUES)


class Rows:
    """The preprocessed rows of a table. Rows and columns are both taken in name order.

    Attributes:
        matrix: The table after preprocessing, in its own order.
        ids: The name of each row.
        order: The position in `matrix` of each row.
        columns: The position in `matrix` of each column that takes part.
    """

    def __init__(
        self,
        table: Matrix,
        of: Axis,
        measure: Measure,
        preprocessing: PreprocessOptions,
        compute: Compute,
        columns: pd.Index | None = None,
        *,
        drop_near_empty: bool = False,
    ) -> None:
        if of == "samples" and preprocessing.get("transform") != "none":
            # Differences in level between genes would make every two samples look alike.
            preprocessing = {"center_genes": True, **preprocessing}
        self.of, self._measure, self._runner = of, measure, compute.runner()
        self._preprocessing, self.matrix = fit_steps(table, preprocessing, compute, any_size=True)
        self._near_empty = table.genes[:0]
        if drop_near_empty:
            self._drop_near_empty(table)
        self.order = name_order(self.matrix.names(of))
        self.ids = self.matrix.names(of)[self.order]
        across = self.matrix.names(other_axis(of))
        self.columns = name_order(across)
        if columns is not None:
            self.columns = self.columns[across.isin(columns)[self.columns]]

        width, kind = len(self.columns), other_axis(of)[:-1]
        self.min_overlap = int(measure.min_overlap or max(MIN_VALUES, (width + 1) // 2))
        if width < MIN_VALUES:
            raise DataError(
                f"Correlating {of} needs at least {MIN_VALUES} {kind}s, but {table.source} "
                f"gives {width}."
            )
        if self.min_overlap > width:
            raise OptionError(
                f"{option_name('min_overlap', self.min_overlap)} is more than the "
                f"{counted(width, kind)} in {table.source}."
            )

    def _drop_near_empty(self, table: Matrix) -> None:
        found = table.genes[near_empty(table, self._preprocessing.log_floor)]
        dropped = self.matrix.genes.isin(found) if len(found) else np.zeros(0, bool)
        if dropped.any() and not dropped.all():
            self._near_empty = self.matrix.genes[dropped]
            self.matrix = self.matrix.take(genes=np.flatnonzero(~dropped))
            note(
                f"Left out {counted(len(self._near_empty), 'gene')} detected in too few samples "
                f"to correlate; {option_name('over', 0)} keeps all that are detected in any."
            )

    @property
    def values(self) -> Floats:
        """Rows × columns, in the order of `matrix`."""
        return self.matrix.values.T if self.of == "genes" else self.matrix.values

    @property
    def working_bytes(self) -> int:
        """The table, a copy, a shuffled copy, and the packed rows."""
        return self.values.size * (8 + 8 + 8 + 6)

    @cached_property
    def profiles(self) -> Profiles:
        """The rows, for the kernels."""
        return self._profiles(self.values, self.order)

    def target(self, values: Floats) -> Profiles:
        """One more row, with a value for each column of `matrix`, under the same measure."""
        return self._profiles(values[np.newaxis], np.zeros(1, np.intp))

    def signed_sample(self, most: int) -> tuple[Profiles, int]:
        """At most so many rows, evenly spaced by name, whose signs count; and their number."""
        count = min(most, len(self.order))
        rows = self.order[np.arange(count) * len(self.order) // count]
        return self._profiles(self.values, rows, signed=True), count

    def _profiles(self, values: Floats, rows: Indices, *, signed: bool = False) -> Profiles:
        similarity, absolute = self._measure.similarity, bool(self._measure.absolute) and not signed
        return Profiles(
            values, rows, self.columns, similarity, absolute, self.min_overlap, self._runner
        )

    def faults(self, profiles: Profiles) -> dict[int, str]:
        """Why each row of `profiles` that has no correlation with any other has none."""
        reasons = (
            "",
            f"fewer than {self.min_overlap} values",
            "constant",
            "constant but for one value",
        )
        codes = profiles.faults()
        return {row: reasons[codes[row]] for row in np.flatnonzero(codes).tolist()}

    @cached_property
    def left_out(self) -> dict[Any, str]:
        """Each row that takes no part, with the reason."""
        faults = self.faults(self.profiles)
        counts = pd.Series(list(faults.values()), dtype=object).value_counts().sort_index()
        why = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        if len(faults) == len(self.ids):
            warn(f"None of the {self.of} in {self.matrix.source} can be correlated ({why}).")
        elif faults:
            note(f"Left out {counted(len(faults), self.of[:-1])} with no correlation ({why}).")
        unfit = dict(zip(self.ids[list(faults)].tolist(), faults.values(), strict=True))
        rare = dict.fromkeys(self._near_empty.tolist(), "detected in too few samples")
        return {**self._preprocessing.left_out, **rare, **unfit} if self.of == "genes" else unfit

    @property
    def parameters(self) -> dict[str, Any]:
        """The choices made so far, as JSON types."""
        return {
            "of": self.of,
            "similarity": self._measure.similarity,
            "absolute": bool(self._measure.absolute),
            "min_overlap": self.min_overlap,
            **self._preprocessing.parameters,
        }


def measure_name(parameters: Mapping[str, Any]) -> str:
    """The similarity in words, from a result's `parameters`."""
    name = {"pearson": "", "spearman": "Spearman ", "jackknife": "jackknife "}
    return f"{'absolute ' * parameters['absolute']}{name[parameters['similarity']]}correlation"
