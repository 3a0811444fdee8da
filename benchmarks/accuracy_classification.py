"""The accuracy tables of docs/validation.md and docs/prediction.md.

Usage: python benchmarks/accuracy_classification.py [slides|defaults|test-sets|null]...
All but `null` need the real data beside the project.
"""

import sys
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

import genesift as gs
from harness import SHARED

Rows = Iterator[dict[str, object]]
SETS = ("alon", "golub7129", "khan", "singh", "veer")
NULL_RUNS = 200


def study(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = SHARED / "expression"
    sheet = pd.read_csv(folder / f"{name}.labels.tsv", sep="\t", index_col=0)
    return gs.read_expression(folder / f"{name}.tsv.gz"), sheet


def one_easy_class() -> tuple[np.ndarray, pd.DataFrame]:
    """Four classes of 25: one raises 200 of 3,000 genes by 3 SDs, the others 20 each by 1.5."""
    y = np.arange(100) % 4
    X = np.random.default_rng(0).normal(size=(100, 3000))
    X[y == 0, :200] += 3
    for code in (1, 2, 3):
        X[y == code, 200 + 20 * code : 220 + 20 * code] += 1.5
    return X, pd.DataFrame({"class": y})


def slides() -> Rows:
    """Four selectors and two classifiers on van 't Veer's 78 patients."""
    X, sheet = study("veer")
    result = gs.validate(
        X,
        sheet["class"],
        method=["s2n", "t", "correlation", "gpas"],
        classifier=["golub", "dlda"],
        train_sizes=(34, 26),
        standardise=True,
    )
    print(result.finding(), end="\n\n")
    for row in pd.concat([result.summary, result.yardsticks]).itertuples():
        yield {
            "Method": row.method,
            "Classifier": row.classifier,
            "Error": f"{row.error:.1%}",
            "95% interval": f"{row.error_low:.1%} to {row.error_high:.1%}",
            "Balanced error": f"{row.balanced_error:.1%}",
            "AUC": f"{row.auc:.2f}",
        }


def defaults() -> Rows:
    """The error of each selector and classifier on five studies."""
    errors = {}
    for name in (*SETS, "one easy class"):
        X, sheet = one_easy_class() if name == "one easy class" else study(name)
        methods, classifiers = ["s2n", "t", "sam", "gpas"], ["dlda", "golub", "mixture"]
        result = gs.validate(X, sheet["class"], method=methods, classifier=classifiers)
        rows = pd.concat([result.summary, result.yardsticks.query("method == 'random'")])
        errors[name] = rows.set_index(["method", "classifier"])["error"]
    table = pd.DataFrame(errors)
    table.insert(len(SETS), "mean of five", table[list(SETS)].mean(axis=1))
    for (method, classifier), row in table.iterrows():
        if classifier == "dlda" or method == "s2n":
            yield {"Method": method, "Classifier": classifier, **row.map("{:.1%}".format)}


def test_sets() -> Rows:
    """Default models on the published test sets."""
    for name in ("golub7129", "khan", "veer97"):
        X, sheet = study(name)
        train, test = (sheet.loc[sheet["split"] == part, "class"] for part in ("train", "test"))
        calls = gs.train_classifier(X.loc[train.index], train).predict(X.loc[test.index])
        wrong = calls["class"] != test.to_numpy()
        yield {
            "Study": name,
            "Errors": f"{wrong.sum()} of {len(wrong)}",
            "Errors that the confidences foretell": f"{(1 - calls['confidence']).sum():.1f}",
            "Highest confidence in an error": f"{calls['confidence'][wrong].max():.2f}".replace(
                "nan", ""
            ),
            "Flags": (calls["flag"] != "").sum(),
        }


def null() -> Rows:
    """How often pure noise passes for signal, and how often the interval holds the true 50%."""
    schemes = {"15 turns": {}, "5 folds": {"folds": 5}, "leave one out": {"leave_one_out": True}}
    for name, options in schemes.items():
        signal = covered = 0
        for seed in range(NULL_RUNS):
            X = np.random.default_rng(seed).normal(size=(40, 500))
            result = gs.validate(X, [0, 1] * 20, method="t", seed=seed, threads=1, **options)
            signal += result.shows_signal
            covered += result.summary["error_low"][0] <= 0.5 <= result.summary["error_high"][0]
        yield {
            "Scheme": name,
            "Signal claimed": f"{signal / NULL_RUNS:.1%}",
            "Interval holds 50%": f"{covered / NULL_RUNS:.1%}",
        }


def print_table(rows: Iterable[dict[str, object]]) -> None:
    rows = list(rows)
    for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(map(str, cells)), "|")
    print()


if __name__ == "__main__":
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    tables = {"slides": slides, "defaults": defaults, "test-sets": test_sets, "null": null}
    for table_name in sys.argv[1:] or tables:
        print_table(tables[table_name]())
