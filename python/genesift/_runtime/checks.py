"""Checks of option values, shared by every public call."""

import math
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from genesift.errors import OptionError, listed, option_name

T = TypeVar("T")


def whole_number(option: str, value: object, least: int = 0, most: int = 2**62) -> int:
    """`value` as an int in `least..most`. A float such as 1e6 is accepted."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise OptionError(f"{option_name(option)} must be a whole number, not {value!r}.")
    _check_range(option, int(value), least, most)
    return int(value)


def real_number(
    option: str, value: object, least: float = -math.inf, most: float = math.inf
) -> float:
    """`value` as a finite float in `least..most`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise OptionError(f"{option_name(option)} must be a number, not {value!r}.")
    _check_range(option, float(value), least, most)
    return float(value)


def one_of(option: str, value: T, choices: Any) -> T:
    """`value`, if it is among `choices`: a `Literal` type or a collection."""
    choices = list(get_args(choices) or choices)
    if value not in choices:
        raise OptionError(
            f"{option_name(option)} must be one of {listed(choices, 12)}, not {value!r}."
        )
    return value


def switch(option: str, value: object) -> bool:
    """`value`, if it is True or False."""
    return bool(one_of(option, value, (True, False)))


def seed_number(value: object) -> int:
    """`value` as a seed."""
    return whole_number("seed", value, most=2**64 - 1)


def _check_range(option: str, value: float, least: float, most: float) -> None:
    if value < least:
        raise OptionError(f"{option_name(option)} must be at least {least:,}, not {value:,}.")
    if value > most:
        raise OptionError(f"{option_name(option)} must be at most {most:,}, not {value:,}.")
