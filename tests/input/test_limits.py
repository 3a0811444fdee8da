"""Under a 2 GB cap on memory, oversized input is refused by its limit, and usual jobs run."""

import gzip
import shutil
import sys
import zipfile

import numpy as np
import pytest

from support import CASES, LABELLED_GOLUB, ROOT

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

LABELS = ("inspect", CASES / "04_expr.tsv", "--labels", "big")
TABLE = ("inspect", "big")
WORDS = b"\tword" * 1000 + b"\n"


@pytest.fixture
def capped(cli_process):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))

    return lambda *words, status=1: cli_process(*words, status=status, preexec_fn=cap).stderr


def write_packed(path, start, repeated):
    """A small gzip file that unpacks to `start`, and then 8 GB of `repeated`."""
    member = gzip.compress(repeated * (4_000_000 // len(repeated)))
    path.write_bytes(gzip.compress(start) + member * 2000)


PACKED = {
    "many values": (TABLE, b"", b"g" + b"\t1.5" * 1000 + b"\n", "samples of these genes would fit"),
    "one line": (TABLE, b"", b"1", "50,000,000 characters"),
    "many columns": (TABLE, b"1\t" * 2_000_000 + b"\n", b"1\n", "1,000,000 cells"),
    "long texts": (TABLE, b"id\ta\n", b"g" * 9999 + b"\t1\n", "The text in big needs"),
    "series metadata": (TABLE, b"", b"!Sample_title" + WORDS, "10,000,000 cells"),
    "SOFT metadata": (TABLE, b"^DATASET = x\n", b"!note =" + WORDS, "10,000,000 cells"),
    "GCT metadata": (TABLE, b"#1.3\n1 1 0 999999999\nid\ta\n", b"x" + WORDS, "10,000,000 cells"),
    "workbook": (TABLE, b"PK\x03\x04", b"\0", "Reading big needs"),
    "sample sheet": (LABELS, b"", b"s1" + WORDS, "10,000,000 cells"),
    "CLS": (LABELS, b"2 2 1\n# a b\n", b"0\t1\t" * 500 + b"\n", "10,000,000 cells"),
    "FASTA": (("motif", "big", "-o", "out"), b">a\n", b"ACGT", "Reading big needs"),
    "FASTA names": (("motif", "big", "-o", "out"), b"", b">a\nA\n", "Reading big needs"),
    "model": (
        ("predict", "big", LABELLED_GOLUB[0], "-o", "out"),
        b'{"a":[',
        b"[],",
        "limit of 250 MB",
    ),
    "PBS line": (("pbs", "train", "big"), b"", b"1 ", "over a million characters"),
    "PBS vectors": (("pbs", "train", "big"), b"", b"1 1" + b" 0" * 15 + b"\n", "fit in memory"),
}


@pytest.mark.parametrize("kind", PACKED)
def test_a_file_that_unpacks_to_8_gb_is_refused(capped, tmp_path, kind):
    arguments, start, repeated, message = PACKED[kind]
    write_packed(tmp_path / "big", start, repeated)
    assert message in capped(*arguments)


def test_a_model_within_its_size_is_refused_if_it_would_not_fit(capped, tmp_path):
    (tmp_path / "big").write_bytes(gzip.compress(b'{"a":[' + b"[]," * 10_000_000, 1))
    assert "Reading big needs" in capped("predict", "big", LABELLED_GOLUB[0], "-o", "out")


def test_a_checkpoint_that_is_too_large_or_claims_to_be_is_refused(capped, tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(7 * 10**8)
    assert "Reading big needs" in capped("merge", "big", "-o", "out")
    shutil.copy(ROOT / "tests" / "data" / "checkpoint_v1" / "checkpoint.npz", tmp_path / "big")
    with zipfile.ZipFile(tmp_path / "big", "a") as archive, archive.open("x.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
        np.lib.format.write_array_header_1_0(member, header)
    assert "damaged" in capped("merge", "big", "-o", "out")


@pytest.mark.parametrize("corner", ["XFD1048576", "ZZ100000"])
def test_a_stray_cell_in_a_far_corner_of_a_sheet_is_named(capped, tmp_path, corner):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["id", "a"])
    book.active[corner] = "oops"
    book.save(tmp_path / "big")
    assert "stray cell" in capped(*TABLE)


def test_h5ad_is_judged_by_x_alone(capped, tmp_path):
    anndata, h5py = pytest.importorskip("anndata"), pytest.importorskip("h5py")
    anndata.AnnData(np.eye(3)).write_h5ad(path := tmp_path / "x.h5ad")
    with h5py.File(path, "a") as file:
        file["layers"].create_dataset("unused", (10**5, 10**5), "f8", chunks=True)
    capped("inspect", path, status=0)
    with h5py.File(path, "a") as file:
        del file["X"]
        file.move("layers/unused", "X")
    assert "samples of these genes would fit" in capped("inspect", path)


@pytest.mark.parametrize(
    "job",
    [
        ("select", *LABELLED_GOLUB, "--draws", 10_000, "--permutations", 2),
        ("kmeans", LABELLED_GOLUB[0], "-k", 5, "--no-report"),
        ("inspect", CASES / "03_excel_dates.xlsx"),
    ],
    ids=lambda job: job[0],
)
def test_a_usual_job_runs(capped, tmp_path, job):
    capped(*job, "-o", "out", status=0)
    assert list((tmp_path / "out").glob("*.tsv"))
