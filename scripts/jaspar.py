"""Rewrite the copy of JASPAR CORE that names motifs: `pip install pyjaspar`, then run this."""

from pathlib import Path

import numpy as np
from pyjaspar import jaspardb

TARGET = Path(__file__).parents[1] / "python" / "genesift" / "motif" / "jaspar" / "core.npz"

motifs = jaspardb(release="JASPAR2024").fetch_motifs(collection=["CORE"])
motifs.sort(key=lambda motif: motif.matrix_id)
matrices = [np.transpose([motif.counts[letter] for letter in "ACGT"]) for motif in motifs]
np.savez_compressed(
    TARGET,
    ids=[motif.matrix_id for motif in motifs],
    names=[motif.name for motif in motifs],
    taxa=[motif.tax_group for motif in motifs],
    widths=list(map(len, matrices)),
    counts=np.concatenate(matrices).astype(np.float32),
)
print(f"Wrote {len(motifs):,} matrices to {TARGET}")
