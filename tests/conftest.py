import os
import signal
import subprocess
import sys
from contextlib import chdir

import pytest
from click.testing import CliRunner
from hypothesis import settings

from genesift import _core
from genesift.cli import genesift
from support import GOLUB, GOLUB_LABELS, SHARED

# scikit-learn skips an estimator check without this.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# A background job starts with SIGINT ignored, and the tests of Ctrl-C would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets; the test skips without it."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data sets: set GENESIFT_DATA")
    return SHARED


@pytest.fixture(scope="session")
def golub():
    """The Golub leukemia table and its labels."""
    import genesift as gs

    X = gs.read_expression(GOLUB)
    return X, gs.read_labels(GOLUB_LABELS, samples=X.index)


@pytest.fixture(params=_core.simd_levels())
def simd_level(request, monkeypatch):
    """Runs the test once at each SIMD level of this processor."""
    monkeypatch.setenv("GENESIFT_SIMD", request.param)
    return request.param


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes in the folder where commands run, and gives the path."""

    def save(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def cli(tmp_path):
    """Runs the command in this process and a scratch folder, and checks its exit status.

    An output folder gets its figures and page only with `report=True`.
    """

    def run(*arguments, status=0, text=True, report=False, input=None, env=None):
        words = [str(argument) for argument in arguments]
        defaults = {name: {"no_report": not report} for name in genesift.list_commands(None)}
        with chdir(tmp_path):
            done = CliRunner(catch_exceptions=False).invoke(
                genesift, words, input, env, default_map=defaults
            )
        assert done.exit_code == status, done.stderr
        streams = (done.stdout, done.stderr) if text else (done.stdout_bytes, done.stderr_bytes)
        return subprocess.CompletedProcess(words, done.exit_code, *streams)

    return run


@pytest.fixture
def cli_process(tmp_path):
    """Like `cli`, in a process of its own: for limits, signals, pipes and what gets imported."""

    def run(*arguments, status=0, text=True, **keywords):
        command = [sys.executable, "-m", "genesift", *map(str, arguments)]
        keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | keywords
        done = subprocess.run(command, text=text, cwd=tmp_path, **keywords)
        stderr = os.fsdecode(done.stderr or "")
        assert "Traceback" not in stderr, stderr
        assert done.returncode == status, stderr
        return done

    return run
