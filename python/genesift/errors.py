"""The errors and warnings that genesift raises, and helpers for wording them."""

from collections.abc import Iterable
from contextvars import ContextVar


class GenesiftError(ValueError):
    """A problem that the user can mend; the message says where it is and how."""


class DataError(GenesiftError):
    """An input is damaged, ambiguous or unfit for the method."""


class LimitError(DataError):
    """A job is past a stated limit or would not fit in memory."""


class OptionError(GenesiftError):
    """An option has a wrong value, or options contradict each other."""


class OutputError(GenesiftError):
    """Results cannot be written where they were asked for."""


class GenesiftWarning(UserWarning):
    """The job ran, but something about it needs a look."""


on_command_line = ContextVar("on_command_line", default=False)
_OPPOSITES = {"samples_in_rows": "genes_in_rows"}
"""The switches that the command line turns off by another word than "no"."""


def option_name(option: str, value: object = None) -> str:
    """An option as its user types it: `--label-column x` or `label_column='x'`."""
    if on_command_line.get():
        if value is False:
            return option_name(_OPPOSITES.get(option, f"no_{option}"))
        flag = ("-" if len(option) == 1 else "--") + option.replace("_", "-")
        return flag if value is None or value is True else f"{flag} {value}"
    return option if value is None else f"{option}={value!r}"


def listed(names: Iterable[object], most: int = 5) -> str:
    """The first few names in quotes: `"a", "b" and 3 more`."""
    names = list(names)
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def and_list(parts: Iterable[object]) -> str:
    """Parts of a sentence: `a, b and c`."""
    *others, last = map(str, parts)
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: `1 gene`, `3,051 genes`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
