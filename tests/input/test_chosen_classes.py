"""Using some of a sheet's classes, and refusing a column that holds none."""

import json

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from support import table_of

KINDS = ["a"] * 6 + ["b"] * 6 + ["c, rare"] * 2
FILES = ("table.tsv", "--labels", "sheet.csv", "--label-column", "kind")


@pytest.fixture
def X(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(14, 30)))
    X = X.add_prefix("g").add_prefix("s", axis=0)
    X.T.to_csv(tmp_path / "table.tsv", sep="\t")
    ages = [23, 23, *range(30, 66, 3)]
    pd.DataFrame({"kind": KINDS, "sex": list("FM") * 7, "age": ages}, X.index).to_csv(
        tmp_path / "sheet.csv"
    )
    return X


def test_choosing_classes_equals_dropping_the_other_samples(X, cli):
    chosen = table_of(cli("select", *FILES, "--classes", "a,b", "--method", "t"))
    dropped = gs.select_genes(X[:12], KINDS[:12], method="t").genes
    assert chosen[["gene", "score"]].equals(dropped[["gene", "score"]])


@pytest.mark.parametrize(
    ("classes", "kept"),
    [(["a", "b"], 12), ("a, b", 12), (["a", "c, rare"], 8), ("c, rare", 2), (None, 14)],
)
def test_other_classes_become_missing(X, tmp_path, classes, kept):
    y = gs.read_labels(tmp_path / "sheet.csv", label_column="kind", classes=classes)
    assert (len(y), y.count()) == (14, kept)


def test_inspect_counts_only_the_chosen_classes(X, cli):
    done = cli("inspect", *FILES, "--classes", "b", "--classes", "c, rare", "--json")
    assert json.loads(done.stdout)["classes"] == {"b": 6, "c, rare": 2}


def test_an_unknown_class_lists_the_known_ones(X, cli):
    done = cli("select", *FILES, "--classes", "a,x", status=2)
    assert '--classes names "x", but the classes are "a", "b", "c, rare".' in done.stderr


def test_the_remedy_for_a_class_too_small_to_validate_works(X, cli):
    assert "--classes" in cli("validate", *FILES, "--method", "t", status=1).stderr
    assert len(table_of(cli("validate", *FILES, "--method", "t", "--classes", "a,b"))) == 1


def test_ages_are_refused_as_classes(X, cli):
    assert "continuous" in cli("select", *FILES[:-1], "age", status=1).stderr


def test_many_numbered_classes_are_not_taken_for_a_measure(X):
    y = [0, 0, 1, 1, *range(2, 12)]
    assert gs.select_genes(X, y, method="sam", permutations=0).labels.nunique() == 12


def test_an_unclear_truth_file_names_its_own_option(X, cli):
    done = cli("discover", "table.tsv", "--truth", "sheet.csv", status=2)
    assert "Choose one with --truth-column." in done.stderr
