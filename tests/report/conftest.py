"""One result of every kind, from small tables whose names are as awkward as names can be."""

import warnings

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from awkward_names import CLASSES, DESCRIPTION, GENES, SAMPLES
from genesift.qt import find_neighbors


@pytest.fixture(scope="session")
def table():
    """36 samples × 60 genes. The awkward genes rise together in the later classes."""
    random = np.random.default_rng(0)
    samples = [*SAMPLES, *(f"s{number}" for number in range(36 - len(SAMPLES)))]
    genes = [*GENES, *(f"g{number}" for number in range(60 - len(GENES)))]
    X = pd.DataFrame(random.normal(size=(36, 60)), samples, genes)
    codes = np.arange(36) % 3
    X[GENES] += 4 * codes[:, None]
    X.iloc[:, 20:26] += 2 * random.normal(size=(36, 1))
    X.iloc[7, 1] = np.nan
    X["flat"] = 1.0
    X.attrs["descriptions"] = dict.fromkeys(GENES, DESCRIPTION)
    return X, pd.Series(np.array(CLASSES)[codes], samples)


@pytest.fixture(scope="session")
def results(table):
    X, y = table
    random = np.random.default_rng(1)
    flanks = ["".join(random.choice(list("ACGT"), 20 + number)) for number in range(24)]
    sequences = [f"{flank[:9]}TTGACGCATC{flank[9:]}" for flank in flanks]
    known, one = (y != CLASSES[2]) & (np.arange(36) < 18), {"threads": 1}
    age, risk = pd.Series(random.uniform(20, 80, 36), X.index, name="age"), X[GENES[0]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gs.GenesiftWarning)
        model = gs.train_classifier(X, y, top=10, turns=4, **one)
        return {
            "inspect": gs.inspect_table(X, y),
            "select": gs.select_genes(X, y, draws=2000, permutations=20, **one),
            "select sam": gs.select_genes(X, y, method="sam", permutations=40, **one),
            "select s2n": gs.select_genes(X, y, method="s2n", permutations=40, **one),
            "select paired": gs.select_genes(
                X, y, method="moderated", group=np.arange(36) // 3, adjust=age, **one
            ),
            "select survival": gs.select_genes(
                X, np.exp(-risk / 4), method="moderated", event_column=np.arange(36) % 5 > 0, **one
            ),
            "select continuous": gs.select_genes(X, risk, method="t", continuous=True, **one),
            "pairs": gs.find_pairs(X[GENES], y, permutations=19, **one),
            "validate": gs.validate(X, y, top=[3, 10], turns=4, draws=500, **one),
            "train": model,
            "predict": model.classify(X, y),
            "discover": gs.discover_classes(
                X[~known], train=X[known], labels=y[known], starts=5, refits=3, **one
            ),
            "mixture": gs.fit_mixture(X, 3, starts=3, **one),
            "qt": gs.qt_clusters(X, of="genes", threshold=0.6, permutations=2, **one),
            "qt samples": gs.qt_clusters(X, of="samples", threshold=0.4, **one),
            "kmeans": gs.kmeans_clusters(X.fillna(0), 4, of="genes", **one),
            "neighbors": find_neighbors(X, GENES[0], of="genes", permutations=50, **one),
            "motif": gs.find_motifs(sequences, motifs=2, shuffles=0, **one).result,
        }


@pytest.fixture(scope="session")
def reports(results):
    """The files of each result's report. Any warning while drawing is an error."""
    from genesift.report.page import report_files

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return {kind: report_files(result) for kind, result in results.items()}
