"""`inspect`, and the clean table that it writes."""

import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from support import CASES, GOLUB, GOLUB_LABELS


def test_the_command_and_the_call_agree_on_a_compressed_pipe(cli):
    table, labels = CASES / "07_counts.tsv", CASES / "07_labels.tsv"
    packed = gzip.compress(table.read_bytes())
    printed = json.loads(
        cli("inspect", "-", "--labels", labels, "--json", input=packed, text=False).stdout
    )
    assert printed == gs.inspect_table(table, labels).to_json()
    assert (printed["genes"], printed["samples"], printed["scale"]) == (300, 24, "counts")
    assert sum(printed["classes"].values()) == 24


def test_the_command_writes_gct_and_cls_that_read_back(cli, tmp_path, golub):
    X, y = golub
    table, labels = GOLUB, GOLUB_LABELS
    done = cli("inspect", table, "--labels", labels, "--format", "gct", "-o", "clean")
    assert "ALL 27, AML 11" in done.stdout
    pd.testing.assert_frame_equal(
        gs.read_expression(tmp_path / "clean/expression.gct"), X, check_exact=True
    )
    assert gs.read_labels(tmp_path / "clean/labels.cls", samples=X.index).equals(y)


def test_errors_spell_options_as_the_command_takes_them(cli):
    table = CASES / "04_expr.tsv"
    done = cli("inspect", table, "--labels", CASES / "05_ambiguous.cls", status=1)
    assert "--cls-rule index" in done.stderr


TEXTS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=x", "'a", '"=1"', 'b"c', "a\tb", "a\nb", "é,;", "#g"]


@pytest.mark.parametrize("format", ["tsv", "gct"])
def test_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path, format):
    values = np.random.default_rng(0).normal(size=(len(TEXTS), len(TEXTS)))
    values[0, 0] = values[-1, -1] = np.nan
    X = pd.DataFrame(values, TEXTS, TEXTS)
    X.attrs["descriptions"] = dict(zip(TEXTS, TEXTS[::-1], strict=True))
    y = pd.Series(["=a", "-b", None if format == "tsv" else "c"] * 4, TEXTS)
    gs.inspect_table(X, y).write(tmp_path, format)
    for path in tmp_path.iterdir():
        with path.open(newline="", encoding="utf-8") as file:
            cells = {cell for row in csv.reader(file, delimiter="\t") for cell in row}
        assert not cells & {*TEXTS[:4], "=a", "-b"}
    back = gs.read_expression(tmp_path / f"expression.{format}")
    pd.testing.assert_frame_equal(back, X, check_exact=True, check_names=False)
    assert back.attrs["descriptions"] == X.attrs["descriptions"]
    for labels in tmp_path.glob("labels.*"):
        assert gs.read_labels(labels, samples=back.index).dropna().equals(y.dropna())
    with pytest.raises(gs.OutputError, match="already holds"):
        gs.inspect_table(X, y).write(tmp_path, format)


@pytest.mark.parametrize("labels", [[1, 0, 1, 0], [2, 1, 1, 2], ["b", "a", "a", "b"]])
def test_a_written_cls_file_has_one_reading(tmp_path, labels):
    gs.inspect_table(np.eye(4), labels).write(tmp_path, "gct")
    assert gs.read_labels(tmp_path / "labels.cls").tolist() == list(map(str, labels))


def test_outlying_samples_are_named_and_ordinary_ones_are_not(golub):
    assert list(gs.inspect_table(golub[0]).outliers) == ["s21"]
    X = golub[0].drop("s21")
    assert gs.inspect_table(X).outliers == {}
    X.loc["s3"] = np.random.default_rng(0).permutation(X.loc["s3"])
    X.loc["s5"] *= 20
    X.iloc[6, :2000] = X.loc["s9"] = np.nan
    assert gs.inspect_table(X).outliers == {
        "s3": "it correlates poorly with the others",
        "s5": "it is on another scale",
        "s7": "many of its values are missing",
        "s9": "it has no values",
    }


def test_a_shallow_library_is_an_outlier():
    counts = gs.read_expression(CASES / "07_counts.tsv")
    counts.iloc[0] //= 200
    assert "reads" in gs.inspect_table(counts).outliers[counts.index[0]]


def test_filters_shape_the_clean_table_but_not_the_counts(golub):
    found = gs.inspect_table(*golub, most_variable=100)
    assert (found.genes, found.table.shape, len(found.left_out)) == (3051, (38, 100), 2951)
