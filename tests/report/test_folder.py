"""A report in its folder: after the tables, never at their cost, and never over a user's file."""

import hashlib
import json
import subprocess
import sys
from functools import partial

import pytest

from support import CASES

TABLE, LABELS = CASES / "09_train.tsv", CASES / "09_train_labels.tsv"
SELECT = ("select", TABLE, "--labels", LABELS, "--permutations", 5)
BY_T = (*SELECT, "--method", "t", "-o", "out")


@pytest.fixture
def cli(cli):
    return partial(cli, report=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "run.json"}


def record(folder):
    return json.loads((folder / "run.json").read_text())


def test_the_same_analysis_gives_the_same_bytes_and_names_its_inputs(cli, tmp_path):
    cli(*SELECT, "--draws", 500, "--seed", 7, "-o", "a", "--threads", 1)
    first = contents(tmp_path / "a")
    cli(*SELECT, "--draws", 500, "-q", "--seed", 7, "--output=a", "--threads=2")
    assert contents(tmp_path / "a") == first
    assert {"report.html", "heatmap.svg", "null.svg", "versus_t.svg"} <= set(first)
    assert set(record(tmp_path / "a")["files"]) == set(first)
    page = first["report.html"].decode()
    assert "--permutations 5 --draws 500 --seed 7</code>" in page
    assert "Each of 500 random sets of 10 genes" in page
    assert hashlib.sha256(TABLE.read_bytes()).hexdigest() in page


def test_figures_of_an_earlier_run_go(cli, tmp_path):
    cli(*SELECT, "--method", "sam", "-o", "out")
    assert "sam.svg" in contents(tmp_path / "out")
    cli(*BY_T, "--overwrite")
    assert "sam.svg" not in contents(tmp_path / "out")
    cli(*BY_T, "--no-report")
    assert all(name.endswith(".tsv") for name in contents(tmp_path / "out"))


@pytest.mark.parametrize("name", ["report.html", "heatmap.svg"])
def test_a_users_own_file_is_not_replaced(cli, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert name in cli(*BY_T, status=1).stderr
    cli(*BY_T, "--no-report")
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_shards_have_no_report_and_their_merge_has(cli, tmp_path):
    for shard in (1, 2):
        cli(
            *SELECT,
            "--permutations",
            20,
            "--draws",
            5000,
            "--shard",
            f"{shard}/2",
            "-o",
            f"part{shard}",
        )
    assert "report.html" not in contents(tmp_path / "part1")
    assert "Warning: The" not in cli("merge", "part1", "part2", "-o", "all").stderr
    assert b">State<" in contents(tmp_path / "all")["heatmap.svg"]


@pytest.mark.parametrize(
    ("fault", "status", "message", "has_page"),
    [
        ("Axes.fill_between = lambda *_, **__: 1 / 0", 0, 'figure "null" could not be drawn', True),
        ("sys.modules['jinja2'] = None", 0, "the report failed", False),
        (
            "Axes.fill_between = lambda *_, **__: raise_signal(SIGINT)",
            130,
            "was interrupted",
            False,
        ),
        (
            "Axes.fill_between = lambda *_, **__: raise_signal(SIGTERM)",
            143,
            "was interrupted",
            False,
        ),
    ],
)
def test_a_failure_while_drawing_is_reported_and_loses_no_table(
    tmp_path, fault, status, message, has_page
):
    code = (
        "import sys; from signal import *; from matplotlib.axes import Axes\n"
        f"signal(SIGINT, default_int_handler); {fault}\n"
        "from genesift.cli import main; main()"
    )
    words = [sys.executable, "-c", code, *map(str, BY_T)]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    assert message in done.stderr
    files, run = contents(tmp_path / "out"), record(tmp_path / "out")
    assert files["genes.tsv"].count(b"\n") == TABLE.read_bytes().count(b"\n")
    assert set(run["files"]) == set(files)
    assert message in run["notes"][-1]["text"]
    assert ("report.html" in files, "heatmap.svg" in files) == (has_page, has_page)
    assert not has_page or b"could not be drawn" in files["report.html"]
