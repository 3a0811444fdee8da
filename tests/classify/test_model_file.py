import json

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift._classifiers.rules import CLASSIFIERS
from genesift.classify.model_file import checksum
from oracles.classifiers import planted
from support import ROOT

MODELS = ROOT / "tests" / "data" / "models"
SAVED = MODELS / "v1_cells.json"

pytestmark = pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")


@pytest.mark.parametrize("path", sorted(MODELS.glob("v*.json")), ids=lambda path: path.stem)
def test_models_from_every_release_still_open_and_make_the_same_calls(path):
    """Never regenerate these files: a new format version adds its own beside them."""
    calls = gs.load_classifier(path).predict(gs.read_expression(MODELS / "new_samples.tsv"))
    expected = pd.read_csv(path.with_suffix(".tsv"), sep="\t", keep_default_na=False)
    pd.testing.assert_frame_equal(calls[expected.columns], expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_saving_loses_nothing(classifier, tmp_path):
    X, y = planted((8, 7, 6), missing=0.02)
    X = 2 ** (X + 8)
    model = gs.train_classifier(X, y, classifier=classifier, top=10, turns=2, most_variable=60)
    model.save(tmp_path / "model.json")
    loaded = gs.load_classifier(tmp_path)
    pd.testing.assert_frame_equal(loaded.predict(X), model.predict(X), check_exact=True)
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()
    assert "cross-validated error" in loaded.finding()


@pytest.mark.parametrize("choice", [{}, {"top": 8}, {"method": "gpas", "draws": 2000, "top": 8}])
def test_a_model_is_the_same_bytes_for_any_order_and_thread_count(tmp_path, simd_level, choice):
    X, y = planted(missing=0.02)
    options = {**choice, "turns": 3, "standardise": True}
    gs.train_classifier(X, y, threads=1, **options).save(tmp_path / "a")
    gs.train_classifier(X.iloc[::-1, ::-1], y, threads=3, **options).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def numbers_in(part):
    if isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from numbers_in(each)
    elif isinstance(part, float):
        yield part


@pytest.mark.parametrize("unlogged", [False, True])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_no_stored_number_is_one_samples_value(classifier, unlogged):
    X, y = planted((12, 8, 3), 40, shift=3)
    X += 8
    X.iloc[-2:, :20] = np.nan  # One patient stands for the small class.
    X.iloc[1:, 39] = np.nan
    X = 2**X if unlogged else X
    model = gs.train_classifier(X, y, method="sam", classifier=classifier, top=30, turns=2)
    stored = set(numbers_in(json.loads(model.to_text())))
    assert len(stored) > 100
    assert stored.isdisjoint(X.to_numpy().flat)
    assert stored.isdisjoint(model.preprocessing.apply(X).values.flat)


def test_a_damaged_adaptation_or_adjustment_is_refused(tmp_path):
    for *path, name in [
        ("adaptation",),
        ("adaptation", "levels", "means"),
        ("adaptation", "rule", "weights"),
        ("adjustment", "columns"),
        ("adjustment", "coefficients"),
    ]:
        part = saved = json.loads((MODELS / "v2_lda.json").read_text())
        for step in path:
            part = part[step]
        part[name] = [1.0]
        (tmp_path / "m.json").write_text(json.dumps({**saved, "checksum": checksum(saved)}))
        with pytest.raises(gs.DataError, match="is damaged"):
            gs.load_classifier(tmp_path / "m.json")


def test_a_model_survives_an_editor_or_a_json_formatter(tmp_path):
    saved = json.loads(SAVED.read_text())
    saved["rule"]["pairs"] = [[int(gene) for gene in pair] for pair in saved["rule"]["pairs"]]
    text = "\ufeff" + json.dumps(saved, indent=1, sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "m.json").write_bytes(text.encode())
    assert gs.load_classifier(tmp_path / "m.json").genes.equals(gs.load_classifier(SAVED).genes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged: its JSON breaks off .* line"),
        (lambda text: text.replace('"sharpness": ', '"sharpness": 1'), "content has changed"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3 .* Upgrade"),
        (lambda text: text.replace('"checksum"', '"sum"'), 'lacks "checksum"'),
        (lambda text: text.replace("g0", "\udcff"), "damaged: its JSON"),
        (lambda text: "PK\x03\x04\udcff", "not a genesift model"),
        (lambda text: "[]", "not a genesift model"),
        (lambda text: "", "not a genesift model"),
        (lambda text: "gene\ts1\nA\t1\n", "not a genesift model"),
        (lambda text: '{"command": "train"}', "not a genesift model"),
        (lambda text: '{"a":' * 100_000, "not a genesift model"),
    ],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, damage, message):
    (tmp_path / "m.json").write_text(damage(SAVED.read_text()), errors="surrogateescape")
    with pytest.raises(gs.DataError, match=rf"m\.json .*{message}"):
        gs.load_classifier(tmp_path / "m.json")


@pytest.mark.parametrize("wrong", [None, "x", [], [[99.0, 0.0]], -1])
def test_a_wrong_part_is_refused_even_under_a_true_checksum(tmp_path, wrong):
    parts = ["parameters", "held_out", "classes", "genes", "sharpness", "distance_limit", "version"]
    for part in [*parts, "rule", "reference", "preprocessing", "pairs", "votes"]:
        saved = json.loads(SAVED.read_text())
        (saved if part in saved else saved["rule"])[part] = wrong
        (tmp_path / "m.json").write_text(json.dumps({**saved, "checksum": checksum(saved)}))
        with pytest.raises(gs.DataError, match="is damaged"):
            gs.load_classifier(tmp_path / "m.json")
