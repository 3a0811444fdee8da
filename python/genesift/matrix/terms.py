"""Nuisance terms, such as batch and age, and the model matrix that holds them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from genesift._core import linear as core
from genesift.errors import DataError, listed
from genesift.matrix.labels import as_numbers
from genesift.matrix.roles import names_a_batch
from genesift.matrix.sheet import Variable
from genesift.matrix.table import Floats, Indices

MAX_CODES = 10
"""Whole numbers 1, 2, 3 … up to this many, which samples share, stand for a factor's levels."""


@dataclass(frozen=True, eq=False)
class Term:
    """A factor or a number to adjust for.

    Attributes:
        name: Its column's name.
        values: Each sample's number, or the position of its level; NaN if it is not known.
        levels: A factor's levels, in order of first appearance; None for a number.
    """

    name: str
    values: Floats
    levels: tuple[str, ...] | None = None

    @classmethod
    def of(cls, variable: Variable) -> Term:
        """A factor if the values are text, categories, batches or codes; otherwise a number."""
        name, values, is_categorical = variable
        numbers = as_numbers(values)
        words = {v for v, x in zip(values, numbers, strict=True) if v is not None and np.isnan(x)}
        if is_categorical or names_a_batch(name) or _are_codes(numbers):
            return cls.factor(name, values)
        if not words:
            return cls(name, numbers)
        if len(set(values)) - len(words) > max(MAX_CODES, len(words)):
            raise DataError(
                f'"{name}" holds numbers, but also {listed(sorted(map(str, words)))}. '
                "Give every sample a number."
            )
        return cls.factor(name, values)

    @classmethod
    def factor(cls, name: str, values: Sequence[Any]) -> Term:
        """The factor with these values, as text."""
        codes, levels = pd.factorize(np.array(values, dtype=object))
        return cls(name, np.where(codes < 0, np.nan, codes), tuple(map(str, levels)))

    def take(self, positions: Indices) -> Term:
        """The term for these samples. The levels keep their meaning."""
        return replace(self, values=self.values[positions])

    def pooled(self, pools: Indices) -> Term:
        """A pool has the mean of a number. Each mixture of a factor's levels is a level."""
        if self.levels is None:
            return Term(self.name, np.bincount(pools, self.values) / np.bincount(pools))
        held: list[list[str]] = [[] for _ in range(pools.max() + 1)]
        for key in np.unique(pools * len(self.levels) + self.values.astype(np.intp)).tolist():
            pool, level = divmod(key, len(self.levels))
            held[pool].append(self.levels[level])
        return Term.factor(self.name, ["+".join(levels) for levels in held])

    def shown(self) -> Any:
        """Each sample's number or level, for a table."""
        if self.levels is None:
            return self.values
        return np.array(self.levels, dtype=object)[self.values.astype(np.intp)]

    def columns(self) -> Floats:
        """Columns × samples: the number about its mean, or an indicator of each level in use."""
        if self.levels is None:
            return np.asarray(self.values - self.values.mean())[None]
        return indicators(self.values)


def _are_codes(numbers: Floats) -> bool:
    codes = np.unique(numbers)
    is_run = codes[0] in (0, 1) and (np.diff(codes) == 1).all()
    return bool(is_run) and 2 < len(codes) <= min(MAX_CODES, len(numbers) / 2)


def indicators(codes: Any) -> Floats:
    """Distinct codes × samples: 1 where the sample has that code."""
    return np.asarray(np.unique(codes)[:, None] == codes, dtype=np.float64)


def columns_of(terms: Sequence[Term], samples: int) -> Floats:
    """Columns × samples, for all the terms."""
    return np.concatenate([np.empty((0, samples)), *(term.columns() for term in terms)])


def linear_model(blocks: Indices | None, terms: Sequence[Term], tested: Floats) -> core.Model:
    """The model with an intercept for each block, the terms, and the `tested` columns × samples."""
    samples = tested.shape[1]
    if blocks is None:
        # Blocks cost next to nothing, so the factor with the most levels stands in for them.
        largest = max(terms, key=lambda term: len(term.levels or ()), default=None)
        blocks = np.zeros(samples, dtype=np.intp)
        if largest is not None and largest.levels:
            blocks = largest.values.astype(np.intp)
            terms = [term for term in terms if term is not largest]
    columns = np.concatenate([columns_of(terms, samples), tested])
    return core.Model(blocks.astype(np.uint32), columns, len(tested))
