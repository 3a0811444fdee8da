"""What a job tells its user along the way.

A method calls `note` or `warn` and never prints. In Python a note is logged and a warning is a
`GenesiftWarning`; the command line shows both on stderr. Results and reports keep both.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from genesift.errors import GenesiftWarning


class Note(NamedTuple):
    """One thing that was done to the data, or that needs a look."""

    text: str
    is_warning: bool = False


def _show_in_python(message: Note) -> None:
    if message.is_warning:
        warnings.warn(message.text, GenesiftWarning, stacklevel=5)
    else:
        import logging

        logging.getLogger("genesift").info(message.text)


Listener = Callable[[Note], object]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=(_show_in_python,))


def note(text: str) -> None:
    """Say what was done to the data."""
    _say(Note(text))


def warn(text: str) -> None:
    """Say that something needs a look."""
    _say(Note(text, is_warning=True))


def _say(message: Note) -> None:
    for listener in _listeners.get():
        listener(message)


@contextmanager
def sent_to(*listeners: Listener) -> Iterator[None]:
    """Give notes to these listeners alone. With none, a repeated inner step stays silent."""
    token = _listeners.set(listeners)
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def collect() -> Iterator[list[Note]]:
    """Keep a copy of each note made inside the block."""
    messages: list[Note] = []
    with sent_to(*_listeners.get(), messages.append):
        yield messages
