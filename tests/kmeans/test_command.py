import json
import runpy

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.io.centroids import read_centroids
from oracles.kmeans import lloyd
from support import CASES, EXAMPLES, GOLUB, table_of

START = [[2.1, 2.2, 1.0, 3.1, -1.5], [0.5, 1.0, 0.5, -1.5, 3], [-0.5, 0.5, 1.2, 2.2, -3]]


def test_bare_numbers_give_the_plain_layout(cli, tmp_path):
    rows = np.random.default_rng(0).normal(0, 2, (60, 5)).round(2)
    np.savetxt(tmp_path / "data", rows, "%g")
    np.savetxt(tmp_path / "start", START, "%g")
    done = cli("kmeans", "data", "-k", 3, "--centroids", "start", "--max-iter", 2, "--plain")
    labels, centres, distortions = lloyd(rows, START, max_iter=2)
    lines = done.stdout.splitlines()
    assert float(lines[0]) == pytest.approx(distortions[-1])
    assert np.allclose(np.loadtxt(lines[1:4]), centres)
    assert lines[4:] == [
        f"cluster{n}: " + " ".join(map(str, np.flatnonzero(labels == n) + 1)) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("of", ["genes", "samples"])
def test_the_command_equals_the_call_and_restarts_from_its_own_centroids(cli, tmp_path, golub, of):
    cli("kmeans", GOLUB, "-k", 4, "--of", of, "--seed", 3, "-o", "out", "--no-report")
    result = gs.kmeans_clusters(golub[0], 4, of=of, seed=3)
    out = tmp_path / "out"
    clusters = pd.read_csv(out / "clusters.tsv", sep="\t")
    assert clusters.set_index("id").cluster.to_dict() == result.labels.to_dict()
    assert pd.read_csv(out / "iterations.tsv", sep="\t").distortion.iloc[-1] == pytest.approx(
        result.distortion
    )
    assert len((out / "clusters.gmt").read_text().splitlines()) == 4
    assert gs.read_expression(out / "clusters.cdt").shape == golub[0].shape
    assert json.loads((out / "run.json").read_text())["parameters"]["starts"] == 10
    again = cli("kmeans", GOLUB, "--of", of, "--centroids", "out/centroids.tsv", "--max-iter", 0)
    assert table_of(again).cluster.equals(clusters.cluster)


@pytest.mark.parametrize("of", ["genes", "samples"])
@pytest.mark.parametrize(
    ("text", "columns", "values"),
    [
        ("1 2 3\n4 5 6\n", [0, 1, 2], [[1, 2, 3], [4, 5, 6]]),
        ("\ufeff  1.5  2 3 \r\n\r\n", [0, 1, 2], [[1.5, 2, 3]]),
        ("1\n5\n", [0], [[1], [5]]),
        ("1,5;2\n3;4,5\n", [0, 1], [[1.5, 2], [3, 4.5]]),
        ("b,a\n1.5,2\n3,4\n", ["b", "a"], [[1.5, 2], [3, 4]]),
        ("cluster\t1\t2\n1\t5.0\t6.0\n2\t7.0\t8.0\n", ["1", "2"], [[5, 6], [7, 8]]),
        ("cluster\ta\tb\n1\t5.0\t6.0\n", ["a", "b"], [[5, 6]]),
    ],
)
def test_centroid_files_are_read_as_people_save_them(tmp_path, of, text, columns, values):
    (tmp_path / "start").write_bytes(text.encode())
    frame = read_centroids(tmp_path / "start", of)
    assert (frame.columns.tolist(), frame.to_numpy().tolist()) == (columns, values)


def test_a_gene_without_values_is_in_no_cluster(cli):
    clusters = table_of(cli("kmeans", CASES / "15_missing_constant.tsv", "-k", 2))
    assert clusters.id[clusters.cluster == 0].tolist() == ["empty"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "-k, or --centroids"),
        (["-k", 0], 2, "-k must be at least 1"),
        (["-k", 39, "--of", "samples"], 1, "only 38 samples"),
        (["--centroids", "start"], 1, "in start has 5 values, but"),
    ],
)
def test_mistakes_get_one_clear_message(cli, tmp_path, arguments, status, message):
    np.savetxt(tmp_path / "start", START)
    assert message in cli("kmeans", GOLUB, *arguments, status=status).stderr


def test_the_example_shows_a_poor_start_catching_up(capsys):
    a, b, c = runpy.run_path(str(EXAMPLES / "kmeans_assignment.py"))["main"]()
    assert a.converged
    assert not b.converged
    assert b.distortion > 1.2 * a.distortion
    assert c.iterations > b.iterations == 5
    assert c.distortion == pytest.approx(a.distortion)
    assert "cluster3:" in capsys.readouterr().out


def test_counts_are_normalised_unless_the_units_are_fixed(cli, saved):
    rng = np.random.default_rng(0)
    levels = rng.lognormal(4, 1.5, 300) * np.ones((12, 1))
    levels[::2, :60] *= 4
    counts = pd.DataFrame(rng.poisson(levels * np.repeat([1, 6], 6)[:, None]).T).add_prefix("s")
    table = saved(counts.add_prefix("g", axis=0).to_csv(sep="\t"))
    arguments = ("kmeans", table, "-k", 2, "--of", "samples")
    by_class = table_of(cli(*arguments))["cluster"]
    assert by_class.tolist() == by_class[:2].tolist() * 6
    assert by_class[0] != by_class[1]
    by_depth = cli(*arguments, "--plain").stdout
    assert ": 1 2 3 4 5 6\n" in by_depth
    assert by_depth == cli(*arguments, "--plain", "--transform", "none").stdout
    cli(*arguments, "-o", "out")
    again = (*arguments, "--centroids", "out/centroids.tsv")
    assert "may be logs" in cli(*again, status=2).stderr
    assert table_of(cli(*again, "--transform", "auto"))["cluster"].equals(by_class)


def test_a_results_centroids_bring_their_transform():
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.lognormal(1, 1, 300), (12, 300))
    first = gs.kmeans_clusters(X, 4, of="genes")
    again = gs.kmeans_clusters(X, of="genes", centroids=first.centroids)
    assert first.parameters["transform"] == again.parameters["transform"] == "log-norm"
    assert again.labels.equals(first.labels)
