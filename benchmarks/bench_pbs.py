"""PBS codes beside PHAST 1.9.9.

Debian's PHAST lacks these programs, so its times and errors are recorded ones: one thread of an
AVX-512 AMD EPYC. Ours are CPU times of whole commands on one thread, start-up included.
Run this file by itself for the accuracy tables of docs/pbs.md.
"""

import gzip
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from genesift.pbs import PbsCode, load_pbs_code, read_stats, train_pbs_code
from harness import SHARED, Row, added_megabytes, command, ratio, seconds

DATA = SHARED / "pbs"
PEER = "PHAST (recorded)"
POSITIONS = 5_000_000
ENCODED_PER_SECOND, DECODED_PER_SECOND = 1.25e6, 1.7e6
TRAINING_SECONDS = {"chr22.stats": 1.26, "medium_sim25.stats": 5.3, "large_sim25.stats.gz": 63.6}
# Trained on, tested on, PHAST's default error in bits, and the most that ours may be of it.
ERRORS = [
    ("small_hmrc.stats", "small_hmrc.stats", 0.001407, 0.5),
    ("chr22.stats", "chr22.stats", 0.002554, 0.5),
    ("chr22_halfA.stats", "chr22_halfB.stats", 0.002668, 0.5),
    ("medium_sim25.stats", "medium_sim25.stats", 0.002492, 0.6),
    ("large_sim25.stats.gz", "large_sim25.stats.gz", 0.002709, 0.6),
]


def run() -> Iterator[Row]:
    if not DATA.is_dir():
        return
    for trained_on, tested_on, theirs, target in ERRORS:
        ours = error(trained_on, tested_on)
        job = f"PBS error, {label(trained_on, tested_on)}"
        detail = f"{ours:.6f} bits against {theirs:.6f}"
        yield Row(job, PEER, ours / theirs, target, "× the error", at_most=True, detail=detail)
    for name, theirs in TRAINING_SECONDS.items():
        target = 100 if name.startswith("large") else None
        yield ratio(f"pbs train, {label(name)}", PEER, timed("train", DATA / name), theirs, target)
    with tempfile.TemporaryDirectory() as folder:
        # Real data repeat a few vectors; the simulated ones hardly repeat.
        for name in ("chr22.stats", "large_sim25.stats.gz"):
            yield from streams(name, Path(folder))


def streams(name: str, folder: Path) -> Iterator[Row]:
    probs, binary, ours = folder / "in.probs", folder / "out.bin", folder / "own.code"
    theirs = DATA / "reference" / "phast.chr22.n7r0.code"
    write_positions(DATA / name, probs)
    train_pbs_code(read_stats(DATA / name)).save(ours)
    with binary.open("wb") as output:
        load_pbs_code(theirs).encode_file(probs, output)
    what = f"5 million positions of {label(name)}"
    encoding, decoding = POSITIONS / ENCODED_PER_SECOND, POSITIONS / DECODED_PER_SECOND
    for job, arguments, recorded, target in [
        (f"pbs encode, {what}, PHAST's code", ("encode", probs, theirs), encoding, 4),
        (f"pbs encode, {what}, our code", ("encode", probs, ours), encoding, 2),
        (f"pbs decode, {what}", ("decode", binary, theirs), decoding, 4),
    ]:
        yield ratio(job, PEER, timed(*arguments), recorded, target)
    memory = added_megabytes(partial(load_pbs_code, ours), partial(encode_to_nowhere, probs))
    yield Row(f"pbs encode, {what}: memory", "", memory, unit="MB", at_most=True)


def write_positions(stats: Path, path: Path) -> None:
    """Draw positions at random, in proportion to the counts of a stats file."""
    data = stats.read_bytes()
    lines = (gzip.decompress(data) if stats.suffix == ".gz" else data).splitlines(keepends=True)
    rows = [line.split(b"\t", 1) for line in lines if not line.startswith(b"#")]
    counts = np.array([float(count) for count, _ in rows])
    picks = np.random.default_rng(0).choice(len(rows), POSITIONS, p=counts / counts.sum())
    with path.open("wb") as file:
        for block in np.split(picks, 100):
            file.write(b"".join([rows[pick][1] for pick in block.tolist()]))


def encode_to_nowhere(probs: Path, code: PbsCode) -> None:
    with Path(os.devnull).open("wb") as nowhere:
        code.encode_file(probs, nowhere, threads=1)


def timed(*arguments: object) -> float:
    return seconds(lambda: command("pbs", *arguments, "--threads", 1))


def error(trained_on: str, tested_on: str, **options: int) -> float:
    code = train_pbs_code(read_stats(DATA / trained_on), **options)
    return code.errors(read_stats(DATA / tested_on)).distance


def label(*names: str) -> str:
    return " to ".join(dict.fromkeys(name.partition(".")[0] for name in names))


def print_accuracy() -> None:
    print("| Data | PHAST | Default | `--no-prior` | `-n 7` | `-b 2` |")
    for trained_on, tested_on, theirs, _ in ERRORS:
        choices = [{}, {"prior": False}, {"nrows": 7}, {"nbytes": 2}]
        errors = [theirs, *(error(trained_on, tested_on, **options) for options in choices)]
        print(f"| {label(trained_on, tested_on)} |", *(f"{value:.6f} |" for value in errors))
    print("\n| Trained on | Mean, default | Mean, `--no-prior` |", end=" ")
    print("Worst, default | Worst, `--no-prior` |")
    foreign = np.random.default_rng(0).dirichlet([0.5] * 4, 100_000)
    for name in ("small_hmrc.stats", "chr22.stats", "large_sim25.stats.gz"):
        codes = [train_pbs_code(read_stats(DATA / name), prior=prior) for prior in (True, False)]
        letters = [code.decode(code.encode(foreign)) for code in codes]
        kl = np.array([(foreign * np.log2(foreign / q)).sum(axis=1) for q in letters])
        print(f"| {label(name)} |", *(f"{value:.3f} |" for value in [*kl.mean(1), *kl.max(1)]))


if __name__ == "__main__":
    print_accuracy()
