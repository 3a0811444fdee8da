"""The accuracy tables of docs/validation.md and docs/prediction.md.

Usage: python benchmarks/accuracy_classification.py [peers|deals|cohorts|slides|null]...
All but `null` need the real data beside the project.
"""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

import genesift as gs
from baselines import classifiers
from genesift.preprocess import detect_scale, fit_preprocessing
from harness import SHARED

Rows = Iterator[dict[str, object]]
Study = tuple[pd.DataFrame, pd.Series]
FOLDS, DEALS, ANCHORS, ANCHOR_DRAWS, NULL_RUNS = 5, 4, 3, 10, 200
LEAST_PROBABILITY = 1e-3
"""A forest can give the true class 0, which would make its log loss infinite."""


def study(name: str, folder: str = "benchmark") -> Study:
    X = gs.read_expression(SHARED / folder / f"{name}.tsv.gz")
    labels = SHARED / folder / f"{name}.labels.tsv"
    return X, gs.read_labels(labels, samples=X.index, label_column="class")


def manifest() -> pd.DataFrame:
    """The sets, by name. The rule's constants were tuned on every other one, from the first."""
    sets = pd.read_csv(SHARED / "benchmark" / "MANIFEST.tsv", sep="\t", index_col=0).sort_index()
    return sets.assign(tuned=np.arange(len(sets)) % 2 == 0)


def held_out(y: pd.Series, deal: int = 0) -> list[np.ndarray]:
    """The test samples of each stratified fold."""
    order = np.random.default_rng(deal).permutation(len(y))
    order = order[np.argsort(y.to_numpy()[order], kind="stable")]
    return [np.isin(np.arange(len(y)), order[fold::FOLDS]) for fold in range(FOLDS)]


def ours(X: pd.DataFrame, y: pd.Series, deal: int = 0, **options: object) -> list[np.ndarray]:
    chances = []
    for test in held_out(y, deal):
        calls = gs.train_classifier(X[~test], y[~test], threads=1, **options).predict(X[test])
        # A model without evidence gives equal probabilities, but still calls a class.
        columns = [calls[f"prob_{name}"] + 1e-9 * (calls["class"] == name) for name in np.unique(y)]
        chances.append(np.column_stack(columns))
    return chances


def first_release(
    X: pd.DataFrame, y: pd.Series, deal: int = 0, **options: object
) -> list[np.ndarray]:
    transform = {"counts": "log-cpm", "linear": "log2", "log": "none"}[detect_scale(X)]
    return ours(X, y, deal, classifier="dlda", transform=transform, **options)


def peer(fit: Callable[..., list[np.ndarray]], X: pd.DataFrame, y: pd.Series) -> list[np.ndarray]:
    """A peer gets genesift's preprocessing, and the training mean for a missing cell."""
    codes, folds = np.unique(y, return_inverse=True)[1], []
    for test in held_out(y):
        steps, train = fit_preprocessing(X[~test])
        known, unknown = train.to_frame(), steps.apply(X[test]).to_frame()[train.genes]
        means = np.nan_to_num(known.mean().to_numpy())
        known, unknown = (np.where(part.isna(), means, part) for part in (known, unknown))
        folds.append((known, codes[~test], unknown))
    return fit(folds)


CONTENDERS = {
    "`lda`, the default": ours,
    "`lda`, 20 genes": partial(ours, top=20),
    "`dlda`, 50 genes": first_release,
    "L2 logistic regression": partial(peer, classifiers.logistic),
    "Elastic net": partial(peer, classifiers.elastic_net),
    "Linear SVM": partial(peer, classifiers.linear_svm),
    "Random forest": partial(peer, classifiers.random_forest),
}


def scores(y: pd.Series, by_fold: list[np.ndarray], deal: int = 0) -> dict[str, float]:
    """Every figure weighs the classes equally."""
    codes = np.unique(y, return_inverse=True)[1]
    truth, chances = np.concatenate([codes[test] for test in held_out(y, deal)]), np.vstack(by_fold)
    mean = partial(np.average, weights=1 / np.bincount(truth)[truth])
    return {
        "error": mean(chances.argmax(axis=1) != truth),
        "foretold": mean(1 - chances.max(axis=1)),
        "loss": mean(-np.log(chances[np.arange(len(truth)), truth].clip(LEAST_PROBABILITY))),
    }


def peers() -> Rows:
    """Each classifier on the same five folds of every set."""
    sets = manifest()
    studies = {name: study(name) for name in sets.index}
    for title, contender in CONTENDERS.items():
        found = pd.DataFrame([scores(y, contender(X, y)) for X, y in studies.values()])
        untuned, every = found[~sets["tuned"].to_numpy()].mean(), found.mean()
        yield {
            "Classifier": title,
            "Balanced error": f"{untuned['error']:.1%} ({every['error']:.1%})",
            "Foretold error": f"{untuned['foretold']:.1%} ({every['foretold']:.1%})",
            "Log loss": f"{untuned['loss']:.3f} ({every['loss']:.3f})",
        }


def deals() -> Rows:
    """How the first and third rows of `peers` vary with the folds. Calls need no calibration."""
    studies = [study(name) for name in manifest().index]
    for deal in range(1, DEALS):
        row: dict[str, object] = {"Deal": deal + 1}
        for title, contender in (("`lda`", ours), ("`dlda`", first_release)):
            errors = [scores(y, contender(X, y, deal, turns=1), deal)["error"] for X, y in studies]
            row[title] = f"{np.mean(errors[1::2]):.1%} ({np.mean(errors):.1%})"
        yield row


def cohorts() -> Rows:
    """Models from one cohort, on another of the same family."""
    rng = np.random.default_rng(0)
    for _, family in manifest().groupby("family"):
        studies = {name: study(name) for name in family.index}
        models = {name: gs.train_classifier(*data) for name, data in studies.items()}
        for source, target in permutations(studies, 2):
            model, (X, y) = models[source], studies[target]
            plain = model.classify(X, y)
            draws = (y.groupby(y).sample(ANCHORS, random_state=rng) for _ in range(ANCHOR_DRAWS))
            anchored = [model.classify(X, y, anchors=anchors).metrics for anchors in draws]
            yield {
                "Trained on": source,
                "Called": target,
                "Adapted": f"{plain.predictions['adapted'].mean():.0%}",
                "Flagged": f"{(plain.predictions['flag'] != '').mean():.0%}",
                "AUC": f"{plain.metrics['auc'].mean():.2f}",
                "Balanced error": f"{1 - plain.metrics['sensitivity'].mean():.1%}",
                "With anchors": f"{1 - pd.concat(anchored)['sensitivity'].mean():.1%}",
            }


def slides() -> Rows:
    """Four selectors and two classifiers on van 't Veer's 78 patients."""
    X, y = study("veer", "expression")
    result = gs.validate(
        X,
        y,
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


def null() -> Rows:
    """How often pure noise passes for signal, and how often the interval holds the true 50%."""
    schemes = {
        "15 random splits": {},
        "5 folds": {"folds": 5},
        "leave one out": {"leave_one_out": True},
    }
    for name, options in schemes.items():
        signal = covered = 0
        for seed in range(NULL_RUNS):
            X = np.random.default_rng(seed).normal(size=(40, 500))
            result = gs.validate(X, [0, 1] * 20, seed=seed, threads=1, **options)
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
    warnings.simplefilter("ignore")
    tables = {"peers": peers, "deals": deals, "cohorts": cohorts, "slides": slides, "null": null}
    for table_name in sys.argv[1:] or tables:
        print_table(tables[table_name]())
