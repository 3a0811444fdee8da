import json

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift._classifiers.rules import CLASSIFIERS
from oracles.classifiers import planted
from support import CASES, table_of

pytestmark = pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")


def read(name):
    return gs.read_expression(CASES / name)


def truth(name, X):
    return gs.read_labels(CASES / name, samples=X.index).to_numpy()


@pytest.fixture(scope="module")
def model():
    X = read("09_train.tsv")
    return gs.train_classifier(X, gs.read_labels(CASES / "09_train_labels.tsv", samples=X.index))


def test_genes_match_by_id_in_any_order(model):
    X = read("09_test_reordered.tsv")
    calls = model.predict(X)
    assert list(calls.columns[:4]) == ["sample", "class", "confidence", "flag"]
    assert calls["sample"].tolist() == X.index.tolist()
    assert calls["class"].tolist() == truth("09_test_truth.tsv", X).tolist()
    assert (calls["flag"] == "").all()
    assert calls["confidence"].between(0.8, 1).all()


def test_absent_genes_are_named_and_left_out(model):
    X = read("09_test_2_markers_absent.tsv")
    with pytest.warns(gs.GenesiftWarning, match='"P0[01]", "P0[01]"'):
        result = model.classify(X)
    assert set(result.left_out["id"]) == {"P00", "P01"}
    assert result.predictions["class"].tolist() == truth("09_test_truth.tsv", X).tolist()
    pd.testing.assert_frame_equal(
        result.predictions, model.predict(X.assign(P00=np.nan, P01=np.nan))
    )


def test_too_many_absent_genes_is_an_error_with_ids_from_both_sides(model):
    with pytest.raises(gs.DataError, match=r'lacks 40 of .*"P0\d".*"ENSG00000"'):
        model.predict(read("09_test_other_ids.tsv"))
    with pytest.raises(gs.DataError, match="lacks 21 of"):
        model.predict(read("09_train.tsv").iloc[:, :19])
    with pytest.raises(gs.DataError, match="swapped"):
        model.predict(read("09_train.tsv").T)


def test_a_class_never_seen_is_flagged_and_the_others_are_not(model):
    X = read("12_test_with_new_class.tsv")
    calls, new = model.predict(X), truth("12_truth.tsv", X) == "C"
    assert calls["flag"].tolist() == np.where(new, "unlike any class", "").tolist()
    assert calls.loc[new, "confidence"].max() < calls.loc[~new, "confidence"].min()


def test_a_sample_with_few_values_is_flagged_and_one_with_none_gets_no_class(model):
    X = read("09_test_reordered.tsv").copy()
    X.iloc[0, :], X.iloc[1, 10:] = np.nan, np.nan
    calls = model.predict(X)
    assert calls["flag"].tolist()[:3] == ["too few values", "too few values", ""]
    assert calls["class"].isna().tolist()[:3] == [True, False, False]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_call_does_not_depend_on_the_other_samples(classifier):
    X, y = planted((9, 8, 7), missing=0.03)
    model = gs.train_classifier(
        2 ** (X + 8), y, classifier=classifier, top=12, turns=3, standardise=True, center_genes=True
    )
    new = 2 ** (planted((2, 2, 2), seed=1, missing=0.03)[0] + 8)
    alone = pd.concat([model.predict(row) for _, row in new.iterrows()], ignore_index=True)
    pd.testing.assert_frame_equal(model.predict(new), alone, check_exact=True)


def test_confidence_is_near_the_share_of_right_calls():
    new, answers = planted((500, 500), 300, shift=0.7, seed=50)
    gaps = []
    for seed in range(6):
        calls = gs.train_classifier(*planted((40, 40), 300, 0.7, seed), top=30).predict(new)
        gaps.append(calls["confidence"].mean() - (calls["class"] == answers.to_numpy()).mean())
    assert abs(np.mean(gaps)) < 0.06


def test_a_model_of_noise_warns_and_claims_little():
    X = read("08_noise.tsv")
    with pytest.warns(gs.GenesiftWarning, match="not clearly better than chance"):
        model = gs.train_classifier(X, gs.read_labels(CASES / "08_labels.tsv", samples=X.index))
    new = pd.DataFrame(np.random.default_rng(0).normal(size=X.shape), columns=X.columns)
    assert model.predict(new)["confidence"].mean() < 0.6


def test_arrays_go_by_position_and_classes_keep_their_type(tmp_path):
    X, y = planted(shift=3)
    codes = (y == "c1").to_numpy().astype(int)
    gs.train_classifier(X.to_numpy(), codes, top=8).save(tmp_path / "m.json")
    model = gs.load_classifier(tmp_path / "m.json")
    assert model.predict(X.to_numpy())["class"].tolist() == codes.tolist()
    with pytest.raises(gs.DataError, match="array of 120 genes, but this one has 119"):
        model.predict(X.to_numpy()[:, 1:])


def test_the_commands_agree_with_python(cli, tmp_path, model):
    cli("train", CASES / "09_train.tsv", "--labels", CASES / "09_train_labels.tsv", "-o", "out")
    model.save(tmp_path / "saved.json")
    assert (tmp_path / "out/model.json").read_bytes() == (tmp_path / "saved.json").read_bytes()
    assert "summary.tsv" in json.loads((tmp_path / "out/run.json").read_text())["files"]
    new = CASES / "09_test_reordered.tsv"
    done = cli("predict", "out", new, "--labels", CASES / "09_test_truth.tsv")
    assert "0 errors in 10" in done.stderr
    pd.testing.assert_frame_equal(
        table_of(done).drop(columns="true_class").fillna({"flag": ""}),
        model.predict(gs.read_expression(new)),
        check_dtype=False,
    )
    done = cli("predict", "out/model.json", CASES / "09_test_other_ids.tsv", status=1)
    assert "ENSG00000" in done.stderr


def test_golubs_own_recipe_makes_two_errors_and_no_confident_one(shared):
    X = gs.read_expression(shared / "expression/golub7129.tsv.gz")
    sheet = pd.read_csv(shared / "expression/golub7129.labels.tsv", sep="\t", index_col=0)
    train, test = (sheet.loc[sheet["split"] == part, "class"] for part in ("train", "test"))
    filters = {"floor": 100, "ceiling": 16_000, "min_fold": 5, "min_range": 500}
    model = gs.train_classifier(
        X.loc[train.index], train, classifier="golub", center_samples=False, **filters
    )
    assert X.shape[1] - len(model.left_out) == 3051
    assert model.signature["higher_in"].value_counts().tolist() == [25, 25]
    calls = model.predict(X.loc[test.index])
    wrong, strong = calls["class"] != test.to_numpy(), calls["strength"] >= 0.3
    assert (wrong.sum(), strong.sum(), (wrong & strong).sum()) == (2, 32, 0)
    assert (calls["flag"] == "no call").tolist() == (~strong).tolist()


def test_defaults_carry_from_a_res_file_to_a_gct_file(shared, cli):
    files = shared / "formats"
    cli("train", files / "all_aml_train.res", "--labels", files / "all_aml_train.cls", "-o", "m")
    calls = table_of(cli("predict", "m", files / "all_aml_test.gct"))
    assert (calls["class"] != ["ALL"] * 21 + ["AML"] * 14).sum() <= 3
    assert calls["flag"].isna().mean() > 0.9


def test_by_default_one_easy_class_does_not_take_every_gene():
    (X, y), (new, answers) = (planted((15,) * 4, 200, seed=seed) for seed in (0, 1))
    X.iloc[:15, 100:] += 5
    new.iloc[:15, 100:] += 5
    calls = gs.train_classifier(X, y, top=20, turns=2).predict(new)
    assert (calls["class"] == answers.to_numpy()).mean() > 0.9


@pytest.mark.parametrize("rule", [None, "sum", "max"])
def test_repeated_ids_are_merged_as_in_training_whatever_the_other_samples(tmp_path, rule):
    rng = np.random.default_rng(0)
    y = np.arange(24) % 2
    X = pd.DataFrame(rng.normal(8, 0.4, (24, 32)), [f"s{at:02}" for at in range(24)])
    # Each marker has a second, flat probe, which is the higher one in class 0 only.
    X.columns = [f"g{at}" for at in [*range(20), *range(10)]] + ["NA", "NA"]
    X.iloc[:, [*range(10), 30]] += np.where(y, 1.5, -1.5)[:, None]

    def saved(table, **options):
        table.T.rename_axis("gene").to_csv(tmp_path / "table.tsv", sep="\t")
        return gs.read_expression(tmp_path / "table.tsv", **options)

    gs.train_classifier(saved(X, merge_repeats=rule), y, top=12, turns=3).save(tmp_path / "model")
    model = gs.load_classifier(tmp_path / "model")
    assert not model.genes.str.contains("~|NA").any()
    together = model.classify(saved(X))
    assert together.predictions["class"].tolist() == y.tolist()
    assert np.allclose(together.values["g0"], X["g0"].agg(rule or "mean", axis=1))
    for rows in (y == 0, y == 1, np.arange(24) == 3):
        expected = together.predictions[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(model.predict(saved(X[rows])), expected)
    with pytest.raises(ValueError, match="Leave that option out"):
        model.predict(saved(X, merge_repeats="median"))


def test_numbered_classes_come_in_one_order_as_text_or_as_numbers():
    X = read("09_train.tsv")
    y = np.where(truth("09_train_labels.tsv", X) == "A", 2, 10)
    numbers, texts = (gs.select_genes(X, each, method="t").genes for each in (y, y.astype(str)))
    assert numbers["score"].tolist() == texts["score"].tolist()
    assert gs.train_classifier(X, y.astype(str), turns=2).classes == ("2", "10")


def test_predict_takes_the_transform_of_training_and_no_other(cli, model, tmp_path):
    model.save(tmp_path / "model.json")
    command = "predict", "model.json", CASES / "09_test_reordered.tsv"
    assert cli(*command, "--transform", "none").stdout == cli(*command).stdout
    assert "--transform none" in cli(*command, "--transform", "log2", status=2).stderr
