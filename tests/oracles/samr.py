"""R's samr, run on a table."""

import shutil
import subprocess
from functools import cache

import numpy as np

SCRIPT = """
suppressMessages(library(samr))
y <- scan("y.txt", quiet = TRUE)
x <- matrix(readBin("x.bin", "double", file.size("x.bin") / 8), ncol = length(y), byrow = TRUE)
kind <- if (max(y) == 2) "Two class unpaired" else "Multiclass"
start <- proc.time()
fit <- samr(list(x = x, y = y, logged2 = TRUE), resp.type = kind, nperms = %d, random.seed = 1)
seconds <- sum((proc.time() - start)[1:2])
deltas <- samr.compute.delta.table(fit)
found <- list(
  d = fit$tt, s0 = fit$s0, pi0 = fit$pi0, expected = fit$evo, deltas = t(deltas),
  labellings = t(if (max(y) == 2) fit$permsy else matrix(y[fit$perms], nrow(fit$perms))),
  seconds = seconds
)
for (name in names(found)) writeBin(as.double(found[[name]]), paste0(name, ".out"))
"""


@cache
def is_installed():
    probe = ["Rscript", "-e", "quit(status = !nzchar(system.file(package = 'samr')))"]
    return bool(shutil.which("Rscript")) and not subprocess.run(probe).returncode


def run_samr(folder, values, codes, permutations):
    """Flat arrays by name, for `values` as samples × genes. `folder` takes the files."""
    values.T.tofile(folder / "x.bin")
    np.savetxt(folder / "y.txt", codes + 1, "%d")
    (folder / "run.R").write_text(SCRIPT % permutations)
    subprocess.run(["Rscript", "run.R"], cwd=folder, check=True, capture_output=True)
    return {path.stem: np.fromfile(path) for path in folder.glob("*.out")}
