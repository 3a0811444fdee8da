import io

import numpy as np
import pandas as pd

import genesift as gs
from genesift.io.clusters import write_cdt, write_gmt
from genesift.matrix import as_matrix
from support import CASES, GOLUB, table_of

SMALL = (CASES / "15_missing_constant.tsv", "--transform", "none", "--threshold", 0.9)


def test_the_qt_command_writes_what_the_call_returns(cli, golub, tmp_path):
    cli("qt", GOLUB, "--rule", "diameter", "-o", "out", "--no-report")
    expected = gs.qt_clusters(golub[0], of="genes", rule="diameter").clusters
    written = pd.read_csv(tmp_path / "out/clusters.tsv", sep="\t", float_precision="round_trip")
    columns = ["id", "cluster", "r"]
    pd.testing.assert_frame_equal(written[columns], expected[columns], check_dtype=False)
    first = (tmp_path / "out/clusters.gmt").read_text().splitlines()[0].split("\t")
    assert first[2:] == expected["id"][expected["cluster"] == 1].tolist()
    ordered = gs.read_expression(tmp_path / "out/clusters.cdt")
    assert ordered.columns.tolist() == expected["id"].tolist()
    np.testing.assert_allclose(ordered, golub[0][ordered.columns], rtol=1e-6)


def test_samples_can_be_clustered_without_centring_the_genes(cli):
    command = ("qt", GOLUB, "--of", "samples", "--threshold", 0.2)
    assert table_of(cli(*command, "--no-center-genes"))["cluster"].eq(1).all()
    assert table_of(cli(*command))["cluster"].max() > 1


def test_the_neighbors_command_takes_each_kind_of_target(cli, tmp_path):
    (tmp_path / "time.cls").write_text("#numeric\n#time\n1 2 3 4 5 6\n")
    (tmp_path / "ages.tsv").write_text("sample\tage\nf\t6\na\t1\nb\t2\nc\t3\nd\t4\ne\t5\n")
    for target in (
        ["--around", "up1"],
        ["--vector=-3, -2,NA,0,1,2"],
        ["--vector-file", "time.cls"],
        ["--labels", "ages.tsv", "--continuous"],
    ):
        found = table_of(cli("neighbors", *SMALL, "--inverse", *target))
        assert found[["id", "r"]].to_numpy().tolist() == [["down", -1]]


def test_mistakes_get_one_message(cli):
    assert "at most 1" in cli("qt", GOLUB, "--threshold", 7, status=2).stderr
    assert '"up1"' in cli("neighbors", *SMALL, "--around", "upp1", status=1).stderr
    assert "--around" in cli("neighbors", *SMALL, status=2).stderr


def test_exports_group_by_cluster_and_keep_names_as_text():
    X = pd.DataFrame({"=a": [1, np.nan, 3], "b\tc": [4, 5, 6]}, index=["s", "t", "u"])
    gmt, cdt = io.StringIO(), io.StringIO()
    write_gmt(pd.Series([2, 1], index=X.columns), gmt)
    assert gmt.getvalue() == "cluster_1\tsize 1\tb c\ncluster_2\tsize 1\t'=a\n"
    write_cdt(pd.Series([0, 2, 1], index=X.index), as_matrix(X), "samples", cdt)
    assert cdt.getvalue().splitlines() == [
        "UNIQID\tNAME\tGWEIGHT\tu\tt\ts",
        "CLUSTER\t\t\tcluster_1\tcluster_2\tnone",
        "EWEIGHT\t\t\t1\t1\t1",
        "'=a\t'=a\t1\t3\t\t1",
        "b c\tb c\t1\t6\t5\t4",
    ]
