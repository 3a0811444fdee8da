"""Print every peer ratio and peak memory as Markdown: `python benchmarks/run.py [NAME...]`."""

import os
import sys
from importlib import import_module
from pathlib import Path


def main() -> None:
    # Set before NumPy loads: peers get one thread, and OpenBLAS picks its own best kernel.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[name] = "1"
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    found = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
    for name in sys.argv[1:] or [stem.removeprefix("bench_") for stem in found]:
        print(f"\n### {name}\n\n| Job | Against | Result | Target | Measured |\n{'|---' * 5}|")
        for row in import_module(f"bench_{name}").run():
            target = ""
            if row.target is not None:
                verdict = "" if row.met else ", **missed**"
                target = f"{'≤' if row.at_most else '≥'} {row.target:,g}{verdict}"
            value = f"{row.value:,.0f}" if row.value >= 100 else f"{row.value:.3g}"
            cells = (row.job, row.peer, f"{value} {row.unit}", target, row.detail)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
