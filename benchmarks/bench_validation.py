"""Validation and training, beside the scikit-learn pipeline that does the same job, and glmnet."""

import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

import genesift as gs
from accuracy_classification import study
from baselines.classifiers import glmnet
from genesift.preprocess import fit_preprocessing
from harness import SHARED, Row, added_megabytes, command, ratio, seconds

SPLITS, TOP = 15, 50
SLIDES = "--method s2n,t,correlation,gpas --classifier golub,dlda --train-sizes 34,26 --standardise"
SHAPES = {
    "78 × 5,000": (78, 5000, 2, 0.0),
    "200 × 20,000, 5% missing": (200, 20_000, 2, 0.05),
    "2,000 × 2,000, 10 classes": (2000, 2000, 10, 0.0),
}


def table(samples: int, genes: int, classes: int, missing: float) -> tuple[pd.DataFrame, Any]:
    rng = np.random.default_rng(0)
    y = np.arange(samples) % classes
    values = rng.normal(size=(samples, genes))
    values[:, :100] += 0.5 * rng.normal(size=(classes, 100))[y]
    values[rng.random(values.shape) < missing] = np.nan
    return pd.DataFrame(values, columns=[f"g{gene}" for gene in range(genes)]), y


def pipeline(X: pd.DataFrame) -> Any:
    from sklearn.feature_selection import SelectKBest
    from sklearn.impute import SimpleImputer
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline

    imputer = [SimpleImputer()] if X.isna().any(axis=None) else []
    return make_pipeline(*imputer, SelectKBest(k=TOP), GaussianNB())


def against_pipeline(name: str, X: pd.DataFrame, y: Any, tops: list[int]) -> Row:
    """The peer gets a bare array, and has no baselines, intervals or gene stability to make."""
    from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit

    search = GridSearchCV(
        pipeline(X),
        {"selectkbest__k": tops},
        scoring=["accuracy", "balanced_accuracy", "roc_auc_ovr"],
        cv=StratifiedShuffleSplit(SPLITS, train_size=0.77, random_state=0),
        refit=False,
    )
    values = np.ascontiguousarray(X)
    ours = seconds(lambda: gs.validate(X, y, method="t", classifier="dlda", top=tops, threads=1), 2)
    theirs = seconds(lambda: search.fit(values, y), 2)
    return ratio(f"validate, {name}", "scikit-learn pipeline", ours, theirs, 2)


def against_glmnet(name: str, X: pd.DataFrame, y: Any) -> Row:
    """Both with their defaults. Ours also cross-validates a baseline and the adapted rule."""
    ours = seconds(lambda: gs.train_classifier(X, y, threads=1), 2)
    values = np.ascontiguousarray(fit_preprocessing(X)[1].values)
    theirs = glmnet([(values, np.unique(y, return_inverse=True)[1], values[:2])])[1]
    return ratio(f"train, {name}", "cv.glmnet", ours, theirs, 2)


def large_table() -> tuple[pd.DataFrame, Any]:
    gs.train_classifier(*table(20, 100, 2, 0.0))  # so that imports do not count
    return table(1000, 20_000, 2, 0.0)


def two_splits(data: tuple[pd.DataFrame, Any]) -> None:
    gs.train_classifier(*data, turns=2, threads=1)


def run() -> Iterator[Row]:
    if find_spec("sklearn"):
        for name, shape in SHAPES.items():
            yield against_pipeline(name, *table(*shape), [TOP])
        yield against_pipeline(
            "78 × 5,000, 4 gene counts", *table(78, 5000, 2, 0), [10, 25, 50, 100]
        )
    if shutil.which("Rscript"):
        for shape in ((78, 5000), (200, 20_000)):
            yield against_glmnet("{:,} × {:,}".format(*shape), *table(*shape, 2, 0.0))
        for name in ("armstrong", "chowdary", "er_expo") if SHARED.is_dir() else ():
            yield against_glmnet(name, *study(name))
    if (veer := SHARED / "expression" / "veer.tsv.gz").exists():
        arguments = veer, "--labels", veer.with_name("veer.labels.tsv"), *SLIDES.split()
        taken = seconds(lambda: command("validate", *arguments, "--threads", 1), 1)
        yield Row("the slides' comparison, command", "", taken, 10, " s", at_most=True)
    copies = added_megabytes(large_table, two_splits) / (1000 * 20_000 * 8 / 1e6)
    yield Row("train, 1,000 × 20,000: added memory", "the table", copies, 2, at_most=True)
