"""The letters and places of a motif's sites."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.io.motifs import GENOME_COLUMNS
from genesift.io.regions import Locus
from genesift.matrix import Floats
from genesift.motif.sequences import Sequences


def aligned(
    sequences: Sequences, places: NDArray[np.int64], width: int
) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The counts and the codes of sites that are given as rows (sequence, start, reverse)."""
    windows = b"".join(sequences.codes[row][at : at + width] for row, at, _ in places.tolist())
    codes = np.frombuffer(windows, np.uint8).reshape(-1, width)
    codes = np.where(places[:, 2:], 3 - codes[:, ::-1], codes)
    return np.stack([(codes == letter).sum(axis=0) for letter in range(4)], axis=1), codes


def site_table(
    sequences: Sequences, places: NDArray[np.int64], codes: NDArray[np.uint8], bits: Floats
) -> pd.DataFrame:
    """`Motif.sites`."""
    width, rows = codes.shape[1], places.tolist()
    spelt = np.frombuffer(sequences.alphabet.encode(), np.uint8)[codes].tobytes().decode()
    table = {
        "sequence": [sequences.names[row] for row, _, _ in rows],
        "start": places[:, 1],
        "end": places[:, 1] + width,
        "strand": ["+-"[reverse] for _, _, reverse in rows],
        "site": [spelt[at : at + width] for at in range(0, len(spelt), width)],
        "score": bits.round(3),
    }
    loci = [Locus.of(sequences.given_names[row], len(sequences.codes[row])) for row, _, _ in rows]
    if not any(loci):
        return pd.DataFrame(table)
    in_genome = [
        _in_genome(locus, start, width, reverse) if locus else (None,) * 4
        for locus, (_, start, reverse) in zip(loci, rows, strict=True)
    ]
    table.update(zip(GENOME_COLUMNS, zip(*in_genome, strict=True), strict=True))
    return pd.DataFrame(table).astype({"genome_start": "Int64", "genome_end": "Int64"})


def _in_genome(locus: Locus, start: int, width: int, reverse: int) -> tuple[str, int, int, str]:
    first = locus.end - start - width if locus.reverse else locus.start + start
    return locus.chromosome, first, first + width, "+-"[reverse ^ locus.reverse]
