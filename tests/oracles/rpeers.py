"""limma, edgeR, DESeq2 and survival, run on a table."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

PACKAGES = ("limma", "edgeR", "DESeq2", "survival")

PRELUDE = """
sheet <- read.csv("sheet.csv", stringsAsFactors = TRUE)
x <- matrix(readBin("x.bin", "double", file.size("x.bin") / 8), ncol = nrow(sheet), byrow = TRUE)
x[is.nan(x)] <- NA
rownames(x) <- seq_len(nrow(x))
formula <- %s
model <- model.matrix(formula, sheet)
tested <- which(attr(model, "assign") == max(attr(model, "assign")))
counts <- function() {
  y <- DGEList(x)
  calcNormFactors(y[filterByExpr(y, model), , keep.lib.sizes = FALSE])
}
top <- function(fit) {
  found <- topTable(fit, tested, number = Inf, sort.by = "none")
  data.frame(found, p = found$P.Value, q = found$adj.P.Val, prior_df = fit$df.prior)
}
suppressMessages(library(%s))
start <- proc.time()
found <- { %s }
found$seconds <- sum((proc.time() - start)[1:2])
write.csv(found, "found.csv")
"""

METHODS = {
    "limma": ("limma", "top(eBayes(lmFit(x, model)))"),
    "voom": ("edgeR", "top(eBayes(lmFit(voom(counts(), model), model)))"),
    "edgeR": (
        "edgeR",
        """fit <- glmQLFTest(glmQLFit(estimateDisp(counts(), model), model), tested)
        with(fit$table, data.frame(logFC, p = PValue, q = p.adjust(PValue, "BH"),
          row.names = rownames(fit)))""",
    ),
    "DESeq2": (
        "DESeq2",
        """fit <- results(DESeq(DESeqDataSetFromMatrix(round(x), sheet, formula), quiet = TRUE))
        data.frame(logFC = fit$log2FoldChange, p = fit$pvalue, q = fit$padj)""",
    ),
    # The formula gives the covariates and strata, and the sheet has `time` and `event`.
    "coxph": (
        "survival",
        """data.frame(t(apply(x, 1, function(gene) {
          rows <- cbind(sheet, gene)[!is.na(gene), ]
          without <- update(covariates, Surv(time, event) ~ .)
          whole <- update(without, . ~ . + gene)
          start <- c(coef(coxph(without, rows, ties = "breslow")), 0)
          score <- coxph(whole, rows, ties = "breslow", init = start, iter.max = 0)$score
          c(score = score, slope = coef(coxph(whole, rows, ties = "breslow"))[["gene"]])
        })))""",
    ),
}


@cache
def are_installed():
    names = ", ".join(f"'{name}'" for name in PACKAGES)
    check = f"quit(status = !all(nzchar(sapply(c({names}), \\(p) system.file(package = p)))))"
    return bool(shutil.which("Rscript")) and not subprocess.run(["Rscript", "-e", check]).returncode


def run_peer(method, X, sheet, formula):
    """A row for each gene that the peer kept, with `p`, `q` and the CPU `seconds` of its fit.

    `X` is a DataFrame of samples × genes, and the last term of `formula` is tested.
    """
    package, code = METHODS[method]
    if method == "coxph":
        formula, code = "~ 1", f"covariates <- {formula}\n{code}"
    found = _run(X, sheet, formula, package, code)
    return found.set_axis(X.columns[found.index - 1])


def run_camera(X, sheet, formula, sets):
    """limma's test of each set of ids, with its correlation estimated."""
    rows = {name: ", ".join(map(str, X.columns.get_indexer(ids) + 1)) for name, ids in sets.items()}
    index = ",\n".join(f"`{name}` = c({numbers})" for name, numbers in rows.items())
    return _run(X, sheet, formula, "limma", f"camera(x, list({index}), model, inter.gene.cor = NA)")


def _run(X, sheet, formula, package, code):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.to_numpy(np.float64).T.tofile(folder / "x.bin")
        sheet.to_csv(folder / "sheet.csv", index=False)
        (folder / "run.R").write_text(PRELUDE % (formula, package, code))
        done = subprocess.run(["Rscript", "run.R"], cwd=folder, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return pd.read_csv(folder / "found.csv", index_col=0)
