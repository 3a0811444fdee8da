"""Agreement with recorded outputs of PHAST 1.9.9, and the inputs on which it fails."""

import itertools

import numpy as np
import pytest

import genesift as gs
from genesift.pbs import read_stats, untrained_pbs_code
from oracles import pbs as oracle
from support import EXAMPLES

TINY = "5 0.7 0.1 0.1 0.1\n2 0.65 0.12 0.11 0.12\n1 0.1 0.2 0.3 0.4\n"


@pytest.mark.parametrize("name", ["onerow.chr22.n1", "phast.chr22.n7r0", "phast.notrain4_b2_n12"])
def test_encoding_and_decoding_give_phasts_bytes(cli, reference, name):
    code = reference / f"{name}.code"
    for verb, source, result in [
        ("encode", "in.probs", f"{name}.bin"),
        ("decode", f"{name}.bin", f"{name}.decoded"),
    ]:
        done = cli("pbs", verb, reference / source, code, text=False)
        assert done.stdout == (reference / result).read_bytes()
        assert done.stderr == (reference / f"{name}.{verb}.stderr").read_bytes()


def test_every_recorded_code_loads(reference):
    paths = list(reference.glob("*.code"))
    assert len(paths) >= 9
    for path in paths:
        assert np.array_equal(gs.load_pbs_code(path).letters, np.loadtxt(path)[:, 1:])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("notrain4", ["-x", 4]),
        ("notrain4_n2", ["--no-train", 4, "-n", 2]),
        ("notrain4_b2_n12", ["-x", 4, "-b", 2, "-n", 12]),
        ("chr22.G", ["-G", "-"]),
    ],
)
def test_untrained_and_no_greedy_codes_are_phasts(cli, reference, load, name, arguments):
    stats = (reference.parent / "chr22.stats").read_text()
    ours = load(cli("pbs", "train", *arguments, input=stats).stdout)
    theirs = gs.load_pbs_code(reference / f"phast.{name}.code")
    assert repr(ours) == repr(theirs)
    assert ours.training_error == theirs.training_error
    np.testing.assert_allclose(ours.letters, theirs.letters, atol=1.01e-6, rtol=0)


@pytest.mark.parametrize(
    ("trained_on", "tested_on", "phasts", "share"),
    [
        ("small_hmrc.stats", "small_hmrc.stats", 0.001407, 0.5),
        ("chr22.stats", "chr22.stats", 0.002554, 0.5),
        ("chr22_halfA.stats", "chr22_halfB.stats", 0.002668, 0.5),
        ("medium_sim25.stats", "medium_sim25.stats", 0.002492, 0.6),
        ("large_sim25.stats.gz", "large_sim25.stats.gz", 0.002709, 0.6),
    ],
)
def test_the_error_is_below_phasts(shared, trained_on, tested_on, phasts, share):
    training, test = (read_stats(shared / "pbs" / name) for name in (trained_on, tested_on))
    assert gs.train_pbs_code(training).errors(test).distance <= share * phasts
    assert gs.train_pbs_code(training, nrows=7).errors(test).distance <= phasts


def test_two_bytes_have_less_error_than_phasts(shared):
    code = gs.train_pbs_code(read_stats(shared / "pbs" / "chr22.stats"), nbytes=2)
    assert code.training_error < 0.000039 / 10


@pytest.mark.parametrize(
    ("name", "nrows"),
    [("reference/hang230.stats", None), ("reference/hang230.stats", 7), ("chr22_halfA.stats", 6)],
)
def test_training_ends_where_phast_hangs(shared, name, nrows):
    table = np.loadtxt(shared / "pbs" / name)
    read = oracle.read_code(gs.train_pbs_code(table[:, 1:], table[:, 0], nrows=nrows).to_text())
    assert read.reported_error == pytest.approx(read.errors(table[:, 1:], table[:, 0])[0], abs=6e-7)


@pytest.mark.parametrize(("option", "size"), [("-n1", 255), ("-n2", 255), ("-x4", 175)])
def test_options_that_crash_phast_give_a_code(cli, option, size):
    done = cli("pbs", "train", option, EXAMPLES / "small_hmrc.stats")
    assert len(oracle.read_code(done.stdout).letters) == size


@pytest.mark.parametrize(("d", "n"), [(4, 4), (4, 2), (4, 7), (2, 10), (3, 5)])
@pytest.mark.parametrize("scale", [1, 0.995])
def test_a_corner_of_the_grid_is_encoded_in_a_region_that_touches_it(d, n, scale):
    corners = np.array([c for c in itertools.product(range(n + 1), repeat=d) if sum(c) == n]) / n
    code = untrained_pbs_code(d, nrows=n)
    assert abs(code.decode(code.encode(corners * scale)) - corners).max() < 1 / n
    trained = gs.train_pbs_code(corners, nrows=n)
    oracle.read_code(trained.to_text())
    assert trained.training_error < 1e-4


def test_rounding_keeps_a_letter_in_its_region(write, load):
    stats = write("a.stats", "1 0.7142856 0.0952381 0.0952381 0.0952382\n")
    code = gs.train_pbs_code(read_stats(stats), nrows=7)
    oracle.read_code(code.to_text())
    assert code.decode(code.encode([0.7, 0.1, 0.1, 0.1]))[0] == 0.714285
    as_phast_rounds = load(code.to_text().replace("0.714285", "0.714286"))
    assert as_phast_rounds.decode(as_phast_rounds.encode([0.7, 0.1, 0.1, 0.1]))[0] == 0.714286


@pytest.mark.parametrize("options", [{}, {"prior": False}, {"greedy": False}])
def test_exact_zeros_leave_every_divergence_finite(options):
    code = gs.train_pbs_code([[1, 0, 0, 0], [0.3, 0.7, 0, 0], [0, 0, 0, 1]], **options)
    oracle.read_code(code.to_text())
    assert code.training_kl < 1e-5
    assert code.errors([[0.97, 0.01, 0.01, 0.01]]).kl < 1


def test_the_same_command_twice_gives_the_same_bytes(cli):
    first, second = (cli("pbs", "train", EXAMPLES / "small_hmrc.stats").stdout for _ in range(2))
    assert first == second


def test_counts_do_not_overflow(write):
    stats = write("a.stats", "2000000000 0.7 0.1 0.1 0.1\n2000000000 0.65 0.12 0.11 0.12\n")
    code = gs.train_pbs_code(read_stats(stats), greedy=False)
    expected = oracle.read_code(code.to_text()).errors(np.loadtxt(stats)[:, 1:])[0]
    assert code.training_error == pytest.approx(expected)
    assert expected > 0.001


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        ("train bad", TINY + "-1 0.7 0.1 0.1 0.1\n", "bad line 4: the count is -1"),
        ("train bad", "#count\tp(A)\n", "bad has no vectors"),
        ("train bad", "\n3 1.0\n", "bad line 2: a vector needs from 2"),
        ("train bad", TINY + "1 0.6 0.1 0.1 0.1\n", "bad line 4: the probabilities sum to 0.9"),
        ("train bad", TINY + "1 0.5 0.5\n", "bad line 4: earlier lines have 4"),
        ("train bad", "0.7 0.1 0.1 0.1\n", "bad line 1: the count 0.7 is not a whole number"),
        ("encode bad two.code", "-\n0.6 0.1 0.1 0.1\n", "bad line 2: the probabilities sum to 0.9"),
        ("decode bad two.code", b"\0\1\0", "bad byte 3: the data end inside a letter"),
        (
            "decode two.code bad",
            oracle.code_file([(0.5, 0.5)] * 3).replace("1 0.5 0.5\n", ""),
            "bad line 6: the file ends with no line for index 1",
        ),
    ],
)
def test_bad_input_names_its_line_or_byte(cli, write, words, content, message):
    write("bad", content)
    write("two.code", untrained_pbs_code(4, nbytes=2, nrows=3).to_text())
    done = cli("pbs", *words.split(), status=1)
    assert done.stderr.startswith(f"Error: {message}")
    assert done.stdout == ""


@pytest.mark.parametrize(("d", "nbytes"), [(4, 3), (4, 4), (20, 1), (20, 2), (20, 4)])
def test_wide_codes_are_no_larger_than_the_data_need(d, nbytes):
    vectors = np.random.default_rng(0).dirichlet([0.5] * d, 100)
    code = gs.train_pbs_code(vectors, nbytes=nbytes)
    assert 100 <= code.size < 200
    assert oracle.read_code(code.to_text()).errors(vectors)[0] < 1e-5


def test_a_stats_file_saved_another_way_gives_the_same_code(write):
    clean = gs.train_pbs_code(read_stats(write("a.stats", TINY))).to_text()
    rows = TINY.replace(" ", ",").replace("\n", "\r\n")
    saved = write("b.stats", f"\ufeffRun of 3 May\r\ncount,A,C,G,T\r\n{rows}0,1,0,0,0\r\n")
    assert gs.train_pbs_code(read_stats(saved)).to_text() == clean
