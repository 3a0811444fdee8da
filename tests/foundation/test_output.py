import csv
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from genesift import OutputError
from genesift.io.atomic import write_atomically
from genesift.io.tsv import as_text, original_text, write_tsv
from support import CASES, noise

SELECT = ("select", CASES / "04_expr.tsv", "--labels", CASES / "04_labels_shuffled.tsv")
QUICK = (*SELECT, "--method", "gpas", "--draws", 100, "--no-report")
BY_T = (*SELECT, "--method", "t")


def test_a_failing_writer_leaves_the_old_file_and_no_litter(tmp_path):
    def half_written(file):
        file.write("new")
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", "old")
    with pytest.raises(OutputError, match=r"a: No space left"):
        write_atomically(tmp_path / "a", half_written)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_files_are_as_readable_as_any_other(tmp_path):
    write_atomically(tmp_path / "a", b"")
    (tmp_path / "b").touch()
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode


@given(st.text("'=+-@ 1.ae", max_size=5))
def test_the_formula_escape_is_reversible(cell):
    assert original_text(as_text(cell)) == cell


def written(table):
    file = io.StringIO()
    write_tsv(table, file)
    return file.getvalue()


def test_formulas_stay_text_and_numbers_and_genotypes_stay_as_they_are():
    table = pd.DataFrame({"=id": ["=1+1", "@A1", "-2+3", "-1", "+/-"], "x": [-1.5, 0, 1, 2, None]})
    assert list(csv.reader(io.StringIO(written(table)), delimiter="\t")) == [
        ["'=id", "x"],
        ["'=1+1", "-1.5"],
        ["'@A1", "0.0"],
        ["'-2+3", "1.0"],
        ["-1", "2.0"],
        ["+/-", ""],
    ]
    assert original_text("'+/-") == "+/-"


@given(st.lists(st.floats(), min_size=1))
def test_numbers_are_written_as_pandas_writes_them(values):
    table = pd.DataFrame({"x": values, "n": pd.array([None, *range(len(values) - 1)], "Int64")})
    table["is"] = table["x"] > 0
    assert written(table) == table.to_csv(sep="\t", index=False, lineterminator="\n")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_reads_every_row(tmp_path):
    names = ["+/+", "-/-", "5'-nucleotidase", "clone #4", "+ve", "last"]
    (tmp_path / "a.tsv").write_text(written(pd.DataFrame({"id": names, "x": 1.5})))
    script = r"writeLines(read.table('a.tsv', header = TRUE, sep = '\t')$id)"
    read = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True)
    assert list(map(original_text, read.splitlines())) == names


def test_a_cdt_file_quotes_its_quotes(cli, saved, tmp_path):
    saved('id\tdescription\ta\tb\ng1\t"5"" end"\t1.5\t2\ng2\tplain\t3.5\t1\ng3\tplain\t0.5\t-1\n')
    cli("kmeans", "input", "-k", 1, "-o", "out")
    assert 'g1\t"cluster_1 | 5"" end"\t1\t' in (tmp_path / "out/clusters.cdt").read_text()


def test_a_cls_file_has_plain_names_and_only_labelled_samples():
    X = pd.DataFrame(noise([6], 8)[0], list("abcdef"))
    y = pd.Series(["+/+", None, "+ve", "+/+", "+ve", "+ve"], X.index)
    files = gs.inspect_table(X, y).files("gct")
    assert files["labels.cls"] == "5 2 1\n# +/+ +ve\n0 1 0 1 1\n"
    files["expression.gct"](gct := io.StringIO())
    assert gct.getvalue().splitlines()[2].split("\t")[2:] == list("acdef")


def test_the_record_describes_the_run(cli, tmp_path):
    assert cli(*QUICK, "--seed", 3, "-o", "a/b").stdout == ""
    record = json.loads((tmp_path / "a/b/run.json").read_text())
    assert (record["command"], record["seed"], record["options"]["draws"]) == ("select", 3, 100)
    assert record["inputs"]["table"]["sha256"] == hashlib.sha256(SELECT[1].read_bytes()).hexdigest()
    assert {*record["files"], "run.json"} == {path.name for path in (tmp_path / "a/b").iterdir()}


def test_a_different_run_needs_overwrite_and_then_leaves_nothing_stale(cli, tmp_path):
    cli(*QUICK, "-o", "out")
    cli(*QUICK, "-o", "out", "--threads", 1)
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "--method was gpas" in cli(*BY_T, "-o", "out", status=1).stderr
    cli(*BY_T, "-o", "out", "--overwrite")
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"genes.tsv", "notes.txt"} <= left
    assert not {"sets.tsv", "checkpoint.npz"} & left


def test_a_users_own_file_is_not_replaced(cli, tmp_path):
    (tmp_path / "genes.tsv").write_text("mine")
    assert "genes.tsv" in cli(*QUICK, "-o", ".", status=1).stderr
    assert (tmp_path / "genes.tsv").read_text() == "mine"


def test_an_unwritable_folder_is_refused_before_any_work(cli, tmp_path):
    (tmp_path / "file").touch()
    failed = cli(*SELECT, "--draws", "1e12", "-o", "file/out", status=1)
    assert failed.stderr.startswith("Error: Cannot write file/out")
    assert failed.stderr.count("\n") == 1


def test_a_file_is_refused_as_the_folder(cli, tmp_path):
    (tmp_path / "genes.tsv").touch()
    assert "need a folder" in cli(*QUICK, "-o", "genes.tsv", status=1).stderr


def test_a_table_on_standard_input_gives_the_files_result(cli):
    piped = cli("select", "-", *QUICK[2:], input=SELECT[1].read_text())
    assert piped.stdout == cli(*QUICK).stdout


def test_a_closed_pipe_ends_quietly(cli_process):
    reader, writer = os.pipe()
    os.close(reader)
    done = cli_process(*BY_T, "-q", stdout=writer)
    os.close(writer)
    assert done.stderr == ""


def test_help_and_import_load_no_heavy_library():
    script = (
        "import contextlib, sys, genesift, genesift.cli as cli\n"
        "with contextlib.suppress(SystemExit): cli.genesift(['--help'])\n"
        "heavy = {'numpy', 'pandas', 'sklearn', 'distributed', 'matplotlib'}\n"
        "sys.exit(len(heavy & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "select" in done.stdout


def test_overwrite_never_replaces_an_input_that_is_no_result(cli, tmp_path):
    sheet = (CASES / "04_labels_shuffled.tsv").read_bytes()
    (tmp_path / "labels.tsv").write_bytes(sheet)
    command = "inspect", CASES / "04_expr.tsv", "--labels", "labels.tsv", "--no-report"
    assert "is an input" in cli(*command, "-o", ".", "--overwrite", status=1).stderr
    assert (tmp_path / "labels.tsv").read_bytes() == sheet
