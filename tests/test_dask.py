"""Runs on a real Dask scheduler with worker processes, all on the loopback address."""

import os
import signal
import socket

import pytest

import genesift as gs
from support import CASES, LABELLED_GOLUB

distributed = pytest.importorskip("distributed")

SMALL = (CASES / "09_train.tsv", "--labels", CASES / "09_train_labels.tsv")


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        scheduler_port=0,
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        processes=True,
        n_workers=2,
        threads_per_worker=1,
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "command",
    [
        ("select", *LABELLED_GOLUB, "--draws", 50_000, "--permutations", 3),
        ("select", *SMALL, "--method", "pairs", "--permutations", 19),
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


def test_an_absent_scheduler_is_a_clear_error(monkeypatch):
    from genesift._runtime import executors

    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(gs.DataError, match="Cannot reach"), executors.dask_executor(address):
            pass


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
