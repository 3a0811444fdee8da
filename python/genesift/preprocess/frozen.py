"""Preprocessing that has been learned, and can be saved and repeated."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._options import Transform
from genesift._runtime.checks import one_of, real_number
from genesift.errors import DataError, listed
from genesift.matrix import Floats, Indices, Matrix, Table, as_matrix
from genesift.preprocess.filters import FILTERS
from genesift.preprocess.guard import ScaleGuard
from genesift.preprocess.missing import without_code
from genesift.preprocess.options import checked
from genesift.preprocess.scale import Scale
from genesift.preprocess.workspace import Workspace, changes_values

VERSION = 1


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
    """

    scale: Scale
    settings: Mapping[str, Any]
    genes: pd.Index
    dropped_by: NDArray[np.int8]
    log_floor: float | None
    profiles: Mapping[str, Floats]

    @property
    def parameters(self) -> dict[str, Any]:
        """The scale found, the options in force, and the genes that each filter dropped."""
        parameters = {"scale": self.scale, **self.settings}
        if self.log_floor is not None:
            parameters["log_floor"] = self.log_floor
        if self.settings.keys() & FILTERS.keys():
            parameters["genes_dropped"] = {
                name: int((self.dropped_by == place).sum())
                for place, name in enumerate(FILTERS)
                if name in self.settings
            }
        return parameters

    @property
    def left_out(self) -> dict[Any, str]:
        """Each gene that a filter dropped, with the reason."""
        return {
            gene: reason
            for place, (name, wording) in enumerate(FILTERS.items())
            if name in self.settings
            for reason in [wording.format(self.settings[name])]
            for gene in self.genes[self.dropped_by == place].tolist()
        }

    def apply(self, matrix: Table) -> Matrix:
        """Repeat the steps on each sample of another table, on its own.

        Args:
            matrix: The new table. It may lack training genes, and have others.

        Returns:
            Those of its genes that were kept in training, in its own order.
        """
        matrix = without_code(as_matrix(matrix), self.settings.get("missing_code"))
        genes, known = self._match(matrix)
        kept = self.dropped_by < 0
        if not changes_values(self.settings):
            return matrix.take(genes=np.sort(genes[kept[known]]))
        work = Workspace(matrix, genes, known, np.arange(len(matrix.samples)))
        work.clip(self.settings)
        work.take_logs(self.log_floor, self.profiles)
        work.center_samples(self.profiles)
        work.keep(kept)
        work.standardise(self.profiles)
        work.hold_constants(self.profiles)
        work.center_genes(self.profiles)
        return work.to_matrix()

    def _match(self, matrix: Matrix) -> tuple[Indices, Indices]:
        """The shared genes' places in `matrix`, and in `genes`, in the order of the latter."""
        ours, theirs = self.genes, matrix.genes
        if ours.inferred_type != theirs.inferred_type or ours.inferred_type.startswith("mixed"):
            ours, theirs = ours.map(str), theirs.map(str)
        places = np.arange(len(ours)) if theirs is ours else theirs.get_indexer(ours)
        known = np.flatnonzero(places >= 0)
        if not len(known):
            raise DataError(
                f"{matrix.source} has none of the training genes. Its ids are {listed(theirs)}; "
                f"training had {listed(ours)}. Use the same kind of id in both."
            )
        return places[known], known


@dataclass(frozen=True, eq=False, repr=False)
class Preprocessing(Steps):
    """Steps that can be saved, and that notice a later table on another scale.

    Attributes:
        guard: What the training values looked like.
    """

    guard: ScaleGuard

    def off_scale(self, matrix: Table) -> NDArray[np.bool_]:
        """Per sample, whether it seems unlogged where training was logged, or the reverse.

        Args:
            matrix: The new table, before `apply`.
        """
        matrix = without_code(as_matrix(matrix), self.settings.get("missing_code"))
        genes, known = self._match(matrix)
        order = np.argsort(genes)
        return self.guard.off_scale(matrix.take(genes=genes[order]).values.T, known[order])

    def to_json(self) -> dict[str, Any]:
        """Everything learned, as JSON types. Gene ids become text."""
        return {
            "version": VERSION,
            "settings": dict(self.settings),
            "log_floor": self.log_floor,
            "scale": self.scale,
            "level": self.guard.level,
            "least_ratio": self.guard.least_ratio,
            "genes": [str(gene) for gene in self.genes.tolist()],
            "dropped_by": self.dropped_by.tolist(),
            "telltales": self.guard.rates.astype(int).tolist(),
            "profiles": {name: profile.tolist() for name, profile in self.profiles.items()},
        }

    @classmethod
    def from_json(cls, saved: Any) -> Preprocessing:
        """Undo `to_json`.

        Args:
            saved: What `to_json` returned.

        Raises:
            DataError: If it is damaged, or from a later release.
        """
        try:
            if saved["version"] == VERSION:
                return _restored(saved)
        except KeyError as error:
            raise DataError(f"The saved preprocessing lacks {error}. Train again.") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = str(error).rstrip(".")
            raise DataError(f"The saved preprocessing is damaged: {cause}. Train again.") from None
        raise DataError(
            f"The saved preprocessing has version {saved['version']!r}, but this release reads "
            f"{VERSION}. Upgrade genesift."
        )


def _restored(saved: Mapping[str, Any]) -> Preprocessing:
    settings = checked(saved["settings"])
    transform = one_of("transform", settings["transform"], get_args(Transform)[1:])
    genes = pd.Index(list(saved["genes"]))
    if genes.inferred_type != "string" or not genes.is_unique:
        raise ValueError("its gene ids must be distinct texts")
    dropped_by = _numbers(saved, "dropped_by", len(genes))
    filters = [place for place, name in enumerate(FILTERS) if name in settings]
    if not np.isin(dropped_by, [-1, *filters]).all():
        raise ValueError("dropped_by names a filter that was not used")
    kept = int((dropped_by < 0).sum())
    sizes = {
        "count_shares": (transform == "log-cpm") * len(genes),
        "levels": settings["center_samples"] * len(genes),
        "standard_means": settings["standardise"] * kept,
        "standard_squares": settings["standardise"] * kept,
        "gene_means": settings["center_genes"] * kept,
    }
    if "floors" in saved["profiles"]:
        sizes["floors"] = 2
    if "constant" in saved["profiles"]:
        sizes |= {"constant": kept, "constant_levels": kept}
    profiles = {name: _numbers(saved["profiles"], name, n) for name, n in sizes.items() if n}
    floor = real_number("log_floor", saved["log_floor"], 5e-324) if transform == "log2" else None
    guard = ScaleGuard(
        one_of("scale", saved["scale"], Scale),
        real_number("level", saved["level"]),
        _numbers(saved, "telltales", len(genes)),
        real_number("least_ratio", saved["least_ratio"], 0),
    )
    dropped = dropped_by.astype(np.int8)
    return Preprocessing(guard.scale, settings, genes, dropped, floor, profiles, guard)


def _numbers(saved: Mapping[str, Any], name: str, size: int) -> Floats:
    numbers = np.array(saved[name], dtype=np.float64)
    if numbers.shape != (size,) or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must hold {size:,} numbers")
    return numbers
