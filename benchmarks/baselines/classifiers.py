"""The classifiers that genesift is compared with.

Each takes a list of folds, (training values, their class codes, test values), and gives the test
samples' probabilities for each. Classes weigh equally, and penalties are tuned inside the fold.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

Fold = tuple[np.ndarray, np.ndarray, np.ndarray]
INNER_FOLDS = 4

GLMNET = """
suppressMessages(library(glmnet))
for (stem in commandArgs(TRUE)) {
    y <- scan(paste0(stem, ".y"), quiet = TRUE)
    cells <- function(end) readBin(paste0(stem, end), "double", file.size(paste0(stem, end)) / 8)
    x <- matrix(cells(".x"), nrow = length(y), byrow = TRUE)
    new <- matrix(cells(".new"), ncol = ncol(x), byrow = TRUE)
    family <- if (max(y) == 1) "binomial" else "multinomial"
    set.seed(0)
    started <- proc.time()
    fit <- suppressWarnings(cv.glmnet(x, factor(y), family = family%s))
    cat(sum((proc.time() - started)[1:2]), "\\n")
    p <- drop(predict(fit, new, s = "lambda.min", type = "response"))
    writeBin(as.vector(t(if (max(y) == 1) cbind(1 - p, p) else p)), paste0(stem, ".p"))
}
"""
ELASTIC_NET = (
    ", alpha = 0.5, nlambda = 30, weights = 1 / tabulate(y + 1)[y + 1], "
    f"foldid = rank(y, ties.method = 'random') %% {INNER_FOLDS} + 1"
)


def glmnet(folds: list[Fold], options: str = "") -> tuple[list[np.ndarray], float]:
    """The probabilities from R's `cv.glmnet`, and the CPU seconds of its fits."""
    with tempfile.TemporaryDirectory() as folder:
        stems = [Path(folder, str(number)) for number in range(len(folds))]
        for stem, (train, y, test) in zip(stems, folds, strict=True):
            train.tofile(stem.with_suffix(".x"))
            test.tofile(stem.with_suffix(".new"))
            np.savetxt(stem.with_suffix(".y"), y, "%d")
        (program := Path(folder, "fit.R")).write_text(GLMNET % options)
        times = subprocess.check_output(["Rscript", program, *stems], text=True)
        chances = [np.fromfile(stem.with_suffix(".p")) for stem in stems]
    shaped = [p.reshape(len(test), -1) for p, (_, _, test) in zip(chances, folds, strict=True)]
    return shaped, sum(map(float, times.split()))


def elastic_net(folds: list[Fold]) -> list[np.ndarray]:
    return glmnet(folds, ELASTIC_NET)[0]


def logistic(folds: list[Fold]) -> list[np.ndarray]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    model = LogisticRegression(class_weight="balanced", max_iter=300)
    grid = {"C": [0.3, 3, 30, 300, 3000]}
    search = GridSearchCV(model, grid, scoring="neg_log_loss", cv=INNER_FOLDS)
    return [search.fit(train, y).predict_proba(test) for train, y, test in map(_rotated, folds)]


def linear_svm(folds: list[Fold]) -> list[np.ndarray]:
    """The calls are the machine's own. One temperature, fitted inside the fold, scales them."""
    from scipy.special import softmax
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    from genesift.classify.calibration import fit_sharpness

    def scores(decision: np.ndarray) -> np.ndarray:
        return np.column_stack([-decision, decision]) if decision.ndim == 1 else decision

    chances, model = [], LinearSVC(C=10, class_weight="balanced", random_state=0)
    for train, y, test in map(_rotated, folds):
        inner = cross_val_predict(model, train, y, cv=INNER_FOLDS, method="decision_function")
        sharpness = max(fit_sharpness(scores(inner), y, len(y)), 1e-6)
        chances.append(softmax(sharpness * scores(model.fit(train, y).decision_function(test)), 1))
    return chances


def random_forest(folds: list[Fold]) -> list[np.ndarray]:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(300, class_weight="balanced", random_state=0)
    return [forest.fit(train, y).predict_proba(test) for train, y, test in folds]


def _rotated(fold: Fold) -> Fold:
    """Standardised genes, in the span of the training samples. An L2 penalty is unchanged."""
    train, y, test = fold
    means, sds = train.mean(axis=0), train.std(axis=0)
    scale = np.where(sds > 1e-9, sds, np.inf) * np.sqrt(train.shape[1])
    train, test = (train - means) / scale, (test - means) / scale
    axes = np.linalg.qr(train.T)[0]
    return train @ axes, y, test @ axes
