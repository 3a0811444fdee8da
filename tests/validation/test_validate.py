import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import genesift as gs
from genesift._classifiers.rules import CLASSIFIERS
from genesift.cli import held_out
from genesift.selection import SELECTORS
from genesift.validation.metrics import Calls, area_under, roc_curve
from oracles.classifiers import dlda_distances, planted
from support import CASES, assert_same_tables, table_of

METHODS = ("lda", *SELECTORS)
ENTRY = ["method", "classifier", "genes"]


@pytest.fixture(scope="module")
def weak():
    X, y = planted((22, 15), shift=0.8)
    return X, y, gs.validate(X, y, method=["t", "s2n"], classifier=["dlda", "golub"], top=[4, 20])


def test_calls_match_a_plain_loop_over_the_reported_splits(weak):
    X, y, result = weak
    calls = result.calls.query("method == 't' and classifier == 'dlda' and genes == 4")
    chosen = []
    for turn, roles in result.splits.groupby("turn"):
        train, test = (X.loc[roles.loc[roles["role"] == r, "sample"]] for r in ("train", "test"))
        codes = (y[train.index] == "c1").to_numpy().astype(int)
        t = stats.ttest_ind(train[codes == 0], train[codes == 1], equal_var=False).statistic
        genes = X.columns[np.argsort(-np.abs(t))[:4]]
        chosen += list(genes)
        known = train[genes].to_numpy()
        called = [f"c{np.argmin(dlda_distances(known, codes, x))}" for x in test[genes].to_numpy()]
        assert calls.loc[calls["turn"] == turn, "called"].tolist() == called
    stability = result.stability.query("method == 't' and genes == 4").set_index("gene")
    assert stability["chosen"].to_dict() == pd.Series(chosen).value_counts().to_dict()


def test_metrics_match_scikit_learn(weak):
    result = weak[2]
    assert list(result.summary.columns[:4]) == [*ENTRY, "error"]
    assert len(result.summary) == 8
    summary, confusion = result.summary.set_index(ENTRY), result.confusion.groupby(ENTRY)
    for entry, calls in result.calls.groupby(ENTRY):
        truth, called, row = calls["class"], calls["called"], summary.loc[entry]
        assert row["error"] == pytest.approx(1 - metrics.accuracy_score(truth, called))
        balanced = metrics.balanced_accuracy_score(truth, called)
        assert row["balanced_error"] == pytest.approx(1 - balanced)
        lead = calls["margin"].where(called == "c1", -calls["margin"])
        assert row["auc"] == pytest.approx(metrics.roc_auc_score(truth == "c1", lead))
        assert row["error_low"] < row["error"] < row["error_high"]
        assert row["majority_error"] == pytest.approx((truth != "c0").mean())
        counts = confusion.get_group(entry)["calls"].tolist()
        assert counts == metrics.confusion_matrix(truth, called).ravel().tolist()


def test_roc_counts_ties_as_half():
    rng = np.random.default_rng(0)
    positive = rng.random(200) < 0.3
    scores = rng.integers(4, size=200) + positive.astype(float)
    auc = area_under(*roc_curve(scores, positive))
    assert auc == pytest.approx(metrics.roc_auc_score(positive, scores))


def test_the_comparison_is_nadeau_and_bengios_corrected_t_test():
    rng = np.random.default_rng(1)
    wrong, rival = (rng.random((2, 10, 20)) < [[[0.2]], [[0.35]]]).astype(float)
    every = np.arange(200)
    calls = Calls(every // 20, every, every, np.zeros(200, np.uint8), 0.25)
    gains = (rival - wrong).mean(axis=1)
    t = gains.mean() / np.sqrt((1 / 10 + 0.25) * gains.var(ddof=1))
    p = calls.p_fewer_errors(wrong.ravel(), rival.ravel(), calls.even_weights)
    assert p == pytest.approx(stats.t.sf(t, 9))


def test_more_turns_never_claim_more_than_the_samples_can_show():
    X, y = planted((5, 5), shift=20)
    row = gs.validate(X, y, method="t", top=8, turns=100).summary.iloc[0]
    assert row["error"] == 0
    wilson = stats.binomtest(0, 10).proportion_ci(method="wilson")
    assert row["error_high"] == pytest.approx(wilson.high, abs=0.02)
    assert row["p_chance"] > 0.5**10 / 2


def test_held_out_samples_teach_a_turn_nothing():
    X, y = planted(shift=1, missing=0.05)
    X = 2 ** (X + 8) - 100
    options = {
        "method": METHODS,
        "classifier": list(CLASSIFIERS),
        "top": 6,
        "turns": 1,
        "draws": 2000,
    }
    options |= {"most_variable": 60, "standardise": True, "center_genes": True}
    before = gs.validate(X, y, **options)
    watched, *others = before.splits.query("role == 'test'")["sample"]
    X.loc[others] = X.loc[others].to_numpy()[:, ::-1] * 3 - 500
    after = gs.validate(X, y, **options)
    pd.testing.assert_frame_equal(before.stability, after.stability)
    seen = before.calls["sample"] == watched
    pd.testing.assert_frame_equal(before.calls[seen], after.calls[seen], check_exact=True)
    assert not before.calls[~seen].equals(after.calls[~seen])


def test_every_method_is_at_chance_on_noise_and_the_output_says_so(cli):
    files = CASES / "08_noise.tsv", "--labels", CASES / "08_labels.tsv"
    done = cli("validate", *files, "--method", ",".join(METHODS), "--draws", "50,000")
    summary = table_of(done)
    assert summary["method"].tolist() == list(METHODS)
    assert (summary["error"] > 0.3).all()
    assert "no evidence of signal" in done.stderr


def test_the_finding_says_who_beats_what():
    X, y = planted((30, 30), 1500)
    finding = gs.validate(X, y, top=8, draws=30_000).finding()
    assert "Both baselines are clearly beaten by gpas, s2n, t." in finding
    assert "GPAS does not beat the t-test." in finding
    X[y == "c1"] += 2
    assert "No method clearly beats random genes" in gs.validate(X, y, method="t").finding()


def test_pairs_and_cells_learn_an_xor_that_the_t_test_cannot():
    rng = np.random.default_rng(0)
    high = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    y = high[:, 0] ^ high[:, 1]
    y[rng.choice(80, 4, replace=False)] ^= 1
    X = rng.normal(size=(80, 1000))
    X[:, [17, 600]] = 2 * high - 1 + 0.3 * rng.normal(size=(80, 2))
    result = gs.validate(X, y, method=["pairs", "t"], classifier=["cells", "dlda"], turns=8)
    errors = result.summary.set_index(["method", "classifier"])["error"]
    assert errors["pairs", "cells"] < 0.15
    assert errors["t", "dlda"] > 0.35


def test_groups_stop_a_patients_twin_from_giving_the_answer_away(cli, tmp_path):
    X, y = planted((12, 12), 300, shift=0)
    patient = X.index.repeat(3)
    X = X.loc[patient] + 0.1 * np.random.default_rng(0).normal(size=(72, 300))
    X.index = [f"{name}_{i}" for i, name in enumerate(patient)]
    sheet = pd.DataFrame({"class": y[patient].to_numpy(), "patient": patient}, X.index)
    assert gs.validate(X, sheet["class"]).summary["error"][0] < 0.1
    grouped = gs.validate(X, sheet["class"], group=sheet["patient"][::-1])
    assert not grouped.shows_signal
    assert grouped.summary["error"][0] > 0.35
    X.T.rename_axis("gene").to_csv(tmp_path / "x.tsv", sep="\t")
    sheet.rename_axis("sample").to_csv(tmp_path / "y.tsv", sep="\t")
    command = "validate", "x.tsv", "--labels", "y.tsv"
    done = cli(*command)
    assert table_of(done)["error"][0] == grouped.summary["error"][0]
    assert "grouped by patient" in done.stderr
    assert table_of(cli(*command, "--no-group"))["error"][0] < 0.1
    with pytest.raises(gs.DataError, match='no group for "s000_0"'):
        gs.validate(X, sheet["class"], method="t", group=[None, *patient[1:]])


@pytest.mark.parametrize("scheme", [{"folds": 3, "repeats": 2}, {"leave_one_out": True}])
def test_many_classes_with_missing_cells(scheme):
    X, y = planted((7, 6, 8, 6), 60, shift=4, missing=0.05)
    classifiers = ["dlda", "golub", "mixture"]
    result = gs.validate(X, y, method="t", classifier=classifiers, top=16, **scheme)
    assert (result.summary["error"] < 0.1).all()
    assert (result.summary["auc"] > 0.97).all()
    assert result.roc["class"].nunique() == 4


def test_the_result_is_the_same_in_any_order_on_any_threads_or_executor():
    X, y = planted(shift=1, missing=0.02)
    options = {"classifier": list(CLASSIFIERS), "top": [3, 9], "turns": 3, "draws": 2000}
    options["method"] = ["lda", "gpas", "s2n", "t"]
    plain = gs.validate(X, y, threads=1, **options)
    assert_same_tables(plain, gs.validate(X.iloc[::-1, ::-1], y, threads=3, **options))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert_same_tables(plain, gs.validate(X, y, executor=executor, **options))


def test_splits_that_run_side_by_side_give_the_same_result():
    X, y = planted((20, 20), 13_000)
    one, three = (gs.validate(X, y, method="t", turns=4, threads=count) for count in (1, 3))
    assert_same_tables(one, three)


def test_by_default_it_measures_the_model_that_train_builds():
    X, y = planted((12, 12), 1200, shift=1.2)
    result = gs.validate(X, y)
    assert result.summary[ENTRY].values.tolist() == [["lda", "lda", 1000]]
    assert_same_tables(result, gs.train_classifier(X, y).validation)
    both = gs.validate(X, y, classifier=["lda", "dlda"], turns=2).summary
    assert both[ENTRY].values.tolist() == [["lda", "lda", 1000], ["s2n", "dlda", 50]]


def test_a_batch_that_follows_the_class_is_not_taken_for_signal():
    X, y = planted((50, 50), 300, shift=0)
    batch = pd.Series(np.where((y == "c0") ^ (np.arange(100) % 5 == 0), "a", "b"), X.index)
    X[batch == "b"] += np.random.default_rng(0).normal(size=300)
    assert gs.validate(X, y).summary["error"][0] < 0.3
    adjusted = gs.validate(X, y, adjust=batch.rename("site"))
    assert 0.4 < adjusted.summary["error"][0] < 0.62
    assert "adjusted for site" in adjusted.finding()


def test_progress_counts_the_turns():
    seen = []
    gs.validate(*planted(), method="t", turns=3, progress=lambda *step: seen.append(step))
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lasso"}, "method must be one of"),
        ({"classifier": []}, "at least one"),
        ({"top": [5, 0]}, "at least 1"),
        ({"top": 1, "classifier": "cells"}, "needs 2 genes"),
        ({"method": "t", "draws": 5}, "applies only to"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(gs.OptionError, match=message):
        gs.validate(*planted(), **options)


def test_the_command_writes_pythons_tables(cli, tmp_path):
    table, labels = CASES / "09_train.tsv", CASES / "09_train_labels.tsv"
    options = "--method t --method S2N --top 5,10 --train-sizes B=9,A=8 --turns 4 -o out".split()  # noqa: SIM905
    cli("validate", table, "--labels", labels, *options)
    X = gs.read_expression(table)
    y = gs.read_labels(labels, samples=X.index)
    result = gs.validate(X, y, method=["t", "s2n"], top=[5, 10], train_sizes=(8, 9), turns=4)
    for name, expected in result.tables().items():
        written = pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t")
        pd.testing.assert_frame_equal(written, expected.mask(expected == ""), check_dtype=False)
    done = cli("validate", table, "--labels", labels, "--folds", 3, "--turns", 3, status=2)
    assert "--turns and --folds do not go together" in done.stderr


def test_the_commands_name_every_table(weak):
    assert tuple(f"{name}.tsv" for name in weak[2].tables()) == held_out.TABLES


def test_a_copy_of_a_sample_cannot_give_its_class_away():
    noise = np.random.default_rng(0).normal(size=(20, 500))
    with pytest.warns(gs.GenesiftWarning, match="20 exact copies"):
        result = gs.validate(np.vstack([noise, noise]), [0, 1] * 20, method="t")
    assert not result.shows_signal
    assert result.summary["error"][0] > 0.3


@pytest.mark.parametrize("order", ["C", "F"])
def test_turns_that_transform_leave_the_callers_table_alone(order):
    X, y = planted((12, 12), shift=0.8)
    values = np.array(np.exp2(X + 8), order=order)
    before = values.copy()
    gs.validate(values, y.to_numpy(), method="t", turns=3, transform="log2")
    assert np.array_equal(values, before)


def test_an_interrupt_leaves_no_split_running():
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    before = threading.enumerate()
    with pytest.raises(KeyboardInterrupt):
        gs.validate(
            *planted((20, 20), 13_000), method="t", turns=999, threads=2, progress=interrupt
        )
    assert threading.enumerate() == before
