"""A case is a target and a seed: it makes an input in a folder, reads it and checks the result."""

import warnings
from pathlib import Path
from random import Random

from expression import tables
from labels import labels
from legacy import dncmix, pbs
from pipelines import pipelines
from stored import checkpoints, models

from genesift import GenesiftError, notes

TARGETS = {
    target.__name__: target
    for target in (tables, labels, pipelines, pbs, dncmix, models, checkpoints)
}


def run_case(target: str, seed: int, folder: Path) -> str:
    """What came of one case. Any exception is a find, and so is a library's warning."""
    with warnings.catch_warnings(action="error"), notes.sent_to():
        try:
            TARGETS[target](Random(f"{target} {seed}"), folder)
        except GenesiftError:
            return "refused"
    return "read"
