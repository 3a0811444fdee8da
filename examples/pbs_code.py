"""Train a PBS code, and store probability vectors in one byte each.

small_hmrc.stats holds ancestral base probabilities that PHAST's `prequel` inferred from an
example alignment in PHAST. Its licence is in small_hmrc.LICENSE.txt.
"""

from pathlib import Path

import numpy as np

import genesift as gs

table = np.loadtxt(Path(__file__).with_name("small_hmrc.stats"))
counts, probabilities = table[:, 0], table[:, 1:]

code = gs.train_pbs_code(probabilities, counts)
print(f"{code.size} letters lose {code.training_error:.6f} bits per position.")

code.save("small_hmrc.code")
code = gs.load_pbs_code("small_hmrc.code")

np.set_printoptions(precision=4, suppress=True, floatmode="fixed")
indices = code.encode(probabilities[:5])
for vector, index, letter in zip(probabilities[:5], indices, code.decode(indices), strict=True):
    print(f"{vector} -> byte {index:3d} -> {letter}")
