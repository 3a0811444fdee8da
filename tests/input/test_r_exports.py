"""Files as R users export them, and their first mistakes."""

import gzip

import numpy as np
import pandas as pd
import pytest

import genesift as gs


def test_write_table_with_row_names_and_a_column_called_sample(tmp_path):
    rows = [f'"GSM{n}.CEL" {n} "{"AB"[n % 2]}"' for n in range(1, 7)]
    (tmp_path / "pheno.txt").write_text("\n".join(['"sample" "cancer"', *rows]))
    samples = [f"GSM{n}.CEL" for n in range(6, 0, -1)]
    y = gs.read_labels(tmp_path / "pheno.txt", samples=samples, label_column="cancer")
    assert "".join(y) == "ABABAB"


def test_an_rds_file_is_named_as_such(tmp_path):
    (tmp_path / "counts.rds").write_bytes(gzip.compress(b"X\n\0\0\0\3\0\4\2\2\xff\xf8"))
    with pytest.raises(gs.DataError, match=r"R's own format.*write\.csv"):
        gs.read_expression(tmp_path / "counts.rds")


def test_a_swapped_table_and_sheet_are_named_as_such(tmp_path, cli):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 600)), list("abcdef"))
    X.add_prefix("g").T.to_csv(tmp_path / "table.csv")
    pd.DataFrame({"kind": list("xyxyxy")}, X.index).to_csv(tmp_path / "sheet.csv")
    done = cli("inspect", "sheet.csv", "--labels", "table.csv", status=2)
    assert "table.csv looks like an expression table" in done.stderr
    assert "x 3, y 3" in cli("inspect", "table.csv", "--labels", "sheet.csv").stdout
