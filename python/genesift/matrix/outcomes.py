"""Outcomes that are not classes: a number, or the time to an event."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift.errors import DataError, listed, option_name
from genesift.matrix.labels import Classes, as_numbers
from genesift.matrix.sheet import Variable
from genesift.matrix.table import Floats, Indices

ORDERED_CLASSES = 5

_EVENT = "true t yes y event dead died death deceased relapse relapsed recurred progressed"
_NO_EVENT = "false f no n none censored censor alive living diseasefree"
_EVENT_WORDS = dict.fromkeys(_EVENT.split(), 1) | dict.fromkeys(_NO_EVENT.split(), 0)


@dataclass(frozen=True, eq=False)
class Continuous:
    """A number for each sample."""

    name: str
    values: Floats

    @classmethod
    def of(cls, outcome: Variable) -> Continuous:
        """The outcome, if it is numbers that vary."""
        values = _numbers(outcome, option_name("continuous", True))
        if len(np.unique(values)) < 2:
            raise DataError(f'"{outcome.name}" must vary between the samples, but it does not.')
        return cls(outcome.name, values)

    def take(self, positions: Indices) -> Continuous:
        """The outcome of these samples."""
        return Continuous(self.name, self.values[positions])

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """The outcome as columns of a table."""
        return {"outcome": self.values}


@dataclass(frozen=True, eq=False)
class Survival:
    """Each sample's time of follow-up, and whether it ended in the event."""

    name: str
    time: Floats
    event: NDArray[np.bool_]

    @classmethod
    def of(cls, time: Variable, event: Variable) -> Survival:
        """The outcome, if the times are not negative and the events say yes or no."""
        events = _events(event)
        times = _numbers(time, option_name("event_column"))
        if (times < 0).any():
            raise DataError(f'"{time.name}" must be a time, but it holds {times.min():g}.')
        survival = cls(time.name, times, events)
        if len(np.unique(survival.values)) < 2:
            raise DataError(
                f'"{event.name}" and "{time.name}" show no event while another sample was still '
                "at risk, so there is nothing to compare."
            )
        return survival

    @cached_property
    def values(self) -> Floats:
        """The martingale residual: the event, less the Nelson–Aalen hazard up to its time."""
        times, hazards = self.hazards()
        return np.asarray(self.event - np.cumsum(hazards)[np.searchsorted(times, self.time)])

    def hazards(self) -> tuple[Floats, Floats]:
        """Each distinct time, and the share of those still at risk who have the event then."""
        times, moments, leaving = np.unique(self.time, return_inverse=True, return_counts=True)
        at_risk = np.cumsum(leaving[::-1])[::-1]
        return times, np.asarray(np.bincount(moments, self.event) / at_risk)

    def take(self, positions: Indices) -> Survival:
        """The outcome of these samples."""
        return Survival(self.name, self.time[positions], self.event[positions])

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """The outcome as columns of a table."""
        return {"time": self.time, "event": self.event}


Measure: TypeAlias = Continuous | Survival


def ordered_classes(measure: Measure) -> Classes:
    """Up to five classes of about equal size, numbered from 1, from the lowest values up.

    Equal values share a class, and a class has two samples on average at the least.
    """
    _, places, counts = np.unique(measure.values, return_inverse=True, return_counts=True)
    middles = 2 * np.cumsum(counts) - counts
    wanted = min(ORDERED_CLASSES, max(len(places) // 2, 2))
    used, codes = np.unique(middles * wanted // (2 * len(places)), return_inverse=True)
    return Classes(tuple(range(1, len(used) + 1)), codes[places].astype(np.uint8))


def _numbers(outcome: Variable, option: str) -> Floats:
    numbers = as_numbers(outcome.values)
    if np.isnan(numbers).any():
        words = dict.fromkeys(outcome.values[at] for at in np.flatnonzero(np.isnan(numbers)))
        raise DataError(
            f'With {option} the labels must be numbers, but "{outcome.name}" holds '
            f"{listed(words)}. Leave a cell empty where the number is not known."
        )
    return numbers


def _events(event: Variable) -> NDArray[np.bool_]:
    """As R's `Surv` does, this reads 0 and 1, or 1 and 2."""
    codes = {value: _event_code(value) for value in dict.fromkeys(event.values)}
    found = set(codes.values())
    if not (found <= {0, 1} or found == {1, 2}):
        problem = f"has {len(codes):,} values" if len(codes) > 2 else "does not say which is which"
        raise DataError(
            f'The event column "{event.name}" {problem}: {listed(sorted(map(str, codes)))}. '
            "It must hold 1 for an event and 0 for a censored time."
        )
    happened = 2 if 2 in found else 1
    return np.array([codes[value] == happened for value in event.values], dtype=bool)


def _event_code(value: object) -> int | None:
    """cBioPortal writes "1:DECEASED"."""
    text = str(value).casefold()
    if number := re.fullmatch(r"(\d)(\.0*|:.*)?", text):
        return int(number[1])
    return _EVENT_WORDS.get("".join(filter(str.isalnum, text)))
