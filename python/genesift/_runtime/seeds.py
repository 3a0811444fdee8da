"""Independent random streams from one seed."""

import zlib

import numpy as np
from numpy.typing import NDArray

from genesift._core import random as core
from genesift._runtime.checks import seed_number


def key(seed: int, purpose: str) -> bytes:
    """The ChaCha8 key for one purpose, such as "gpas draws". Renaming a purpose changes results."""
    sequence = np.random.SeedSequence(seed_number(seed), spawn_key=(zlib.crc32(purpose.encode()),))
    return sequence.generate_state(8).astype("<u4").tobytes()


def permutations(seed: int, purpose: str, size: int, which: range) -> NDArray[np.uint32]:
    """One row per number in `which`: a permutation of `0..size` that depends on it alone."""
    return core.permutations(key(seed, purpose), size, which.start, which.stop)
