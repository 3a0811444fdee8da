import io
import itertools
import multiprocessing
import os
import re
import signal
import threading

import numpy as np
import pytest

import genesift as gs
from genesift import _core
from genesift._core import gpas as core
from genesift._runtime import progress, seeds
from genesift._runtime.threads import default_threads, make_runner
from genesift.selection.gpas.study import Plan

STATES = np.random.default_rng(0).integers(3, size=(50, 20), dtype=np.uint8)
LABELS = (np.arange(20) % 2).astype(np.uint8)[None]
ENDLESS = 10**15


def count(draws, runner=None, states=STATES):
    plan = Plan(seeds.key(0, "gpas draws"), 10, 0, draws)
    return core.count_returns(states, LABELS, False, True, plan, runner or make_runner(2))[0]


def test_a_signal_stops_a_kernel_that_has_released_the_gil():
    # The timer's thread can run only while the kernel does not hold the GIL.
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        count(ENDLESS)


def test_an_error_in_the_progress_callback_stops_the_kernel():
    with pytest.raises(ZeroDivisionError):
        count(ENDLESS, make_runner(2, lambda done, total: 1 / 0))


def test_progress_rises_to_its_total():
    reports = []
    count(500_000, make_runner(1, lambda *report: reports.append(report)))
    assert reports == sorted(reports)
    assert reports[-1] == (500_000, 500_000)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_run_kernels():
    expected = count(5000).returns.tolist()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(count(5000).returns.tolist() != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_fortran_order_is_refused_at_the_binding():
    with pytest.raises(ValueError, match="C order"):
        count(10, states=np.asfortranarray(STATES))


@pytest.mark.parametrize(("granted", "most"), [("1", 1), ("4096", 4096), ("", 4096), ("0", 4096)])
def test_threads_default_to_what_slurm_grants(monkeypatch, granted, most):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", granted)
    assert default_threads() == min(most, _core.available_threads())


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_default_to_the_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert default_threads() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_an_unknown_simd_level_lists_the_usable_ones(monkeypatch):
    monkeypatch.setenv("GENESIFT_SIMD", "mmx")
    with pytest.raises(gs.OptionError, match="baseline"):
        make_runner()


def test_the_random_streams_are_pinned():
    """Stored checkpoints and published seeds depend on these values."""
    assert seeds.permutations(0, "x", 5, range(2)).tolist() == [[0, 2, 4, 1, 3], [0, 1, 3, 2, 4]]
    assert seeds.permutations(0, "x", 5, range(1, 2)).tolist() == [[0, 1, 3, 2, 4]]
    assert np.flatnonzero(count(1).held).tolist() == [0, 3, 5, 8, 14, 22, 25, 26, 29, 34]


def test_permutations_are_uniform():
    orders = seeds.permutations(1, "x", 3, range(6000))
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 6
    assert np.abs(counts - 1000).max() < 110


class Terminal(io.StringIO):
    def isatty(self):
        return True


def show_progress(monkeypatch, stream):
    clock = itertools.count(0, 10)
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    display = progress.Display("select")
    for done in range(11):
        display(done, 10)
    return stream.getvalue()


def test_a_log_gets_timestamped_lines_with_an_eta(monkeypatch):
    lines = show_progress(monkeypatch, io.StringIO()).splitlines()
    assert len(lines) == 3
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d select: 20.0% done, ETA 0:01:20", lines[0])


def test_a_terminal_gets_a_bar(monkeypatch):
    assert "\rselect:  10%" in show_progress(monkeypatch, Terminal())
