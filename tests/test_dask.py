"""Runs on a real Dask scheduler with worker processes, all on the loopback address."""

import os
import signal
import socket
import subprocess
import sys

import pytest

import genesift as gs
from genesift import notes
from support import CASES, LABELLED_GOLUB

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

SMALL = (CASES / "09_train.tsv", "--labels", CASES / "09_train_labels.tsv")


def local_cluster(workers, processes=True):
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        scheduler_port=0,
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        processes=processes,
        n_workers=workers,
        threads_per_worker=1,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "command",
    [
        ("select", *LABELLED_GOLUB, "--draws", 50_000, "--permutations", 3),
        ("select", *SMALL, "--method", "pairs", "--permutations", 19),
        ("select", *SMALL, "--permutations", 6),
        ("pairs", *SMALL, "--permutations", 19),
        ("validate", *SMALL, "--method", "t", "--turns", 4, "--top", 5),
    ],
    ids=lambda command: command[0],
)
def test_a_cluster_gives_the_same_bytes(cli, client, tmp_path, command):
    before = tasks_run(client)
    cli(*command, "--no-report", "-o", "here")
    cli(*command, "--no-report", "-o", "there", "--scheduler", client.scheduler.address)
    assert tasks_run(client) > before
    here, there = (
        {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.tsv")}
        for name in ("here", "there")
    )
    assert here
    assert here == there


def test_a_worker_killed_midway_changes_nothing(client, golub):
    victims = list(client.run(os.getpid).values())[:1]

    def kill_a_worker(done, total):
        if victims and done > total / 10:
            os.kill(victims.pop(), signal.SIGKILL)

    options = {"draws": 500_000, "permutations": 5}
    result = gs.select_genes(
        *golub, **options, executor=client.get_executor(), progress=kill_a_worker
    )
    assert not victims
    for name, table in gs.select_genes(*golub, **options).tables().items():
        assert result.tables()[name].to_csv() == table.to_csv()


def test_an_absent_scheduler_is_a_clear_error(cli):
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "0.3s"})
    with socket.socket() as silent, impatient:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "Cannot reach" in cli("pairs", *SMALL, "--scheduler", address, status=1).stderr


def test_a_wait_for_workers_is_announced_and_ends_when_one_comes(golub):
    with local_cluster(0, processes=False) as cluster, distributed.Client(cluster) as own:
        heard = []
        with notes.sent_to(lambda note: note.is_warning and cluster.scale(1), heard.append):
            gs.select_genes(*golub, method="gpas", draws=1000, executor=own.get_executor())
    assert sum("has no workers" in note.text for note in heard) == 1


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("import sys; sys.modules['genesift'] = None", "cannot import genesift"),
        ("import genesift._core as core; core.__version__ = '9.9'", "has genesift 9.9"),
    ],
)
def test_a_worker_without_this_genesift_is_refused(cli, start, message):
    with local_cluster(0) as cluster:
        address = cluster.scheduler_address
        script = f"{start}; from distributed.cli.dask_worker import main; main()"
        options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--nthreads", "1"]
        options += ["--dashboard-address", "127.0.0.1:0"]
        with subprocess.Popen([sys.executable, "-c", script, address, *options]) as worker:
            try:
                failed = cli("pairs", *SMALL, "--scheduler", address, status=1)
            finally:
                worker.kill()
    assert message in failed.stderr
    assert f"Install genesift {gs.__version__}" in failed.stderr


def test_the_executors_choice_of_workers_is_kept(client, golub):
    def counts():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    client.wait_for_workers(2)
    before = counts()
    chosen = min(before)
    gs.select_genes(*golub, permutations=1, executor=client.get_executor(workers=[chosen]))
    assert [worker for worker, count in counts().items() if count > before[worker]] == [chosen]


def test_a_lost_connection_is_a_clear_error_and_the_work_is_saved(client, golub, tmp_path):
    with distributed.Client(client.scheduler.address, set_as_default=False) as own:
        options = {"executor": own.get_executor(), "checkpoint": tmp_path / "saved.npz"}
        with pytest.raises(gs.DataError, match="dropped the work"):
            gs.select_genes(*golub, **options, progress=lambda done, total: own.close())
    assert (tmp_path / "saved.npz").exists()
