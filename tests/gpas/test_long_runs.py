"""However a run is cut up, stopped or spread, its tables are the same bytes."""

import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import genesift as gs
from genesift.selection.gpas.checkpoint import read_checkpoint
from support import LABELLED_GOLUB

SELECT = ("select", *LABELLED_GOLUB, "--no-report", "--permutations", 3)
SMALL = {"draws": 10_000, "permutations": 3}


def tables_in(folder):
    tables = {path.name: path.read_bytes() for path in folder.glob("*.tsv")}
    assert {"genes.tsv", "sets.tsv", "modules.tsv"} <= tables.keys()
    return tables


def texts(result):
    return {name: table.to_csv() for name, table in result.tables().items()}


@contextmanager
def started(folder, *arguments):
    words = [sys.executable, "-m", "genesift", *map(str, arguments)]
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def draws_in(path):
    return sum(t.draws for t in read_checkpoint(path).search.tallies) if path.exists() else 0


@pytest.fixture(scope="module")
def single(golub):
    return texts(gs.select_genes(*golub, **SMALL))


@pytest.mark.parametrize("shards", [1, 3, 7])
def test_any_sharding_gives_the_single_runs_tables(golub, single, tmp_path, shards):
    paths = [tmp_path / f"{number}.npz" for number in range(shards)]
    for number, path in enumerate(paths, 1):
        gs.count_shard(*golub, shard=(number, shards), checkpoint=path, **SMALL)
    assert texts(gs.merge_shards(reversed(paths))) == single


def test_shards_extend_and_merge_on_the_command_line(cli, tmp_path):
    cli(*SELECT, "--draws", 20_001, "-o", "whole")
    cli(*SELECT, "--draws", 10_000, "--shard", "2/2", "-o", "b")
    cli(*SELECT, "--draws", 20_001, "--shard", "1/2", "-o", "a")
    assert "--draws was 10,000" in cli("merge", "a", "b", status=1).stderr
    assert "Resuming" in cli(*SELECT, "--draws", 20_001, "--shard", "2/2", "-o", "b").stderr
    cli("merge", "b", "a", "--no-report", "-o", "merged")
    assert tables_in(tmp_path / "merged") == tables_in(tmp_path / "whole")
    cli("merge", "a", "b", "--seed", 0)
    assert "have --seed 0" in cli("merge", "a", "b", "--seed", 1, status=2).stderr
    assert "no shard in c" in cli("merge", "a", "c", status=1).stderr
    cli(*SELECT, "--shard", "0/2", "-o", "d", status=2)
    cli(*SELECT, "--shard", "1/2", status=2)


def test_merge_refuses_gaps_overlaps_mismatches_and_unfinished_shards(golub, tmp_path):
    def shard(name, shard, **changes):
        gs.count_shard(*golub, shard=shard, checkpoint=tmp_path / name, **SMALL | changes)
        return tmp_path / name

    def interrupt(done, total):
        raise KeyboardInterrupt

    first = shard("first", (1, 2))
    with pytest.raises(KeyboardInterrupt):
        shard("cut", (2, 2), progress=interrupt)
    for others, message in [
        ([], 'incomplete: "2/2"'),
        ([first], "overlap"),
        ([shard("seed", (2, 2), seed=1)], "seed was 1"),
        ([shard("thirds", (2, 3))], "shard was 2/3"),
        ([tmp_path / "cut"], "unfinished"),
    ]:
        with pytest.raises(gs.DataError, match=message):
            gs.merge_shards([first, *others])


def test_more_draws_extend_a_finished_run_without_repeating_it(golub, single, tmp_path):
    path, reports = tmp_path / "run.npz", []
    gs.select_genes(*golub, draws=9500, permutations=3, checkpoint=path)
    result = gs.select_genes(
        *golub, **SMALL, checkpoint=path, progress=lambda *r: reports.append(r)
    )
    assert texts(result) == single
    assert min(reports)[0] >= 4 * 9500
    assert reports[-1][0] == reports[-1][1]


def test_an_interrupt_at_any_step_resumes_to_the_same_tables(golub, single, tmp_path):
    file = gs.Checkpoint(tmp_path / "run.npz", every=0)
    for stops in range(100):
        reports = iter(range(3))

        def interrupt(done, total, reports=reports):
            if next(reports, None) is None:
                raise KeyboardInterrupt

        try:
            result = gs.select_genes(*golub, **SMALL, checkpoint=file, progress=interrupt)
        except KeyboardInterrupt:
            continue
        assert stops > 0
        break
    assert texts(result) == single


def test_a_checkpoint_from_another_run_is_refused_by_what_differs(golub, tmp_path):
    X, y = golub
    path = tmp_path / "run.npz"
    gs.select_genes(X, y, **SMALL, checkpoint=path)
    before = path.read_bytes()
    edited, relabelled = X.copy(), y.copy()
    edited.iloc[0, 0] += 0.01
    relabelled.iloc[0] = "AML"
    for table, labels, changes, message in [
        (edited, y, {}, "the table differs"),
        (X, relabelled, {}, "the labels differ"),
        (X, y, {"seed": 5}, "seed was 0"),
        (X, y, {"permutations": 4}, "permutations was 3"),
        (X, y, {"states": "tertiles"}, "states was kmeans"),
        (X, y, {"min_sd": 0.5}, "min_sd was not given"),
        (X, y, {"adjust": X.iloc[:, 0]}, "the samples were neither grouped nor adjusted"),
        (X, y, {"draws": 9999}, "draws was 10,000"),
    ]:
        with pytest.raises(gs.DataError, match=message):
            gs.select_genes(table, labels, **SMALL | changes, checkpoint=path)
    assert path.read_bytes() == before
    gs.select_genes(X, y, **SMALL, seed=5, checkpoint=gs.Checkpoint(path, overwrite=True))
    assert read_checkpoint(path).search.study.seed == 5


def test_sigkill_at_random_moments_changes_no_byte(cli, tmp_path):
    command = (*SELECT, "--draws", 600_000, "--threads", 1, "--checkpoint-every", 0.02)
    path, rng = tmp_path / "killed" / "checkpoint.npz", random.Random(0)
    for _ in range(4):
        before = draws_in(path)
        with started(tmp_path, *command, "-o", "killed") as process:
            wait_for(lambda before=before: draws_in(path) > before, process)
            time.sleep(rng.uniform(0, 0.05))
    assert 0 < draws_in(path) < 4 * 600_000
    assert "Resuming" in cli(*command, "-o", "killed").stderr
    cli(*command, "-o", "whole")
    assert tables_in(tmp_path / "killed") == tables_in(tmp_path / "whole")
    assert not list(path.parent.glob(".*"))


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_saves_the_work_and_the_folder_is_not_shared(cli, tmp_path, sent, status):
    path = tmp_path / "out" / "checkpoint.npz"
    cli(*SELECT, "--draws", 10_000, "-o", "out")
    earlier = tables_in(path.parent)
    endless = (*SELECT, "--draws", "1e12", "--threads", 1, "-o", "out")
    with started(tmp_path, *endless) as process:
        assert any("Resuming" in line for line in process.stderr)
        assert "Another genesift run is using out" in cli(*endless, status=1).stderr
        # Tasks are about a second of processor time, however busy the machine is.
        stat = f"/proc/{process.pid}/stat"
        if not os.path.exists(stat):  # noqa: PTH110
            pytest.skip("needs /proc")
        ticks = os.sysconf("SC_CLK_TCK")
        with open(stat) as file:  # noqa: PTH123
            wait_for(lambda: file.seek(0) or int(file.read().split()[13]) > 3 * ticks, process)
        process.send_signal(sent)
        assert process.wait(timeout=3) == status
        log = process.stderr.read()
    assert "Progress is saved" in log
    assert "\x1b" not in log
    assert draws_in(path) > 4 * 10_000
    assert tables_in(path.parent) == earlier


@pytest.mark.parametrize(
    ("limit", "failing"), [(100_000, "checkpoint.npz"), (340_000, "genes.tsv")]
)
def test_a_failed_write_names_its_path_and_spares_earlier_results(
    cli, cli_process, tmp_path, limit, failing
):
    X = gs.read_expression(LABELLED_GOLUB[0]).iloc[:, :1500]
    X.attrs = {}
    X.add_prefix("a_long_name_" * 4).T.rename_axis("gene").to_csv(tmp_path / "x.tsv", sep="\t")
    command = ("select", "x.tsv", *SELECT[2:], "-o", "out")
    cli(*command, "--draws", 10_000)
    out = tmp_path / "out"
    before = {path.name: path.read_bytes() for path in out.iterdir()}

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    failed = cli_process(*command, "--draws", 20_000, status=1, preexec_fn=fill_disk)
    assert f"Cannot write out/{failing}" in failed.stderr
    after = {path.name: path.read_bytes() for path in out.iterdir()}
    if failing != "checkpoint.npz":
        assert draws_in(out / "checkpoint.npz") == 4 * 20_000
        after["checkpoint.npz"] = before["checkpoint.npz"]
    assert after == before


def test_another_command_keeps_off_an_unfinished_run(cli, golub, tmp_path):
    (tmp_path / "out").mkdir()
    gs.select_genes(*golub, **SMALL, checkpoint=tmp_path / "out" / "checkpoint.npz")
    assert "checkpoint.npz" in cli(*SELECT, "--method", "t", "-o", "out", status=1).stderr


def test_memory_does_not_grow_with_the_draws(tmp_path):
    def peak(draws):
        arguments = (
            "select",
            *LABELLED_GOLUB,
            "--permutations",
            0,
            "--no-report",
            "-q",
            "-o",
            draws,
        )
        with started(tmp_path, *arguments, "--draws", draws) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak(5_000_000) < 1.05 * peak(500_000)


def test_thread_and_process_pools_give_the_same_tables(golub, single):
    spawn = multiprocessing.get_context("spawn")
    for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, spawn)):
        with pool:
            assert texts(gs.select_genes(*golub, **SMALL, executor=pool)) == single
