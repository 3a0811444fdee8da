"""The files of PHAST's PBS programs and of the original DNC-MIX."""

import io
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from mutate import damaged

from genesift import pbs as codes
from genesift.mixture.dncmix.programs import run_program

STATS = Path(__file__).parents[1] / "examples" / "small_hmrc.stats"
MOD = b"""ALPHABET: A C G T
ORDER: 0
SUBST_MOD: JC69
BACKGROUND: 0.25 0.25 0.25 0.25
RATE_MAT:
  -0.9 0.3 0.3 0.3
  0.3 -0.9 0.3 0.3
  0.3 0.3 -0.9 0.3
  0.3 0.3 0.3 -0.9
TREE: ((human:0.1,'a mouse':0.2)x:0.05,cow:0.3);
"""
PROBABILITIES = b"#p(A)\tp(C)\tp(G)\tp(T)\n0.25\t0.25\t0.25\t0.25\n-\n1 0 0 0\n.1 .2 .3 4e-1\n"
DNCMIX = {
    "header_train": b"2 2 0 3 4\n3 1 2 3\n2 4 5\n",
    "header_notrain": b"2 2 4\n",
    "train": b"0.1 0.4 -0.3 5.2 4.7\n1.5 1.1 NA -2 -2.6\n",
    "test": b"0.2 5.1 -0.1 4.4\n1.2 -2.2 0.9 -1.8\n",
    "start": b"0.5 0.5 0 5 1 1\n0.5 0.5 1 -2 1 1\n",
    "true_class": b"2\n1 2 1 2\n2 1 2 1\n",
    "G": b"2\n",
    "seed_in": b"12345\n",
}


@cache
def _code(nbytes: int = 1) -> codes.PbsCode:
    return codes.untrained_pbs_code(4, nrows=2, nbytes=nbytes)


def pbs(rng: Random, folder: Path) -> None:
    path, code, output = folder / "input", _code(rng.choice((1, 2))), io.BytesIO()
    match rng.choice(("stats", "code", "code", "probabilities", "binary", "mod")):
        case "stats":
            path.write_bytes(damaged(rng, b"".join(STATS.read_bytes().splitlines(True)[:12])))
            sample = codes.read_stats(path)
            assert np.isfinite(code.errors(sample, threads=1)).all()
            if rng.random() < 0.1:
                assert np.isfinite(codes.train_pbs_code(sample, threads=1).letters).all()
        case "code":
            path.write_bytes(damaged(rng, code.to_text().encode()))
            code = codes.load_pbs_code(path)
            assert np.allclose(code.letters.sum(axis=1), 1, atol=0.02)
            code.decode(code.pack(code.encode(np.eye(code.dimension), threads=1)))
            code.to_text()
        case "probabilities":
            path.write_bytes(damaged(rng, PROBABILITIES))
            summary = code.encode_file(path, output, threads=1)
            assert len(code.decode(output.getvalue())) == summary.vectors + summary.gaps
        case "binary":
            packed = damaged(rng, code.pack([0, 1, code.gap, 2, 3]))
            path.write_bytes(packed)
            code.decode_file(path, output, start=rng.choice((1, 1, 3, 99)))
            code.decode(packed)
        case "mod":
            path.write_bytes(damaged(rng, MOD))
            model = codes.read_tree_model(path)
            for length in (*model.branch_lengths[:2], 0.5):
                assert not np.isnan(codes.score_matrix(model, length, code)).any()


def dncmix(rng: Random, folder: Path) -> None:
    trains, start = rng.random() < 0.6, rng.choice(("read", "read", "multirandom"))
    names = ["header_train", "train"] if trains else ["header_notrain"]
    names += ["test", "true_class", "G", "start" if start == "read" else "seed_in"]
    files = {name: folder / name for name in [*names, "start", "OUT", "PRED"]}
    if start != "read":
        files["seed_out"] = folder / "seed_out"
    victim = rng.choice([*names, "test", names[0]])
    for name in names:
        files[name].write_bytes(damaged(rng, DNCMIX[name]) if name == victim else DNCMIX[name])
    run_program(f"MIXT_{'' if trains else 'notrain_'}{start}_start", files, threads=1)
    assert np.isfinite(np.loadtxt(files["OUT"])).all()
