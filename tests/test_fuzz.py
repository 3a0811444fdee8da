"""The first cases of each fuzz target, and the faults that fuzzing has found in stored files."""

import json

import numpy as np
import pytest

import genesift as gs
from genesift.classify.model_file import checksum
from genesift.io.genes import read_genes
from genesift.mixture.dncmix.inputs import Header, read_samples
from support import ROOT

DATA = ROOT / "tests" / "data"


@pytest.mark.parametrize(
    "target", ["tables", "labels", "pipelines", "pbs", "dncmix", "models", "checkpoints"]
)
def test_random_input_is_read_truly_or_refused(target, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "fuzz")
    from cases import run_case

    outcomes = set()
    for seed in range(100):
        (folder := tmp_path / str(seed)).mkdir()
        outcomes.add(run_case(target, seed, folder))
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    "change",
    [
        lambda saved: saved["classes"].__setitem__(0, 10**400),
        lambda saved: saved["classes"].__setitem__(0, None),
        lambda saved: saved["genes"].__setitem__(0, "never trained on"),
        lambda saved: saved["parameters"].update(top=float("nan")),
        lambda saved: saved["reference"]["sds"].__setitem__(0, 0),
    ],
)
def test_a_model_that_could_not_be_used_is_refused(tmp_path, change):
    change(saved := json.loads((DATA / "models" / "v1_dlda.json").read_text()))
    (tmp_path / "m.json").write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    with pytest.raises(gs.DataError, match="is damaged"):
        gs.load_classifier(tmp_path / "m.json")


@pytest.mark.parametrize(("part", "name"), [("classes", 0.5), ("classes", []), ("samples", {})])
def test_a_checkpoint_with_an_unfit_name_is_refused(tmp_path, part, name):
    with np.load(DATA / "checkpoint_v1" / "checkpoint.npz") as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    header[part][0] = name
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(tmp_path / "c.npz", **arrays)
    with pytest.raises(gs.DataError, match="damaged"):
        gs.merge_shards([tmp_path / "c.npz"])


def test_a_checkpoint_whose_gene_numbers_wrap_round_is_refused(tmp_path):
    with np.load(DATA / "checkpoint_v1" / "checkpoint.npz") as archive:
        arrays = dict(archive)
    arrays["varying"][-1] = -(2**63)
    np.savez(tmp_path / "c.npz", **arrays)
    with pytest.raises(gs.DataError, match="damaged"):
        gs.merge_shards([tmp_path / "c.npz"])


def test_an_underscore_is_no_part_of_a_number(tmp_path):
    (path := tmp_path / "test").write_text("1_0 2\n")
    with pytest.raises(gs.DataError, match='"1_0" is not a finite number'):
        read_samples(path, Header("header", 1, 1, 2), training=False)


@pytest.mark.parametrize(
    ("content", "genes"),
    [('rank gene note\n1 A "a, b"\n2 B "c, d"\n', ["A", "B"]), ("A|1\nB|2\n", ["A|1", "B|2"])],
)
def test_a_gene_list_is_not_split_inside_a_cell(tmp_path, content, genes):
    (path := tmp_path / "genes").write_text(content)
    assert read_genes(path) == genes
