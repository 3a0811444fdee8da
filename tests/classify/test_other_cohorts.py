from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import genesift as gs
from oracles.classifiers import expressed, planted
from support import table_of

pytestmark = pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")

X, Y = expressed()
NEW, TRUTH = expressed((40, 40), seed=1)


@pytest.fixture(scope="module")
def model():
    return gs.train_classifier(X, Y)


def error(calls):
    return (calls["class"] != TRUTH.to_numpy()).mean()


def save(table, path):
    table.T.rename_axis("gene").to_csv(path, sep="\t")


def test_samples_of_the_same_cohort_are_left_as_they_are(model):
    calls = model.predict(NEW)
    assert error(calls) == 0
    assert calls["adapted"].mean() < 0.05
    assert (calls["flag"] == "").all()


@pytest.mark.parametrize("trained_on", [X, 2**X], ids=["logs", "intensities"])
@pytest.mark.parametrize(
    "new",
    [NEW, 0.301 * NEW, NEW - 8, 2**NEW, 1000 * 2**NEW],
    ids=["log2", "log10", "centred", "raw", "unit"],
)
def test_any_log_base_or_unit_gives_the_right_calls(trained_on, new):
    calls = gs.train_classifier(trained_on, Y, turns=5).predict(new)
    assert error(calls) == 0
    assert (calls["flag"] == "").all()
    assert calls["confidence"].median() > 0.9


def test_an_adapted_call_depends_on_no_other_sample(model):
    mixed = pd.concat([NEW[:2], 0.301 * NEW[2:4], 2 ** NEW[-2:]]).iloc[:, 5:]
    together = model.predict(mixed)
    assert together["adapted"].tolist() == [False] * 2 + [True] * 4
    alone = pd.concat([model.predict(row) for _, row in mixed.iterrows()], ignore_index=True)
    pd.testing.assert_frame_equal(together, alone, check_exact=True)


def test_a_panel_of_the_signature_alone_is_not_taken_for_another_scale():
    up = pd.Series(np.arange(400) < 30, X.columns)
    train, new = (t + np.outer(y == "c1", up) for t, y in ((X, Y), (NEW, TRUTH)))
    model = gs.train_classifier(train, Y, top=20, turns=5)
    pd.testing.assert_series_equal(
        model.predict(new[model.genes])["class"], model.predict(new)["class"]
    )
    assert not model.predict(new[model.genes])["adapted"].any()


def test_another_tissue_is_flagged_even_if_it_is_adapted_and_leans_one_way(model):
    tissue = NEW[-5:] + 2 * np.random.default_rng(0).normal(size=400) * (np.arange(400) >= 40)
    calls = model.predict(tissue)
    assert calls["adapted"].all()
    assert (calls["flag"] == "unlike any class").all()


def test_too_few_genes_cannot_be_adapted_and_are_flagged():
    small = X.iloc[:, :12]
    calls = gs.train_classifier(small, Y, turns=3).predict(2**small)
    assert (calls["flag"] == "on another scale").all()
    assert not calls["adapted"].any()


def shifted_towards_one_class():
    """Another platform, whose offsets happen to mimic the second class."""
    offsets = np.random.default_rng(0).normal(size=400)
    return NEW + offsets + 0.8 * (X[Y == "c1"].mean() - X[Y == "c0"].mean()) + 3


def test_a_shifted_cohort_gets_one_warning_and_keeps_its_ranking(model):
    result = model.classify(shifted_towards_one_class(), TRUTH)
    [warning] = [note.text for note in result.notes if note.is_warning]
    assert "80 of the 80 samples" in warning
    assert "anchors" in warning
    assert error(result.predictions) > 0.25
    assert metrics.roc_auc_score(TRUTH, result.predictions["prob_c1"]) > 0.98


@pytest.mark.parametrize("rows", [[0, 1, 2, 77, 78, 79], [0, 1, 2, 3]], ids=["both", "one class"])
def test_anchors_remove_the_shift_and_are_not_counted_as_calls(model, rows):
    result = model.classify(shifted_towards_one_class(), TRUTH, anchors=TRUTH.iloc[rows])
    assert error(result.predictions) < 0.03
    assert (result.predictions["flag"] == "").all()
    assert np.flatnonzero(result.predictions["anchor"]).tolist() == rows
    assert result.metrics["samples"].sum() == 80 - len(rows)


@pytest.mark.parametrize(
    ("anchors", "message"),
    [({"s000": "c9"}, 'labels "c9"'), ({"x": "c0"}, 'names "x"'), ({"s000": None}, "no sample")],
)
def test_wrong_anchors_are_explained(model, anchors, message):
    with pytest.raises(gs.DataError, match=message):
        model.predict(NEW, anchors=anchors)


def test_accuracy_matches_scikit_learn_and_covers_only_the_labelled_samples():
    model = gs.train_classifier(*planted((15, 15, 15), 60, shift=1))
    new, truth = planted((30, 20, 25), 60, shift=1, seed=1)
    result = model.classify(new, truth.mask(np.arange(75) % 5 == 0))
    calls = result.predictions.dropna(subset="true_class")
    counts = metrics.confusion_matrix(calls["true_class"], calls["class"])
    assert result.confusion["calls"].tolist() == counts.ravel().tolist()
    for code, row in enumerate(result.metrics.to_dict("records")):
        positive, called = (calls[name] == row["class"] for name in ("true_class", "class"))
        assert row["specificity"] == pytest.approx(
            metrics.recall_score(~positive, ~called), abs=1e-6
        )
        wilson = stats.binomtest(counts[code, code], positive.sum()).proportion_ci(method="wilson")
        assert (row["sensitivity_low"], row["sensitivity_high"]) == pytest.approx(wilson, abs=1e-4)
        auc = metrics.roc_auc_score(positive, calls[f"prob_{row['class']}"])
        assert row["auc"] == pytest.approx(auc, abs=1e-6)
        assert row["auc_low"] < auc < row["auc_high"]
    one_class = model.classify(new[:30], truth[:30])
    assert one_class.metrics["auc"].isna().all()
    assert "roc" not in one_class.figures


def test_the_command_takes_anchors_and_writes_the_accuracy(cli, tmp_path, model):
    model.save(tmp_path / "model.json")
    save(shifted_towards_one_class(), tmp_path / "new.tsv")
    for name, labels in (("all.csv", TRUTH), ("few.csv", TRUTH[::13])):
        labels.rename_axis("sample").rename("class").to_csv(tmp_path / name)
    command = "predict", "model.json", "new.tsv", "--labels", "all.csv"
    assert "--anchors" in cli(*command).stderr
    assert (
        "the AUC is 1.00" in cli(*command, "--anchors", "few.csv", "-o", "out", report=True).stderr
    )
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"metrics.tsv", "confusion.tsv", "roc.tsv", "roc.svg", "confusion.svg"} <= written


def test_an_adjusted_model_corrects_the_batches_that_it_knows_and_needs_none(cli, tmp_path):
    effect = np.random.default_rng(0).normal(size=400)
    old, new = (pd.Series(np.resize(["a", "b"], len(t)), t.index, name="batch") for t in (X, NEW))
    gs.train_classifier(X + np.outer(old == "b", effect), Y, adjust=old).save(tmp_path / "m")
    model, table = gs.load_classifier(tmp_path / "m"), NEW + np.outer(new == "b", effect)
    corrected, plain = model.predict(table, covariates=new.to_frame()), model.predict(table)
    assert error(corrected) == 0
    assert corrected["distance"].mean() < 1.1 < plain["distance"].mean()
    assert plain["class"].notna().all()
    pd.testing.assert_frame_equal(model.predict(table, covariates=new + "?"), plain)
    with pytest.raises(gs.OptionError, match='has "site", but the model is adjusted for "batch"'):
        model.predict(table, covariates=new.to_frame("site"))
    save(table, tmp_path / "new.tsv")
    new.rename_axis("sample").to_csv(tmp_path / "sheet.csv")
    printed = table_of(cli("predict", "m", "new.tsv", "--covariates", "sheet.csv"))
    np.testing.assert_allclose(printed["margin"], corrected["margin"])


def test_ensembl_ids_match_without_their_versions():
    ids = pd.Index([f"ENSG{gene:011}" for gene in range(400)])
    model = gs.train_classifier(X.set_axis(ids + ".4", axis=1), Y, turns=2)
    expected = model.predict(NEW.set_axis(ids + ".4", axis=1))
    for new_ids in (ids, ids + ".11"):
        pd.testing.assert_frame_equal(model.predict(NEW.set_axis(new_ids, axis=1)), expected)


def test_a_model_trained_on_probes_calls_counts_through_the_symbols(tmp_path):
    symbols = [f"GENE{gene}" for gene in range(400)]
    probes = pd.concat([X, X.iloc[:, :50] + 1], axis=1).set_axis(
        [f"{p}_at" for p in range(450)], axis=1
    )
    probes.attrs["symbols"] = dict(zip(probes.columns, symbols + symbols[:50], strict=True))
    gs.train_classifier(probes, Y, turns=5).save(tmp_path / "m")
    model = gs.load_classifier(tmp_path / "m")
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2**NEW), NEW.index)
    by_symbol = model.predict(counts.set_axis([name.title() for name in symbols], axis=1))
    assert error(by_symbol) == 0
    ensembl = counts.set_axis([f"ENSG{gene:011}" for gene in range(400)], axis=1)
    names = dict(zip(ensembl.columns, symbols, strict=True))
    pd.testing.assert_frame_equal(model.predict(ensembl, gene_names=names), by_symbol)


def test_models_travel_between_three_breast_cancer_cohorts(shared):
    cohorts = {}
    for name in ("er_expo", "er_nki", "er_vdx"):
        table = gs.read_expression(shared / f"benchmark/{name}.tsv.gz")
        labels = gs.read_labels(shared / f"benchmark/{name}.labels.tsv", samples=table.index)
        cohorts[gs.train_classifier(table, labels, turns=5)] = table, labels
    results = [model.classify(*cohorts[other]) for model, other in permutations(cohorts, 2)]
    assert np.mean([result.metrics["sensitivity"] for result in results]) > 0.8
