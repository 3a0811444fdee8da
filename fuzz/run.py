"""Run fuzz targets for some CPU time each: python fuzz/run.py tables labels --minutes 10."""

import argparse
import resource
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

from cases import TARGETS, run_case

MEMORY = 2_000_000_000
SECONDS_A_CASE = 10
stop = threading.Event()


class Hang(BaseException):
    """A case has used up its CPU time."""


def fuzz(target: str, seed: int, seconds: float, finds: Path) -> int:
    """Run cases from `seed` on, and keep the files of the first few finds of each kind."""
    outcomes: Counter[str] = Counter()
    start = time.process_time()
    while time.process_time() - start < seconds and not stop.is_set():
        # If the process dies, this folder stays, with the case's files and its seed in its name.
        folder = Path(tempfile.mkdtemp(prefix=f"{target}-{seed}-"))
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_CASE)
        try:
            outcomes[run_case(target, seed, folder)] += 1
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is no Exception
            outcomes[kind := _kind(error)] += 1
            if outcomes[kind] <= 3:
                print(f"{target} {seed}: {kind}: {str(error)[:200]}", flush=True)
                (folder / "traceback.txt").write_text(traceback.format_exc(), errors="replace")
                shutil.copytree(folder, finds / f"{target}-{seed}", dirs_exist_ok=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        shutil.rmtree(folder)
        seed += 1
    used = time.process_time() - start
    print(
        f"{target}: {outcomes.total()} cases in {used:.0f} s of CPU: {dict(outcomes)}", flush=True
    )
    return outcomes.total() - outcomes["read"] - outcomes["refused"]


def _kind(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [f for f in frames if "genesift" in Path(f.filename).parts] or frames
    return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"


def _hang(*_: object) -> None:
    raise Hang


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--finds", type=Path, default=Path(__file__).parent / "finds")
    asked = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, _hang)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    found = [fuzz(name, asked.seed, 60 * asked.minutes, asked.finds) for name in asked.targets]
    sys.exit(any(found))
