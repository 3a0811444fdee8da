"""The one copy of a table that the steps work on, in training and afterwards."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genesift.matrix import Floats, Indices, Matrix, gather
from genesift.preprocess import steps
from genesift.preprocess.blocks import blocks, parts

Profiles = Mapping[str, Floats]


def changes_values(settings: Mapping[str, Any]) -> bool:
    """Whether any step is on, filters apart."""
    switches = (settings[name] for name in ("center_samples", "standardise", "center_genes"))
    clipped = "floor" in settings or "ceiling" in settings
    return settings["transform"] != "none" or clipped or any(switches)


class Workspace:
    """Genes × samples in a fixed order, so that sums round alike whatever a file's order.

    A step whose profile is absent does nothing. With `overwrite`, a table that is already in
    that order serves as the copy.

    Attributes:
        genes: Each row's place in `matrix`.
        known: Each row's place in the profiles.
        samples: Each column's place in `matrix`.
    """

    def __init__(
        self,
        matrix: Matrix,
        genes: Indices,
        known: Indices,
        samples: Indices,
        *,
        overwrite: bool = False,
    ) -> None:
        self.matrix, self.genes, self.known, self.samples = matrix, genes, known, samples
        if overwrite:
            self.values = matrix.take(samples, genes).by_gene()
        else:
            self.values = gather(matrix.values.T, genes, samples)

    def clip(self, settings: Mapping[str, Any]) -> None:
        if "floor" in settings or "ceiling" in settings:
            for part in parts(self.values):
                np.clip(part, settings.get("floor"), settings.get("ceiling"), out=part)

    def take_logs(self, floor: float | None, profiles: Profiles) -> None:
        if floor is not None:
            steps.log2(self.values, floor)
        elif "count_shares" in profiles:
            steps.log_cpm(self.values, profiles["count_shares"], self.known)

    def center_samples(self, profiles: Profiles) -> None:
        if "levels" in profiles:
            steps.center_samples(
                self.values, profiles["levels"], self.known, profiles.get("floors")
            )

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Keep these of the training genes. Later profiles cover them alone."""
        rows = np.flatnonzero(kept[self.known])
        if len(rows) < len(self.values):
            self.values = gather(self.values, rows, np.arange(len(self.samples)))
        self.genes, self.known = self.genes[rows], (np.cumsum(kept) - 1)[self.known[rows]]

    def standardise(self, profiles: Profiles) -> None:
        if "standard_means" in profiles:
            moments = profiles["standard_means"], profiles["standard_squares"]
            steps.standardise(self.values, *moments, self.known)

    def hold_constants(self, profiles: Profiles) -> None:
        if "constant" in profiles:
            rows = np.flatnonzero(profiles["constant"][self.known])
            levels = profiles["constant_levels"][self.known[rows], None]
            self.values[rows] = np.where(np.isnan(self.values[rows]), np.nan, levels)

    def center_genes(self, profiles: Profiles) -> None:
        if "gene_means" in profiles:
            for genes in blocks(len(self.values)):
                self.values[genes] -= profiles["gene_means"][self.known[genes], None]

    def to_matrix(self) -> Matrix:
        """The values in the order of the table that they came from."""
        samples, genes = self.matrix.samples[self.samples], self.matrix.genes[self.genes]
        worked = replace(self.matrix, data=self.values.T, samples=samples, genes=genes)
        return worked.take(np.argsort(self.samples), np.argsort(self.genes))
