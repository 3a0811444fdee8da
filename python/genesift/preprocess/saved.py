"""Preprocessing that has been saved, or can be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._options import Transform
from genesift._runtime.checks import one_of, real_number, switch
from genesift.errors import DataError
from genesift.matrix import Floats, Table, as_matrix
from genesift.preprocess.filters import FILTERS, UNSET_FILTERS
from genesift.preprocess.frozen import Steps
from genesift.preprocess.guard import ScaleGuard
from genesift.preprocess.log_norm import LogNorm
from genesift.preprocess.missing import without_code
from genesift.preprocess.options import checked
from genesift.preprocess.scale import Scale

VERSION = 2
"""Version 1 is the same but for `log-norm`, reference genes and a list of genes."""


@dataclass(frozen=True, eq=False, repr=False)
class Preprocessing(Steps):
    """Steps that can be saved, and that notice a later table on another scale.

    Attributes:
        guard: What the training values looked like.
    """

    guard: ScaleGuard = field(kw_only=True)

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
        saved = {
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
        if self.log_norm:
            saved["log_norm"] = vars(self.log_norm) | {"levels": self.log_norm.levels.tolist()}
        return saved

    @classmethod
    def from_json(cls, saved: Any) -> Preprocessing:
        """Undo `to_json`.

        Args:
            saved: What `to_json` returned.

        Raises:
            DataError: If it is damaged, or from a later release.
        """
        try:
            if saved["version"] in (1, VERSION):
                return _restored(saved)
        except KeyError as error:
            raise DataError(f"The saved preprocessing lacks {error}. Train again.") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = str(error).rstrip(".")
            raise DataError(f"The saved preprocessing is damaged: {cause}. Train again.") from None
        raise DataError(
            f"The saved preprocessing has version {saved['version']!r}, but this release reads "
            f"1 to {VERSION}. Upgrade genesift."
        )


def _restored(saved: Mapping[str, Any]) -> Preprocessing:
    settings = checked(saved["settings"])
    transform = one_of("transform", settings["transform"], get_args(Transform)[1:])
    genes = pd.Index(list(saved["genes"]))
    if genes.inferred_type != "string" or not genes.is_unique:
        raise ValueError("its gene ids must be distinct texts")
    dropped_by = _numbers(saved, "dropped_by", len(genes))
    filters = [place for place, name in enumerate(FILTERS) if name in {*settings, *UNSET_FILTERS}]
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
    if "reference_genes" in settings and transform != "log-norm":
        sizes |= {"references": len(genes), "reference_levels": len(genes)}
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
    log_norm = _log_norm(saved["log_norm"], len(genes)) if transform == "log-norm" else None
    return Preprocessing(
        guard.scale, settings, genes, dropped, floor, profiles, log_norm, guard=guard
    )


def _log_norm(saved: Mapping[str, Any], genes: int) -> LogNorm:
    if ((levels := _numbers(saved, "levels", genes)) < 0).any():
        raise ValueError("levels must not be negative")
    unit, base = (real_number(name, saved[name], 5e-324) for name in ("unit", "base"))
    return LogNorm(unit, levels, switch("by_totals", saved["by_totals"]), base)


def _numbers(saved: Mapping[str, Any], name: str, size: int) -> Floats:
    numbers = np.array(saved[name], dtype=np.float64)
    if numbers.shape != (size,) or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must hold {size:,} numbers")
    return numbers
