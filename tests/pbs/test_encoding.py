import gzip
import io
import itertools
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import genesift as gs
from genesift.pbs import untrained_pbs_code
from oracles import pbs as oracle
from support import EXAMPLES, ROOT

THREE_LINES = "0.7 0.1 0.1 0.1\n-\n1 0 0 0\n"
COMMAND = [sys.executable, "-m", "genesift", "pbs"]


def encoded(code, path, **options):
    output = io.BytesIO()
    summary = code.encode_file(path, output, **options)
    return output.getvalue(), summary


def decoded(code, path, **options):
    output = io.BytesIO()
    code.decode_file(path, output, **options)
    return output.getvalue().decode()


def test_the_distance_is_the_smaller_divergence(load):
    code = load(oracle.code_file([(0.9, 0.04, 0.03, 0.03), (0.9999, 0.00004, 0.00003, 0.00003)]))
    assert code.encode([0.98, 0.008, 0.006, 0.006]) == 1
    assert code.errors([[0.98, 0.008, 0.006, 0.006]]).distance == pytest.approx(0.028235, abs=5e-7)


@pytest.mark.parametrize(("d", "nrows", "nbytes"), [(4, 1, 1), (4, 5, 1), (3, 2, 2), (20, 1, 2)])
def test_the_letters_are_those_of_a_plain_search(d, nrows, nbytes, simd_level):
    random = np.random.default_rng(d)
    training = random.dirichlet([0.3] * d, 1200)
    code = gs.train_pbs_code(training, nrows=nrows, nbytes=nbytes, prior=False, threads=1)
    read = oracle.read_code(code.to_text())
    # Rounding gives exact zeros, and encoding must not mend a sum that is a little off.
    scales = random.uniform(0.992, 1, (300, 1))
    vectors = (random.dirichlet([0.15] * d, 300) * scales).round(5)
    vectors = [v for v in vectors if oracle.cell_of(v, nrows) in read.by_cell]
    expected = [read.encode(vector)[0] for vector in vectors]
    assert code.encode(vectors * 2, threads=2).tolist() == expected * 2


def test_of_equal_letters_the_lowest_index_wins(load, simd_level):
    letters = [(0.9, 0.1)] * 3 + [(0.3, 0.7), (0.6, 0.4)] * 100
    vectors = [(0.31, 0.69), (0.6, 0.4), (1, 0)]
    assert load(oracle.code_file(letters)).encode(vectors).tolist() == [3, 4, 0]


def test_an_infinite_divergence_counts_as_phast_counts_it(load, simd_level):
    code = load(oracle.code_file([(0, 0, 1), (0, 0.5, 0.5), (0, 1, 0)]))
    assert code.encode([(1, 0, 0), (0, 1, 0), (0, 0.4, 0.6)]).tolist() == [0, 2, 1]
    assert code.errors([(1, 0, 0)]) == (999999999, np.inf)


@pytest.mark.parametrize(
    ("options", "packed"), [({}, "a0 ff ae"), ({"nbytes": 2, "nrows": 12}, "0351 ffff 0365")]
)
def test_letters_are_big_endian_and_the_last_is_the_gap(write, options, packed):
    code = untrained_pbs_code(4, **options)
    assert encoded(code, write("a.probs", THREE_LINES))[0] == bytes.fromhex(packed)


@pytest.mark.parametrize("nbytes", [1, 2, 3, 4])
def test_arrays_and_streams_agree_over_many_blocks(write, tmp_path, nbytes):
    random = np.random.default_rng(nbytes)
    code = gs.train_pbs_code(random.dirichlet([1] * 4, 400), nbytes=nbytes, nrows=3)
    vectors = random.dirichlet([1] * 4, 40_000).round(6)
    vectors[::7] = np.nan

    def printed(rows):
        lines = ("\t".join(f"{p:f}" for p in row) for row in rows.tolist())
        return "".join("-\n" if "nan" in line else f"{line}\n" for line in lines)

    indices = code.encode(vectors)
    assert indices.dtype == [np.uint8, np.uint16, np.uint32, np.uint32][nbytes - 1]
    assert (indices[::7] == 256**nbytes - 1).all()
    packed, summary = encoded(code, write("a.probs", printed(vectors)), threads=1)
    assert (packed, summary) == encoded(code, tmp_path / "a.probs", threads=3)
    assert packed == code.pack(indices)
    assert summary[:2] == (34_285, 5715)
    assert decoded(code, write("a.bin", packed)) == printed(code.decode(indices))
    np.testing.assert_array_equal(code.decode(packed), code.decode(indices))


def test_a_fault_far_into_a_stream_names_its_line(write, grid_code):
    path = write("a.probs", "# note\n\n" + THREE_LINES * 50_000 + "0.5 0.5\n" + "x\n" * 50_000)
    with pytest.raises(gs.DataError, match=r"a\.probs line 150003: the code needs 4"):
        encoded(grid_code, path, threads=2)


@pytest.mark.parametrize("source", ["a.bin", "-"])
def test_a_range_counts_gaps_from_one(cli, write, grid_code, source):
    packed = bytes([0, 255, 1, 255, 2, 3])
    lines = decoded(grid_code, write("a.bin", packed)).encode().splitlines(keepends=True)

    def run(*options):
        return cli("pbs", "decode", *options, source, "grid.code", input=packed, text=False)

    assert run("-s", 2, "-e", 5).stdout == b"".join(lines[1:5])
    done = run("-G", "-s", 2)
    assert done.stdout == lines[2] + lines[4] + lines[5]
    assert done.stderr.endswith(b"Vectors processed: 3\nGaps: 2 (discarded)\n")
    assert run("-s", 10**15).stdout == b""


def test_gaps_can_be_discarded_from_standard_input(cli, grid_code):
    done = cli("pbs", "encode", "-Gq", "-", "grid.code", input=THREE_LINES.encode(), text=False)
    assert (done.stdout, done.stderr) == (b"\xa0\xae", b"")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0.7 0.1 0.1 0.1\r\n-\r\n1 0 0 0",
        "0.7,0.1,0.1,0.1\n-,,,\n,,,\n1, 0, 0, 0\n",
        '"0.7";"0.1";"0.1";"0.1"\r"-"\r1;0;0;0\r',
        "# A C G T\n\n  7e-1\t.1  0.10000000 +0.100000 \n - \n1.000000\t0.000000\t-0\t0.000000\n",
        gzip.compress(THREE_LINES.encode(), mtime=0),
    ],
)
def test_a_file_saved_another_way_gives_the_same_letters(write, grid_code, text):
    assert encoded(grid_code, write("a.probs", text))[0] == b"\xa0\xff\xae"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0,7\t0,1\t0,1\t0,1", 'line 2: "0,7" is not a number. Write numbers with a decimal point'),
        ("#DIV/0! 0.1 0.1 0.1", 'line 2: "#DIV/0!" is not a number'),
        ("0.70000x 0.1 0.1 0.1", 'line 2: "0.70000x" is not a number'),
        ("0/700000 0.1 0.1 0.1", 'line 2: "0/700000" is not a number'),
        ("0.7000é 0.1 0.1 0.1", 'line 2: "0.7000é" is not a number'),
        ("1.200000 -0.2 0 0", "line 2: 1.2 is not a probability"),
        ("nan nan nan nan", "line 2: NaN is not a probability"),
        pytest.param("0.1 " * 600_000, "a line of over a million characters", id="long"),
    ],
)
def test_a_bad_line_is_named(write, grid_code, line, message):
    with pytest.raises(gs.DataError, match=message):
        encoded(grid_code, write("a.probs", f"-\n{line}\n"))


def test_bad_arrays_are_named(grid_code):
    for call, argument, message in [
        (grid_code.encode, [[0.5, 0.5]], "have 2 probabilities, but the code has 4"),
        (grid_code.encode, [[1, 0, 0, 0], [np.nan, 1, 0, 0]], "row 1: NaN"),
        (grid_code.decode, [0, 175], "Index 175 at position 1"),
        (grid_code.pack, [-1], "Index -1"),
        (grid_code.decode, [0.5], "whole numbers"),
        (grid_code.decode, b"\0\0\xaf", "byte 3: the letter is 175"),
    ]:
        with pytest.raises(gs.DataError, match=message):
            call(argument)


def test_empty_and_single_inputs_keep_their_shape(grid_code):
    assert grid_code.encode(np.empty((0, 4))).shape == (0,)
    assert grid_code.decode([]).shape == (0, 4)
    assert np.array_equal(grid_code.decode(grid_code.encode([1, 0, 0, 0])), grid_code.letters[0xAE])
    assert np.isnan(grid_code.decode(255)).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("##NBYTES = 1\n", "", "line 4: the header ends with no ##NBYTES"),
        ("NROWS = 1", "NROWS = x", 'line 1: NROWS is "x"'),
        ("NROWS = 1", "NROWS = 99999999999", "header: a grid in 2 dimensions has from 1 to"),
        ("NBYTES = 1", "NBYTES = 9", "header: a letter has from 1 to 4 bytes"),
        ("CODESIZE = 2", "CODESIZE = 256", "header: .* CODESIZE must be from 1 to 255"),
        ("1 0.2", "0 0.2", "line 6: index 0 is also on line 5"),
        ("1 0.2", "2 0.2", "line 6: the index is 2"),
        ("0.2 0.8", "0.2", "line 6: a letter needs an index and 2 probabilities"),
        ("0.2 0.8", "0.2 0.", "line 6: the probabilities sum to 0.2"),
    ],
)
def test_a_damaged_code_is_named(load, old, new, message):
    with pytest.raises(gs.DataError, match=rf"given\.code {message}"):
        load(oracle.code_file([(0.9, 0.1), (0.2, 0.8)]).replace(old, new))


def test_keys_and_letters_come_in_any_order(load):
    letters = [[0.9, 0.1], [0.2, 0.8], [0.12345678, 0.87654322]]
    lines = oracle.code_file(letters).splitlines(keepends=True)
    for order in itertools.permutations(lines[4:]):
        code = load("".join([*lines[3::-1], *order]))
        assert code.letters.tolist() == letters
    assert code.to_text().endswith("2\t0.123457\t0.876543\n")


def test_a_code_saved_by_the_first_release_still_encodes_alike():
    folder = ROOT / "tests" / "data" / "pbs"
    code = gs.load_pbs_code(folder / "small_hmrc.v1.code")
    vectors = np.loadtxt(EXAMPLES / "small_hmrc.stats")[:, 1:]
    assert code.pack(code.encode(vectors)) == (folder / "small_hmrc.v1.bin").read_bytes()
    assert (code.size, code.training_error) == (255, pytest.approx(0.0003, abs=5e-5))


def test_the_commands_import_neither_numpy_nor_pandas(cli_process, write, grid_code):
    write("a.probs", THREE_LINES)
    write("a.bin", b"\xa0")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    for words in (
        ["train", EXAMPLES / "small_hmrc.stats"],
        ["encode", "a.probs", "grid.code"],
        ["decode", "a.bin", "grid.code"],
    ):
        imports = cli_process("pbs", *words, env=environment, text=False).stderr
        assert b"click" in imports
        assert b"numpy" not in imports
        assert b"pandas" not in imports


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/zero and signals")
@pytest.mark.parametrize(("interrupt", "status"), [(False, 0), (True, 130)])
def test_an_endless_stream_ends_on_a_closed_pipe_or_an_interrupt(
    tmp_path, grid_code, interrupt, status
):
    words = [*COMMAND, "decode", "/dev/zero", "grid.code"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline().count(b"\t") == 3
        if interrupt:
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
        assert process.wait(20) == status
        assert process.stderr.read().strip() == (b"Error: interrupted." if interrupt else b"")
