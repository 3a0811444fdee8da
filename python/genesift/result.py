"""What every analysis returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from genesift.notes import Note


def left_out_table(reasons: Mapping[Any, str] | None = None) -> pd.DataFrame:
    """The genes, samples or sequences that took no part, each with its reason."""
    return pd.DataFrame(list((reasons or {}).items()), columns=["id", "reason"])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """The outcome of an analysis.

    Attributes:
        parameters: The values really used, automatic choices included, as JSON types.
        notes: What was done to the data, and any warnings.
        left_out: What took no part (`id`), and why (`reason`).
    """

    parameters: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    left_out: pd.DataFrame = field(default_factory=left_out_table)

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name, the main one first."""

    @abstractmethod
    def finding(self) -> str:
        """The outcome in a few plain sentences."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.finding()}>"
