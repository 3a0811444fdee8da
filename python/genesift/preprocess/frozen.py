"""Preprocessing that has been learned, and can be repeated."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._runtime import seeds
from genesift._runtime.compute import Compute
from genesift.errors import DataError, listed
from genesift.matrix import Design, Indices, Matrix, Table, as_matrix, match_ids
from genesift.preprocess import steps
from genesift.preprocess.depths import common_shift
from genesift.preprocess.filters import FILTERS, reason
from genesift.preprocess.log_norm import LogNorm
from genesift.preprocess.missing import without_code
from genesift.preprocess.options import Settings
from genesift.preprocess.scale import MIN_GENES, Scale
from genesift.preprocess.workspace import Workspace


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """The steps that were taken on a table, with all that they learned.

    Attributes:
        scale: The table's scale.
        settings: The options, with the automatic choices made.
        genes: Every training gene, in name order.
        dropped_by: Per gene, the place in `FILTERS` of the filter that dropped it, or −1.
        log_floor: The floor of log2, if that is the transform.
        profiles: Per-gene training averages, for the steps that need them.
        log_norm: What "log-norm" learned, if that is the transform.
    """

    scale: Scale
    settings: Settings
    genes: pd.Index
    dropped_by: NDArray[np.int8]
    log_floor: float | None = None
    profiles: steps.Profiles = field(default_factory=dict)
    log_norm: LogNorm | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        """The scale found, the options in force, and the genes that each filter dropped."""
        parameters = {"scale": self.scale, **self.settings}
        if self.log_floor is not None:
            parameters["log_floor"] = self.log_floor
        if dropped := {name: len(places) for name, places in self._dropped().items()}:
            parameters["genes_dropped"] = dropped
        return parameters

    @property
    def left_out(self) -> dict[Any, str]:
        """Each gene that a filter dropped, with the reason."""
        reasons: dict[Any, str] = {}
        for name, places in self._dropped().items():
            reasons |= dict.fromkeys(self.genes[places].tolist(), reason(name, self.settings))
        return reasons

    def _dropped(self) -> dict[str, Indices]:
        """The genes that each filter in force dropped."""
        return {
            name: places
            for place, name in enumerate(FILTERS)
            if len(places := np.flatnonzero(self.dropped_by == place)) or name in self.settings
        }

    @property
    def changes_values(self) -> bool:
        """Whether any step is on, filters apart."""
        switches = ("center_samples", "standardise", "center_genes")
        return (
            self.settings["transform"] != "none"
            or bool(self.settings.keys() & {"floor", "ceiling", "reference_genes"})
            or any(self.settings[name] for name in switches)
        )

    @property
    def sums_pools(self) -> bool:
        """Whether the transform divides by a size, so that pooled samples can be summed first."""
        has_sizes = len(self.genes) >= MIN_GENES or "reference_genes" in self.settings
        transform = self.settings["transform"]
        return bool(transform == "log-cpm" or (transform == "log-norm" and has_sizes))

    def caveat(self, matrix: Matrix, design: Design) -> str | None:
        """What a finding must say if the steps that gave `matrix` may have removed the signal."""
        if "reference_genes" in self.settings:
            return None
        return common_shift(matrix, design, len(self.genes))

    def apply(self, matrix: Table, *, samples: pd.Index | None = None) -> Matrix:
        """Repeat the steps on each sample of another table, on its own.

        Args:
            matrix: The new table. It may lack training genes, and have others.
            samples: The names of the samples to take; by default all.

        Returns:
            Those of its genes that were kept in training, in its own order. With `samples`, the
            samples are in that order and the genes in name order, as in training.
        """
        return self._repeat(as_matrix(matrix), samples, Compute(threads=1))

    def thinned(
        self, table: Matrix, samples: pd.Index, pools: Indices | None, compute: Compute
    ) -> Matrix:
        """The training table after the steps, with its counts thinned to a common depth."""
        return self._repeat(table, samples, compute, pools, thin=True)

    def _repeat(
        self,
        table: Matrix,
        samples: pd.Index | None,
        compute: Compute,
        pools: Indices | None = None,
        *,
        thin: bool = False,
    ) -> Matrix:
        genes, known = self._match(table)
        rows = (
            np.arange(len(table.samples)) if samples is None else table.samples.get_indexer(samples)
        )
        kept, code = self.dropped_by < 0, self.settings.get("missing_code")
        if not self.changes_values:
            genes = genes[kept[known]]
            return without_code(
                table.take(rows, np.sort(genes) if samples is None else genes), code
            )
        work = Workspace(table, genes, known, rows, compute.silent().runner())
        steps.blank(work, code)
        steps.clip(work, self.settings)
        if pools is not None:
            work.pool(pools, mean=False)
        if self.log_norm and thin:
            scales = self.log_norm.scales(work)
            work.thin(self.log_norm.unit, scales, seeds.key(compute.seed, "thinning"))
        elif self.log_norm:
            work.log_norm(self.log_norm.unit, self.log_norm.scales(work))
        steps.take_logs(work, self.log_floor, self.profiles)
        steps.subtract_references(work, self.profiles)
        steps.center_samples(work, self.profiles)
        work.keep(kept)
        steps.standardise(work, self.profiles)
        steps.hold_constants(work, self.profiles)
        steps.center_genes(work, self.profiles)
        return work.to_matrix(as_given=samples is None)

    def _match(self, matrix: Matrix) -> tuple[Indices, Indices]:
        """The shared genes' places in `matrix`, and in `genes`, in the order of the latter."""
        ours, theirs = self.genes, matrix.genes
        places = np.arange(len(ours)) if theirs is ours else theirs.get_indexer(ours)
        if (places < 0).any():
            places = match_ids(ours.tolist(), theirs.tolist())
        known = np.flatnonzero(places >= 0)
        if not len(known):
            raise DataError(
                f"{matrix.source} has none of the training genes. Its ids are {listed(theirs)}; "
                f"training had {listed(ours)}. Use the same kind of id in both."
            )
        return places[known], known
