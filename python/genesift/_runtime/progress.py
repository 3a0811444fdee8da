"""Progress on stderr: a bar on a terminal, otherwise a timestamped line every 30 seconds."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeAlias

from genesift.errors import OptionError

Callback: TypeAlias = Callable[[int, int], object]
Progress: TypeAlias = Callback | bool | None
"""A function of the steps done and the steps in all, or True to show progress on stderr."""

BAR_DELAY = 0.5
LOG_INTERVAL = 30.0


def as_callback(progress: Progress) -> Callback | None:
    """The function to call for a `progress` argument, if any."""
    if progress is None or isinstance(progress, bool):
        return Display("genesift") if progress else None
    if not callable(progress):
        raise OptionError("progress must be True, False or a function of (done, total).")
    return progress


def log(text: str) -> None:
    """Write one line to stderr, with the time unless that is a terminal."""
    start = "\r\x1b[K" if sys.stderr.isatty() else time.strftime("%Y-%m-%d %H:%M:%S ")
    with suppress(OSError):  # A closed pipe or a full log must not cost the results.
        print(start + text, file=sys.stderr, flush=True)


class Display:
    """A progress callback that draws. A new total or a fall in `done` starts a new stage."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._bar: Any = None
        self._done = self._total = self._done_at_start = 0
        self._started = self._logged = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if total != self._total or done < self._done:
            self.close()
            self._started, self._done_at_start = now, done
        self._done, self._total = done, total
        if done >= total:
            self.close()
        elif sys.stderr.isatty():
            if now - self._started >= BAR_DELAY:
                self._draw()
        elif now - self._logged >= LOG_INTERVAL:
            self._logged = now
            log(f"{self._title}: {done / total:.1%} done, ETA {self._time_left(now)}")

    def close(self) -> None:
        """Remove the bar, if one is showing."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _draw(self) -> None:
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._title,
                total=self._total,
                initial=self._done,
                leave=False,
                dynamic_ncols=True,
                bar_format="{l_bar}{bar}| {remaining} left",
            )
        self._bar.update(self._done - self._bar.n)

    def _time_left(self, now: float) -> str:
        gained = self._done - self._done_at_start
        if not gained:
            return "unknown"
        seconds = (now - self._started) * (self._total - self._done) / gained
        return str(timedelta(seconds=round(min(seconds, 1e12))))
