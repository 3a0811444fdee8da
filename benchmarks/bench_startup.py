"""How soon `--help` answers, beside the time that Python takes to import pandas."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from harness import Row, command, seconds

REPEATS = 5


def run() -> Iterator[Row]:
    importing = partial(subprocess.run, [sys.executable, "-c", "import pandas"], check=True)
    theirs = seconds(importing, REPEATS)
    for words in ("--help", "select --help", "pbs train --help"):
        ours = seconds(partial(command, *words.split()), REPEATS)
        detail = f"{ours:.3g} s against {theirs:.3g} s"
        yield Row(
            f"genesift {words}", "import pandas", ours / theirs, 0.5, "× the time", True, detail
        )
