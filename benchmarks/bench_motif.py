"""The motif finder against recorded times of STREME and MEME, and how it grows with its input.

Naming is timed beside memelite's Tomtom, after that has been compiled.

MEME and STREME 5.4.1 are not run here. Their CPU seconds for one motif were
recorded on one thread of an AVX-512 AMD EPYC, so those ratios hold only on such a machine.
"""

import functools
import sys
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import genesift as gs
from genesift.motif.known import collection_of
from harness import ROOT, SHARED, Row, added_megabytes, command, ratio, seconds

sys.path.append(str(ROOT / "tests"))
from oracles import motifs as oracle

STREME = {"ctcf": 1.00, "oct4": 6.92, "klf1": 4.18, "jun": 11.1}
MEME = {
    "crp": 0.27,
    "lexa": 0.48,
    "dosr": 0.32,
    "ino": 1.09,
    "mcm1": 12.7,
    "met": 3.96,
    "fly19": 17.7,
}


def find(sequences):
    with warnings.catch_warnings(action="ignore", category=gs.GenesiftWarning):
        return gs.find_motifs(sequences, motifs=1, threads=1)


def generated(letters, length):
    return oracle.planted("TTGACGCATCGGAT", count=letters // length, length=length)[0]


def against_recorded():
    for peer, recorded, target in (("STREME", STREME, 10), ("MEME", MEME, 20)):
        for name, theirs in recorded.items():
            sequences = gs.read_fasta(SHARED / "motif" / f"{name}.fa")
            letters = sum(map(len, sequences))
            ours = seconds(functools.partial(find, sequences), repeats=5)
            applies = peer == "MEME" or letters >= 200_000
            job = f"One motif in {name} ({letters:,} letters)"
            yield ratio(job, f"{peer}, recorded", ours, theirs, target if applies else None)


def growth():
    for length in (200, 50_000):
        job = f"10 Mb in sequences of {length:,} letters"
        prepare = [functools.partial(generated, letters, length) for letters in (10**6, 10**7)]
        times = [seconds(functools.partial(find, each()), repeats=2) for each in prepare]
        memory = [added_megabytes(each, find) for each in prepare]
        for what, (small, large), unit in (("time", times, "s"), ("memory", memory, "MB")):
            detail = f"{large:.3g} {unit} against {small:.3g} {unit}"
            yield Row(f"{job}: {what}", "1 Mb", large / small, 11, at_most=True, detail=detail)


def naming():
    from memelite import tomtom

    known = {each.id: each.counts for each in collection_of(None, None).motifs}
    shares = [(each / each.sum(axis=1, keepdims=True)).T.copy() for each in known.values()]
    for count in (3, 100, len(shares)):
        queries = shares[:: len(shares) // count][:count]
        matrices = list(map(np.transpose, queries))
        ours = seconds(functools.partial(gs.compare_motifs, matrices, threads=1))
        theirs = seconds(functools.partial(tomtom, queries, shares, n_nearest=3, n_jobs=1))
        yield ratio(f"Naming {count:,} motifs against JASPAR", "memelite", ours, theirs, 2)


def yeast():
    with tempfile.TemporaryDirectory() as name:
        data, out = SHARED / "yeast", Path(name)

        def path():
            table = SHARED / "expression" / "spellman.tsv.gz"
            command("qt", table, "--gene-sets", data / "go.gmt", "-o", out / "qt", "--threads", 1)
            inputs = ("--genome", data / "genome.fa.gz", "--genes", out / "qt" / "clusters.tsv")
            command("motif", data / "genes.bed", *inputs, "-o", out / "motif", "--threads", 1)

        job = "Spellman's table to named motifs, both commands"
        yield Row(job, "", seconds(path, repeats=1), 60, unit="s", at_most=True)


def run():
    if (SHARED / "motif").is_dir():
        yield from against_recorded()
        yield from yeast()
    if find_spec("memelite"):
        yield from naming()
    yield from growth()
    sequences = generated(20 * 150, 150)
    ours = seconds(lambda: gs.simple_consensus(sequences, 8, 3, threads=1))
    theirs = seconds(lambda: oracle.simple_consensus(sequences, 8, 3), repeats=1)
    yield ratio("SIMPLE_CONSENSUS, 20 × 150 letters", "plain Python", ours, theirs)
