"""No run loses a user's file or its own results: not to another run, a pipe or a signal."""

import errno
import fcntl
import json
import os
import resource
import signal
import subprocess
import sys

import pytest

from genesift import GenesiftWarning
from genesift.io.folder import Folder
from support import CASES, LABELLED_GOLUB

TABLE, LABELS = CASES / "09_train.tsv", CASES / "09_train_labels.tsv"
BY_T = ("select", TABLE, "--labels", LABELS, "--method", "t", "--permutations", 5, "-o", "out")
KMEANS = ("kmeans", TABLE, "-k", 2, "--plain", "--no-report")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_an_edited_result_needs_overwrite(cli, out):
    cli(*BY_T)
    original = (out / "genes.tsv").read_text()
    (out / "genes.tsv").write_text("mine")
    assert '"genes.tsv", changed since' in cli(*BY_T, status=1).stderr
    assert (out / "genes.tsv").read_text() == "mine"
    cli(*BY_T, "--overwrite")
    assert (out / "genes.tsv").read_text() == original


def test_overwrite_removes_no_edited_file(cli, out):
    cli(*BY_T)
    (out / "genes.tsv").write_text("mine")
    assert 'earlier run\'s "null.tsv"' in cli(*KMEANS, "-o", out, "--overwrite").stderr
    assert (out / "genes.tsv").read_text() == "mine"


def test_a_file_saved_during_the_run_is_kept(out):
    out.mkdir()
    folder = Folder(out, {"command": "select", "options": {}, "inputs": {}})
    folder.claim(["genes.tsv"], overwrite=True)
    (out / "genes.tsv").write_text("mine")
    with pytest.warns(GenesiftWarning, match=r"genes\.kept1\.tsv"):
        folder.write({"genes.tsv": "new"})
    assert [path.read_text() for path in sorted(out.glob("*.tsv"))] == ["mine", "new"]


def test_an_edit_is_kept_where_the_record_has_no_hashes(cli, out):
    cli(*BY_T)
    record = json.loads((out / "run.json").read_text())
    del record["sha256"]
    (out / "run.json").write_text(json.dumps(record))
    os.utime(out / "run.json", (0, 0))
    (out / "genes.tsv").write_text("mine")
    cli(*BY_T)
    assert [path.read_text() for path in out.glob("*.kept*")] == ["mine"]


def test_overwrite_names_what_it_costs_and_spares_a_model(cli, out):
    quick = (TABLE, "--labels", LABELS, "--method", "t", "--turns", 2, "-o", out)
    cli("train", *quick)
    model = (out / "model.json").read_bytes()
    refusal = cli("validate", *quick, status=1).stderr
    assert '"genes.tsv"' in refusal
    assert "model.json" not in refusal
    cli("validate", *quick, "--overwrite")
    assert (out / "model.json").read_bytes() == model
    assert '"model.json"' in cli("train", *quick, status=1).stderr


def test_a_result_that_is_an_input_is_not_replaced(cli, out, tmp_path):
    cli("inspect", TABLE, "-o", out)
    before = (out / "expression.tsv").read_bytes()
    os.link(out / "expression.tsv", tmp_path / "same.tsv")
    for name in ("out/expression.tsv", "same.tsv"):
        failed = cli("inspect", name, "--center-genes", "-o", out, "--overwrite", status=1)
        assert "is an input" in failed.stderr
    cli("kmeans", "out/expression.tsv", "-k", 2, "-o", out, "--overwrite")
    assert (out / "expression.tsv").read_bytes() == before


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_does_not_cost_the_folder(cli_process, out, closed_pipe, stream):
    cli_process(*KMEANS, "-o", out, **{stream: closed_pipe})
    assert "clusters.tsv" in json.loads((out / "run.json").read_text())["files"]


def test_output_that_is_cut_short_is_a_failure(cli_process, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with (tmp_path / "printed").open("w") as file:
        unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
        failed = cli_process(*KMEANS, status=1, stdout=file, env=unbuffered, preexec_fn=limit)
    assert "standard output: File too large" in failed.stderr


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524])
def test_a_file_system_without_locks_is_usable(cli, out, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    out.mkdir()
    (out / ".genesift-lock").write_text("left by a killed job")
    assert "cannot be locked" in cli(*BY_T).stderr
    assert (out / "genes.tsv").exists()
    assert not list(out.glob(".*"))


@pytest.mark.parametrize(
    ("start", "sent", "status"),
    [([], [signal.SIGHUP] * 2, 129), (["nohup"], [signal.SIGHUP, signal.SIGTERM], 143)],
)
def test_a_hang_up_saves_the_work_unless_it_is_ignored(cli, out, start, sent, status):
    search = ("select", *LABELLED_GOLUB, "--method", "gpas", "--permutations", 1, "-o", out)
    cli(*search, "--draws", 100)
    words = [*start, sys.executable, "-m", "genesift", *map(str, search), "--draws", "1e12"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    words += ["--checkpoint-every", "0.05"]
    saved = (out / "checkpoint.npz").stat().st_mtime_ns
    with subprocess.Popen(words, text=True, **streams) as process:
        while (out / "checkpoint.npz").stat().st_mtime_ns == saved:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        for number in sent:
            process.send_signal(number)
        assert "Progress is saved" in process.stderr.read()
    assert process.returncode == status


def test_jupyters_backend_need_not_be_installed(cli_process, out):
    cli_process(*BY_T, env=os.environ | {"MPLBACKEND": "an_absent_backend"})
    assert (out / "report.html").exists()
