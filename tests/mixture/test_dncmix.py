from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import genesift as gs
from genesift.cli.commands.dncmix import PROGRAMS, command

FILES = {
    "header_train": "2 2 0 3 4\n2 1 2\n3 3 4 5\n",
    "header_notrain": "2 2 4\n",
    "train": "1.01 -1.32 -0.93 0.56 1.67\n-1.21 -2.31 0.74 2.78 4.70\n",
    "test": "1.92 2.45 -0.78 3.21\n2.82 3.57 1.77 3.43\n",
    "start": "0.5 0.5 -0.65398 0.78583 0.55307 0.79989\n0.5 0.5 -0.69958 0.99953 0.56101 0.61332\n",
    "true_class": "2\n1 1 2 1\n2 2 1 2\n",
    "seed_in": "4127180\n",
    "G": "25\n",
}
OUT, PRED = "2 75.152676 76.927697 0.750000 -28.576338 25\n", "25 2 2 2 2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def run(program, *options, **renamed):
    names = [name.strip("[]") for name in PROGRAMS[program][0].split()]
    paths = [renamed.get(name, name) for name in names]
    done = CliRunner().invoke(command, [program, *paths, *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output


def read(name):
    return Path(name).read_text()


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_an_old_command_line_needs_only_the_prefix(cli):
    line = "MIXT_read_start header_train train test start true_class OUT PRED G"
    cli("dncmix", *line.split(), "--no-prior")
    assert (read("OUT"), read("PRED")) == (OUT, PRED)
    line = "MIXT_train_start train test start true_class OUT PRED G"
    cli("dncmix", *line.split(), "--no-prior")
    assert (read("OUT"), read("PRED")) == (2 * OUT, 2 * PRED)
    assert "takes the files" in cli("dncmix", "MIXT_read_start", "train", status=2).stderr


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_program_appends_a_line_and_keeps_start(program):
    Path("OUT").write_text("earlier, with no line end")
    run(program)
    earlier, line = read("OUT").splitlines()
    components, aic, bic, _, likelihood, genes = map(float, line.split())
    samples = 4 if "notrain" in program else 9
    assert (earlier, components, genes) == ("earlier, with no line end", 2, 25)
    assert [aic, bic] == pytest.approx(-2 * likelihood + 9 * np.array([2, np.log(samples)]))
    assert len(read("PRED").split()) == 5
    assert read("start") == FILES["start"]


@pytest.mark.parametrize("kind", ["MIXT", "MIXT_notrain"])
def test_the_written_start_repeats_the_result(kind):
    Path("header_train").write_text("2 2 1 3 4\n2 1 2\n3 3 4 5\n")
    run(f"{kind}_multirandom_start", start="won")
    run(f"{kind}_read_start", start="won")
    for name in ("OUT", "PRED"):
        first, second = read(name).splitlines()
        assert first == second


def test_seeds_chain_from_run_to_run():
    seeds = set()
    for _ in range(3):
        run("MIXT_notrain_multirandom_start", seed_out="seed_in")
        seeds.add(int(read("seed_in")))
    assert len(seeds) == 3
    assert all(0 < seed < 2e9 for seed in seeds)


def test_classes_are_found_by_their_positions():
    Path("header_train").write_text("2 2 0 3 4\n2 5 2\n3 1 3 4\n")
    Path("train").write_text("1.67 -1.32 -0.93 0.56 1.01\n4.70 -2.31 0.74 2.78 -1.21\n")
    run("MIXT_read_start", "--no-prior")
    assert read("OUT") == OUT


def test_one_known_class_and_missing_cells():
    Path("header_train").write_text("2 1 1 5 4\n5 1 2 3 4 5\n")
    Path("test").write_text("0.5 NA 51 50\n1 2 NaN 50\n")
    run("MIXT_multirandom_start")
    assert read("PRED") == "25 1 1 2 2\n"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").replace("\n", "\t\n\n"),
        lambda text: text.replace(" ", ",").rstrip(),
    ],
)
def test_files_saved_in_other_ways_read_the_same(resave):
    for name, text in FILES.items():
        Path(name).write_bytes(resave(text).encode())
    run("MIXT_read_start", "--no-prior")
    assert read("OUT") == OUT


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("test", "1 2 3 4\n", "test has 1 line, but header_train says G = 2"),
        ("test", "1 2 3 4\n" * 3, "test has 3 lines, but header_train says G = 2"),
        ("test", "1 2 3 4\n1 2 3\n", "test line 2 has 3 values, but header_train says T = 4"),
        ("test", "1,5 2,5 3,5 4,5\n" * 2, "decimals with a point"),
        ("test", "a b c d\n", 'test line 1: "a"'),
        ("test", "1 2 3 4\n1 inf 3 4\n", 'test line 2: "inf"'),
        ("train", "1 2 3 4\n" * 2, "train line 1 .* header_train says 5 training samples"),
        ("start", "1 0 1\n" * 2, "start line 1 .* header_train says M = 2"),
        ("start", ".5 .5 0 1 1 1\n.5 .5 0 1 1 0\n", "start line 2: .* positive"),
        ("start", ".5 .5 0 1 1 1\n.2 .8 0 1 1 1\n", "start line 2: the weights"),
        ("true_class", "2\n1 2 1\n", "true_class line 2 .* header_train says T = 4"),
        ("true_class", "2\n1 2 3 1\n", "says 2 classes"),
        ("true_class", "2\n", "no labels"),
        ("header_train", "2 2 4\n", "needs 5"),
        ("header_train", "", "needs 5"),
        ("header_train", "2 2 0 3 4\n2 1 2\n", "K = 2"),
        ("header_train", "2 2 0 3 4\n3 1 2\n3 3 4 5\n", "line 2: class 1 has size 3"),
        ("header_train", "2 2 0 3 4\n2 1 2\n3 2 4 5\n", "line 3: position 2"),
        ("header_train", "2 2 999999999999 3 4\n2 1 2\n3 3 4 5\n", "limit"),
        ("G", "2 3\n", "one whole number"),
    ],
)
def test_a_bad_file_is_explained_and_nothing_changes(name, text, message):
    run("MIXT_read_start")
    Path(name).write_text(text)
    before = snapshot()
    with pytest.raises(gs.DataError, match=message):
        run("MIXT_read_start")
    assert snapshot() == before


@pytest.mark.parametrize(
    "renamed",
    [
        {"PRED": "absent/PRED"},
        {"seed_out": "absent/seed", "start": "won"},
        {"OUT": "test"},
        {"OUT": "PRED"},
        {"seed_out": "train"},
        {"seed_out": "PRED", "PRED": "seed_out"},
        {"OUT": "fresh", "start": "absent/start"},
    ],
)
def test_a_bad_output_changes_nothing(renamed):
    run("MIXT_notrain_multirandom_start")
    before = snapshot()
    with pytest.raises(gs.OutputError):
        run("MIXT_notrain_multirandom_start", **renamed)
    assert snapshot() == before


def test_the_training_start_refuses_unknown_classes():
    Path("header_train").write_text("2 2 1 3 4\n2 1 2\n3 3 4 5\n")
    with pytest.raises(gs.DataError, match="MIXT_multirandom_start"):
        run("MIXT_train_start")


def test_a_program_may_be_called_by_its_old_path(cli):
    files = "header_notrain test start true_class OUT PRED G"
    for program in ("MIXT_notrain_read_start", "./MIXT_notrain_read_start"):
        cli("dncmix", program, *files.split())
    *_, plain, by_path = Path("OUT").read_text().splitlines()
    assert plain == by_path
