import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array

import genesift as gs
from genesift.mixture.agreement import adjusted_rand_index, matched_accuracy
from oracles.log_norm import counts
from oracles.mixture import blobs, one_cloud
from support import CASES, table_of

NEW_CLASS = CASES / "12_test_with_new_class.tsv"


@pytest.fixture(scope="module")
def known():
    train = gs.read_expression(CASES / "09_train.tsv")
    labels = gs.read_labels(CASES / "09_train_labels.tsv", samples=train.index)
    return {"train": train, "labels": labels}


@pytest.fixture(scope="module")
def test():
    return gs.read_expression(NEW_CLASS)


@pytest.fixture(scope="module")
def expected(test):
    return gs.read_labels(CASES / "12_truth.tsv", samples=test.index).replace("C", "new1").tolist()


def public(shared, table, sheet, column):
    X = gs.read_expression(shared / "expression" / f"{table}.tsv.gz")
    sheet = pd.read_csv(shared / "expression" / f"{sheet}.labels.tsv", sep="\t", index_col=0)
    return X, sheet.loc[X.index, column], sheet.loc[X.index, "split"] == "train"


def test_a_class_unseen_in_training_is_found(test, known, expected):
    result = gs.discover_classes(test, **known)
    assert result.samples["class"].tolist() == expected
    assert result.samples["new"].sum() == 8
    assert result.models["components"].tolist() == [2, 3, 4, 5]
    assert result.classes["training_samples"].tolist() == [15, 15, 0]
    assert (result.samples["stability"] > 0.9).all()
    assert not any(note.is_warning for note in result.notes)
    assert result.posteriors.idxmax(axis=1).tolist() == expected
    assert_frame_equal(result.values, test[result.genes["gene"]], check_names=False)


def test_a_table_of_the_new_class_alone_is_found_with_a_warning(test, known):
    with pytest.warns(gs.GenesiftWarning, match="No test sample falls in a known class"):
        assert set(gs.discover_classes(test[2::3], **known).labels) == {"new1"}


def test_a_single_test_sample_is_classified(test, known):
    assert gs.discover_classes(test[1:2], **known).labels.tolist() == ["B"]


def test_a_new_class_never_takes_a_known_name(test, known):
    labels = known["labels"].replace("A", "new1")
    result = gs.discover_classes(test, train=known["train"], labels=labels)
    assert result.classes["class"].tolist() == ["B", "new1", "new2"]


def test_order_and_threads_do_not_matter(test, known):
    first = gs.discover_classes(test, **known, components=4, refits=5, threads=1)
    mirrored = {"train": known["train"].iloc[::-1], "labels": known["labels"]}
    second = gs.discover_classes(test.iloc[::-1, ::-1], **mirrored, components=4, refits=5)
    assert_frame_equal(first.samples, second.samples[::-1].reset_index(drop=True), check_exact=True)
    assert_frame_equal(first.class_parameters, second.class_parameters, check_exact=True)


def test_genes_absent_from_one_table_are_named_and_left_out(test, known, expected):
    with pytest.warns(gs.GenesiftWarning, match='"P00", "P01"'):
        result = gs.discover_classes(test.iloc[:, 2:].assign(extra=np.arange(24) / 5), **known)
    assert result.labels.tolist() == expected
    assert result.left_out["id"].tolist() == ["P00", "P01", "extra"]


def test_rows_of_a_repeated_id_are_not_matched_by_guess(test, known):
    train = known["train"].rename(columns={"P21": "P20~2"})
    swapped = test.rename(columns={"P20": "P20~2", "P21": "P20"})
    result = gs.discover_classes(swapped, train=train, labels=known["labels"], refits=0)
    assert result.left_out["id"].tolist() == ["P20", "P20~2"]
    assert len(result.genes) == 38


def test_known_classes_are_told_apart_by_their_markers(test, known):
    result = gs.discover_classes(test, **known, components=2, top=4, refits=0)
    groups = known["train"].groupby(known["labels"])
    ratios = groups.mean().var() / groups.var().sum()
    assert result.genes["gene"].tolist() == ratios.nlargest(4).index.tolist()


def test_one_known_class_is_enough(test, known, expected):
    controls = known["labels"][known["labels"] == "A"]
    train = known["train"].loc[controls.index]
    kept = np.array(expected) != "B"
    result = gs.discover_classes(test[kept], train=train, labels=controls, sensitive=True)
    assert result.labels.tolist() == np.array(expected)[kept].tolist()


def test_other_ids_are_refused_showing_both_sides(test, known):
    with pytest.raises(gs.DataError, match=r'"xP00".*"P00"'):
        gs.discover_classes(test.add_prefix("x"), **known)
    with pytest.raises(gs.DataError, match="too few gene ids"):
        gs.discover_classes(test.to_numpy(), **known)


@pytest.mark.parametrize(
    "change",
    [np.exp2, lambda X: X * np.log(2), lambda X: X * np.log10(2), lambda X: X - X.mean()],
    ids=["unlogged", "ln", "log10", "centred"],
)
def test_a_table_on_another_scale_is_refused(change, test, known):
    with pytest.raises(gs.DataError, match="pass for new classes"):
        gs.discover_classes(change(test), **known)


@pytest.mark.parametrize("trained", [4, 12, 100])
@pytest.mark.parametrize("center_genes", [False, True])
@pytest.mark.parametrize("levels", [0, 0.3, 2])
def test_tables_on_one_scale_are_not_refused(trained, center_genes, levels):
    X, classes, _ = blobs(trained + 20, 2000, 2, apart=10)
    X += np.random.default_rng(1).normal(size=2000) * levels
    options = {"train": X[:trained], "labels": classes[:trained], "center_genes": center_genes}
    result = gs.discover_classes(X[trained:], **options, components=2, refits=0)
    assert not any(note.is_warning for note in result.notes)


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
def test_the_remedies_for_another_scale_work(test, known, expected):
    shrunk = test * np.log10(2)
    assert gs.discover_classes(shrunk, **known, standardise=True).labels.tolist() == expected
    assert gs.discover_classes(shrunk, **known, trust_scale=True).samples["new"].all()


def test_a_few_samples_on_another_scale_get_a_warning(test, known):
    mixed = pd.concat([test, (test[:15:3] + 4).add_prefix("late", axis=0)])
    with pytest.warns(gs.GenesiftWarning, match='"new2" differ .* same scale'):
        gs.discover_classes(mixed, **known)


def test_a_test_sample_is_left_out_of_the_training_set(known):
    train, mislabelled = known["train"], known["labels"].copy()
    truth = mislabelled.iloc[0]
    mislabelled.iloc[0] = ({"A", "B"} - {truth}).pop()
    with pytest.warns(gs.GenesiftWarning, match="goes without them"):
        result = gs.discover_classes(train[:1], train=train, labels=mislabelled, components=2)
    assert result.labels.tolist() == [truth]
    assert train.index[0] not in result.train_values.index
    with pytest.raises(gs.DataError, match="one table only"):
        gs.discover_classes(train, **known)


def test_symbols_reach_the_tables_and_the_heat_map(test):
    names = {gene: f"sym{gene}" for gene in test.columns}
    result = gs.discover_classes(test, gene_names=names, components=3, refits=0)
    assert result.genes["symbol"].tolist() == [names[gene] for gene in result.genes["gene"]]
    assert ">symP00<" in result.plot("heatmap").svg()


def test_filters_keep_the_genes_of_a_new_class(test, known):
    marked = test.assign(P39=test["P39"] + 20 * (np.arange(24) % 3 == 2))
    assert "P39" in gs.discover_classes(marked, **known, most_variable=5).values


def test_missing_cells_are_skipped_but_a_blank_sample_is_refused(test, known, expected):
    holed = test.mask(np.random.default_rng(0).random(test.shape) < 0.2)
    assert gs.discover_classes(holed, **known).labels.tolist() == expected
    holed.loc["n3"] = np.nan
    with pytest.raises(gs.DataError, match='"n3"'):
        gs.discover_classes(holed, **known)


@pytest.mark.parametrize("genes", [1, 5, 200])
def test_noise_is_one_class(genes):
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(60, genes))
        assert gs.discover_classes(X, starts=20).components == 1


@pytest.mark.parametrize("kind", ["correlated", "skewed", "floored"])
def test_one_cloud_is_one_class_although_bic_splits_it(kind):
    result = gs.discover_classes(one_cloud(kind, 60, 150, 3, seed=1), starts=10)
    assert result.models["bic"].argmin() > 0
    assert result.components == 1
    assert result.parameters["one_class_p_value"] > 0.05
    assert "no better than one cloud" in result.finding()
    assert result.figures == ("pca", "bic")


def test_a_range_without_one_class_is_not_tested():
    X = one_cloud("correlated", 60, 150, 3, seed=1)
    assert gs.discover_classes(X, components="2-8", starts=5, refits=0).components > 1


def test_classes_that_touch_are_found_by_the_test():
    X, classes = one_cloud("independent", 120, 40, 0, seed=0), np.arange(120) % 2
    X += np.outer(classes * 4 + np.random.default_rng(1).normal(size=120), np.resize([1, -1], 40))
    result = gs.discover_classes(X, components="1-2", truth=classes, starts=10, refits=0)
    assert result.parameters["one_class_p_value"] == 0.025
    assert result.models["accuracy"].iloc[1] > 0.9
    assert result.components == 2


@pytest.mark.parametrize(("samples", "members", "genes"), [(100, 5, 40), (60, 30, 20), (8, 4, 100)])
def test_a_class_that_lies_apart_is_found_however_few_its_samples_or_genes(samples, members, genes):
    X = one_cloud("independent", samples, 200, 0, seed=0)
    X[:members, :genes] += 3
    result = gs.discover_classes(X, starts=20, refits=0)
    assert (
        adjusted_rand_index(pd.factorize(result.labels)[0], (np.arange(samples) < members) * 1) == 1
    )
    assert "SDs apart" in result.finding()


def test_a_distinct_class_is_added_to_those_that_bic_pays_for():
    X, classes = one_cloud("independent", 60, 200, 0, seed=0), np.arange(60) % 3
    X[classes == 0, :100] += 4
    X[classes == 1, 100:125] += 3
    result = gs.discover_classes(X, truth=classes, starts=20, refits=0)
    assert result.models["bic"].argmin() + 1 == 2
    assert result.models.query("chosen")["ari"].item() == 1


def test_depth_makes_no_classes():
    X = counts(20, 2000, depth=np.repeat([0.1, 0.5], 10))
    assert gs.discover_classes(X, starts=20).components == 1


def test_shallow_cells_divide_by_type_whether_dense_or_sparse():
    rng, types = np.random.default_rng(0), np.arange(240) % 4
    means = rng.lognormal(-2.5, 1.3, 1500) * np.where(rng.random((4, 1500)) < 0.08, 8, 1)
    X = rng.poisson(means[types] * rng.lognormal(0, 0.4, (240, 1)))
    dense, sparse = (gs.discover_classes(table, starts=10, refits=0) for table in (X, csr_array(X)))
    assert adjusted_rand_index(pd.factorize(dense.labels)[0], types) > 0.95
    assert sparse.labels.equals(dense.labels)


def test_the_next_best_numbers_have_their_labels_stability_and_consensus():
    X, classes, _ = blobs(60, 40, 3, apart=12)
    result = gs.discover_classes(X, truth=classes, starts=10, refits=10)
    models = result.models.set_index("components")
    by_bic = models["bic"].drop(1).nsmallest(4).index.tolist()
    assert result.alternatives.columns.tolist() == ["sample", *(f"classes_{m}" for m in by_bic)]
    assert sorted(models["stability"].dropna().index) == sorted(by_bic)
    told = gs.discover_classes(X, components=4, starts=10, refits=10)
    assert result.alternatives["classes_4"].equals(told.samples["class"])
    assert models.loc[4, "stability"] == pytest.approx(told.samples["stability"].mean())
    assert models.loc[4, "stability"] < models.loc[3, "stability"] == 1
    assert np.array_equal(result.consensus(), classes[:, None] == classes)
    assert 0 < result.consensus(4).to_numpy()[classes[:, None] == classes].mean() < 1
    with pytest.raises(gs.OptionError, match="components"):
        result.consensus(8)


def test_the_true_classes_colour_the_figures(test, known):
    truth = gs.read_labels(CASES / "12_truth.tsv", samples=test.index).replace("C", "Unseen")
    result = gs.discover_classes(test, **known, truth=truth.mask(np.arange(24) == 1), refits=3)
    for name in ("pca", "consensus", "confidence", "heatmap"):
        assert ">Unseen<" in result.plot(name).svg()


def test_classes_forced_on_noise_are_unstable():
    X = np.random.default_rng(0).normal(size=(60, 200))
    assert gs.discover_classes(X, components=3).samples["stability"].mean() < 0.65


def test_the_default_range_grows_but_a_given_one_does_not():
    X, classes, _ = blobs(220, 30, 11, apart=15)
    result = gs.discover_classes(X, truth=classes, starts=20, refits=0)
    assert result.models["components"].tolist() == list(range(1, 13))
    assert result.models.loc[result.models["chosen"], "accuracy"].item() == 1
    with pytest.warns(gs.GenesiftWarning, match="There may be more"):
        assert gs.discover_classes(X, components="2-4", starts=5, refits=0).components == 4


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
def test_the_range_stops_at_the_number_of_samples():
    result = gs.discover_classes(blobs(3, 30, 3)[0])
    assert result.models["components"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("components", ["2-4", (2, 4), range(2, 5), [4, 3, 2]])
def test_ways_to_give_a_range(components, test):
    result = gs.discover_classes(test, components=components, refits=0)
    assert result.models["components"].tolist() == [2, 3, 4]


@pytest.mark.parametrize("components", [1, 0, "5-3", "many", 2.5, "1-999999999"])
def test_bad_components_are_refused(components, test, known):
    with pytest.raises(gs.OptionError, match="components"):
        gs.discover_classes(test, **known, components=components)


def test_agreement_measures():
    metrics = pytest.importorskip("sklearn.metrics")
    for first, second in np.random.default_rng(0).integers(0, 3, (20, 2, 9)):
        theirs = metrics.adjusted_rand_score(first, second)
        assert adjusted_rand_index(first, second) == pytest.approx(theirs)
    found, truth = np.array([0, 0, 1, 1, 2, 3]), np.array([1, 1, 0, 0, 3, 2])
    assert matched_accuracy(found, truth) == 1
    assert matched_accuracy(found, truth, known=2) == pytest.approx(1 / 3)


def test_golub_has_three_classes(shared):
    X, subtype, _ = public(shared, "golub3571", "golub7129", "subtype")
    result = gs.discover_classes(X, truth=subtype)
    assert result.components == 3
    assert result.models.loc[result.models["chosen"], "ari"].item() == pytest.approx(
        0.937, abs=1e-3
    )


def test_raw_golub_separates_all_from_aml(shared):
    X, y, _ = public(shared, "golub7129", "golub7129", "class")
    result = gs.discover_classes(X)
    assert result.components == 3
    assert pd.crosstab(result.labels.to_numpy(), y.to_numpy()).min(axis=1).sum() <= 3


@pytest.mark.parametrize(
    "names", [("golub3571", "golub7129", "subtype"), ("khan", "khan", "class")], ids=lambda n: n[0]
)
def test_published_splits_are_classified_without_error(names, shared):
    X, y, train = public(shared, *names)
    result = gs.discover_classes(X[~train], train=X[train], labels=y[train], components=y.nunique())
    assert result.labels.tolist() == y[~train].tolist()
    assert len(result.genes) == 100


@pytest.mark.parametrize(("hidden", "recovered"), [("B-ALL", 37), ("T-ALL", 8), ("AML", 24)])
def test_a_hidden_golub_subtype_is_recovered(hidden, recovered, shared):
    X, y, train = public(shared, "golub3571", "golub7129", "subtype")
    train &= y != hidden
    result = gs.discover_classes(X[~train], train=X[train], labels=y[train], sensitive=True)
    assert result.components == 3
    assert (result.labels[y[~train] == hidden] == "new1").sum() == recovered


def test_the_command_gives_the_calls_result(cli, tmp_path, test, known):
    arguments = NEW_CLASS, "--train", CASES / "09_train.tsv"
    arguments += "--labels", CASES / "09_train_labels.tsv"
    printed = table_of(cli("discover", *arguments))
    assert_frame_equal(printed, gs.discover_classes(test, **known).samples, check_dtype=False)
    done = cli(
        "discover", *arguments, "--truth", CASES / "12_truth.tsv", "-o", "out", "--no-report"
    )
    assert "accuracy is 100.0%" in done.stderr
    assert len(pd.read_csv(tmp_path / "out" / "parameters.tsv", sep="\t")) == 3 * 40
    assert json.loads((tmp_path / "out" / "run.json").read_text())["parameters"]["components"] == 3


def test_labels_without_a_training_table_point_to_truth(cli):
    done = cli("discover", NEW_CLASS, "--labels", CASES / "12_truth.tsv", status=2)
    assert "--truth" in done.stderr
