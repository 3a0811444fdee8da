"""Print the accuracy tables of docs/mixture.md: `python benchmarks/accuracy_mixture.py`.

It needs the public tables in $GENESIFT_DATA/expression, scikit-learn, and R with mclust.
Each peer gets the preprocessed genes that genesift chose, with gaps filled by the gene's mean.
"""

import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import genesift as gs
from genesift.estimators import MixtureClassifier
from harness import SHARED

SETS = {
    "golub3571": ("golub7129", "subtype"),
    "golub7129": ("golub7129", "subtype"),
    "khan": ("khan", "class"),
    "alon": ("alon", "class"),
    "singh": ("singh", "class"),
    "veer97": ("veer97", "class"),
}
"""Each table's sample sheet and class column."""
SPLITS = 15
HIDING_SPLITS = 5

MCLUST_CLUSTER = """
for (path in commandArgs(TRUE)) {
  x <- read.table(path)
  fit <- function(sizes) Mclust(x[, -1], G = sizes, verbose = FALSE)$classification
  cat(fit(1:8), "\\n", fit(length(unique(x[, 1]))), "\\n")
}"""
MCLUST_CLASSIFY = """
for (path in commandArgs(TRUE)) {
  x <- read.table(path); known <- x[, 1] >= 0
  fit <- MclustDA(x[known, -1], x[known, 1], modelType = "EDDA", verbose = FALSE,
                  modelNames = c("EII", "VII", "EEI", "VEI", "EVI", "VVI"))
  cat(as.character(predict(fit, x[!known, -1])$classification), "\\n")
}"""


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A table, and its classes as numbers."""
    sheet, column = SETS[name]
    X = gs.read_expression(SHARED / "expression" / f"{name}.tsv.gz")
    path = SHARED / "expression" / f"{sheet}.labels.tsv"
    y = gs.read_labels(path, samples=X.index, label_column=column)
    return X, pd.Series(pd.factorize(y, sort=True)[0], y.index)


def mclust(script: str, tables: list[np.ndarray]) -> list[np.ndarray]:
    """The lines of labels that an R script prints for these tables."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.txt" for number in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            np.savetxt(path, table)
        (program := Path(folder) / "run.R").write_text("suppressMessages(library(mclust))" + script)
        printed = subprocess.check_output(["Rscript", program, *paths], text=True)
    return [np.array(line.split(), dtype=int) for line in printed.splitlines()]


def splits(y: pd.Series, count: int) -> Iterator[tuple[pd.Index, pd.Index]]:
    for train, test in StratifiedShuffleSplit(count, test_size=1 / 3, random_state=0).split(y, y):
        yield y.index[train], y.index[test]


def discovery(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    found = gs.discover_classes(X, refits=0)
    told = gs.discover_classes(X, components=y.nunique(), refits=0)
    values = found.values.fillna(found.values.mean()).to_numpy()
    fits = [
        GaussianMixture(size, covariance_type="diag", n_init=10, random_state=0).fit(values)
        for size in range(1, 9)
    ]
    best = min(fits, key=lambda fit: fit.bic(values))
    labels = {
        "genesift": (found.labels, told.labels),
        "mclust": mclust(MCLUST_CLUSTER, [np.column_stack([y, values])]),
        "scikit-learn": (best.predict(values), fits[y.nunique() - 1].predict(values)),
    }
    return {
        **{f"{name}: M": len(set(free)) for name, (free, _) in labels.items()},
        **{f"{name}: ARI": adjusted_rand_score(y, free) for name, (free, _) in labels.items()},
        **{f"{name}, true M": adjusted_rand_score(y, fixed) for name, (_, fixed) in labels.items()},
    }


def classification(X: pd.DataFrame, y: pd.Series) -> pd.Series:
    scores, tables, truths = [], [], []
    for train, test in splits(y, SPLITS):
        joint = gs.discover_classes(
            X.loc[test], train=X.loc[train], labels=y[train], components=y.nunique(), refits=0
        )
        known, labels = joint.train_values, joint.train_labels.astype(int)
        frozen = MixtureClassifier().fit(known, labels).predict(joint.values)
        known, new = known.fillna(known.mean()), joint.values.fillna(known.mean())
        logistic = make_pipeline(StandardScaler(), LogisticRegression())
        calls = {
            "genesift, joint": joint.labels.to_numpy(),
            "genesift, frozen": frozen,
            "naive Bayes": GaussianNB().fit(known, labels).predict(new),
            "logistic regression": logistic.fit(known, labels).predict(new),
        }
        scores.append({name: np.mean(called == y[test]) for name, called in calls.items()})
        tables.append(np.column_stack([[*labels, *[-1] * len(new)], np.vstack([known, new])]))
        truths.append(y[test].to_numpy())
    right = np.array(mclust(MCLUST_CLASSIFY, tables)) == np.array(truths)
    return pd.DataFrame(scores).assign(mclust=right.mean(axis=1)).mean()


def new_classes(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """A hidden class is found if one new class holds most of it, and little else."""
    runs = []
    for train, test in splits(y, HIDING_SPLITS):
        for hidden in [None, *(y.unique() if y.nunique() > 2 else [])]:
            known = train[y[train] != hidden]
            for sensitive in (False, True):
                result = gs.discover_classes(
                    X.loc[test], train=X.loc[known], labels=y[known], sensitive=sensitive, refits=0
                )
                new = result.classes["class"][result.classes["new"]]
                wanted = y[test] == hidden
                groups = [result.labels == name for name in new]
                found = any(2 * (wanted & group).sum() > (wanted | group).sum() for group in groups)
                runs.append((hidden is not None, sensitive, found, len(new) > 0))
    table = pd.DataFrame(runs, columns=["hidden", "sensitive", "found", "any_new"])
    default, sensitive = table[~table["sensitive"]], table[table["sensitive"]]
    return {
        "hidden": default["hidden"].sum(),
        "found": default["found"].sum(),
        "found, sensitive": sensitive["found"].sum(),
        "none hidden": (~default["hidden"]).sum(),
        "false": default["any_new"][~default["hidden"]].sum(),
        "false, sensitive": sensitive["any_new"][~sensitive["hidden"]].sum(),
    }


def show(title: str, table: pd.DataFrame, digits: int) -> None:
    print(f"\n{title}\n\n| Set | {' | '.join(table.columns)} |\n|---{'|---' * table.shape[1]}|")
    for name, row in table.iterrows():
        cells = (
            f"{value:.{digits}f}" if table[column].mod(1).any() else f"{value:.0f}"
            for column, value in row.items()
        )
        print(f"| {name} | {' | '.join(cells)} |".replace("nan", ""))


def main() -> None:
    warnings.simplefilter("ignore")
    data = {name: load(name) for name in SETS}
    for measure, last, digits in (
        (discovery, "mean", 2),
        (classification, "mean", 3),
        (new_classes, "sum", 0),
    ):
        table = pd.DataFrame({name: measure(*pair) for name, pair in data.items()}).T
        table.loc[last] = table.loc[:, ~table.columns.str.endswith(": M")].agg(last)
        show(measure.__name__.replace("_", " ").capitalize(), table, digits)


if __name__ == "__main__":
    main()
