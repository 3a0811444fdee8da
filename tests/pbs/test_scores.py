import io
import re
import shutil
import subprocess

import numpy as np
import pytest

import genesift as gs
from genesift.pbs import read_tree_model, score_matrix, untrained_pbs_code

# Felsenstein's 1981 model, whose probabilities of change have a closed form.
BACKGROUND = np.array([0.1, 0.2, 0.3, 0.4])
MODEL = """\
ALPHABET: A C G T
ORDER: 0
SUBST_MOD: F81
BACKGROUND: 0.1 0.2 0.3 0.4
RATE_MAT:
  -0.9  0.2  0.3  0.4
   0.1 -0.8  0.3  0.4
   0.1  0.2 -0.7  0.4
   0.1  0.2  0.3 -0.6
TREE: ((a:0.1,(b:0.2,c:3e-1)inner:0.4):0.5,d:0.6):9;
"""


def odds(length):
    unchanged = np.exp(-length / (1 - BACKGROUND @ BACKGROUND))
    return unchanged * np.diag(1 / BACKGROUND) + 1 - unchanged


@pytest.mark.parametrize(("name", "flags"), [("full", []), ("half", ["-H"]), ("none", ["-N"])])
def test_the_output_is_phasts(cli, write, reference, name, flags):
    code = "phast.notrain4_n2.code"
    write(code, (reference / code).read_bytes())
    write("rev.mod", (reference.parent / "rev.mod").read_bytes())
    done = cli("pbs", "score-matrix", "-t", 0.2, *flags, "rev.mod", *[code] * (name != "none"))
    assert done.stdout == (reference / f"score.{name}.txt").read_text().replace("../", "")


@pytest.mark.parametrize(
    ("name", "start"), [("F81", [1.364832, -2.067471]), ("jc", [1.721497, -2.094978])]
)
def test_the_simplest_models_give_phasts_scores(cli, reference, name, start):
    printed = cli("pbs", "score-matrix", "-N", "-t", 0.2, reference / f"{name}.mod").stdout
    assert np.loadtxt(io.StringIO(printed))[0, :2].tolist() == start


@pytest.mark.skipif(not shutil.which("phyloFit"), reason="needs PHAST")
@pytest.mark.parametrize("name", ["JC69", "K80", "F81", "HKY85", "REV", "SSREV", "UNREST"])
def test_each_kind_of_model_gives_the_likelihood_that_phast_fitted(tmp_path, name):
    rng = np.random.default_rng(0)
    first = rng.choice(4, 3000, p=BACKGROUND)
    second = np.where(rng.random(3000) < 0.3, rng.choice(4, 3000, p=BACKGROUND), first)
    rows = ("".join("ACGT"[base] for base in bases) for bases in (first, second))
    (tmp_path / "a.fa").write_text(">a\n{}\n>b\n{}\n".format(*rows))
    subprocess.run(["phyloFit", "-q", "-s", name, "-t", "(a,b)", "a.fa"], cwd=tmp_path, check=True)
    model = read_tree_model(tmp_path / "phyloFit.mod")
    to_a, to_b = (2 ** score_matrix(model, t) * model.background for t in model.branch_lengths)
    joint = to_a.T @ np.diag(model.background) @ to_b
    fitted = re.search(r"LNL: (\S+)", (tmp_path / "phyloFit.mod").read_text())[1]
    assert np.log(joint[first, second]).sum() == pytest.approx(float(fitted), abs=0.02)


def test_a_matrix_with_a_tiny_score_is_printed_with_exponents(cli, write):
    write("a.mod", MODEL)
    near, far = cli("pbs", "score-matrix", "-N", "-t1", "-t6", "a.mod").stdout.split("# t=")[1:]
    assert near.splitlines()[1] == "".join(f"{score:11.6f} " for score in np.log2(odds(1)[0]))
    assert far.splitlines()[1] == "".join(f"{score:14.6e} " for score in np.log2(odds(6)[0]))


def test_each_branch_has_its_own_matrix_in_preorder(cli, write, grid_code):
    write("a.mod", MODEL)
    parts = cli("pbs", "score-matrix", "a.mod", "grid.code").stdout.split("# t=")[1:]
    for part, length in zip(parts, [0.5, 0.1, 0.4, 0.2, 0.3, 0.6], strict=True):
        assert part.startswith(f"{length:f}\n")
        expected = np.log2(grid_code.letters @ odds(length) @ grid_code.letters.T)
        np.testing.assert_allclose(np.loadtxt(io.StringIO(part), skiprows=1), expected, atol=6e-7)


def test_half_and_plain_scores_follow_the_model(write, grid_code):
    model = read_tree_model(write("a.mod", MODEL))
    np.testing.assert_allclose(score_matrix(model, 0.3), np.log2(odds(0.3)))
    half = score_matrix(model, 0.3, grid_code, half=True)
    np.testing.assert_allclose(half, np.log2(grid_code.letters @ odds(0.3)))
    assert score_matrix(model, 0)[0].tolist() == [np.log2(10), -np.inf, -np.inf, -np.inf]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("RATE_MAT", "RATES", "has no RATE_MAT: line"),
        ("BACKGROUND: 0.1", "BACKGROUND: 0", "line 4: BACKGROUND must hold frequencies"),
        ("TREE", "ALT_MODEL: a:HKY85\nTREE", "line 10: ALT_MODEL gives some branches"),
        ("-0.8", "x", 'line 5: RATE_MAT holds "x"'),
        ("-0.8", "-0.5", "line 5: RATE_MAT row 2 must sum to 0"),
        (" -0.6", "", "line 5: RATE_MAT has 15 numbers"),
        ("((a", "(((a", "line 10: TREE has brackets that do not match"),
        ("((a", "(a", "line 10: TREE has brackets that do not match"),
    ],
)
def test_a_damaged_model_is_named(write, old, new, message):
    with pytest.raises(gs.DataError, match=rf"a\.mod {message}"):
        read_tree_model(write("a.mod", MODEL.replace("F81", "REV").replace(old, new)))


def test_a_tree_without_lengths_needs_the_option(cli, write):
    write("a.mod", MODEL.replace("a:0.1", "a"))
    assert "Give --branch-length" in cli("pbs", "score-matrix", "-N", "a.mod", status=1).stderr
    assert cli("pbs", "score-matrix", "-N", "-t1", "-t2", "a.mod").stdout.count("# t=") == 2


def test_a_code_of_another_alphabet_is_refused(write):
    with pytest.raises(gs.DataError, match="4 states, but the code has 3"):
        score_matrix(read_tree_model(write("a.mod", MODEL)), 0.1, untrained_pbs_code(3))
