"""GPAS with groups, nuisance terms, and outcomes that are not classes."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift._runtime.compute import Compute
from genesift.matrix import labelled
from genesift.selection.gpas.study import Study
from oracles import gpas as oracle
from support import assert_same_tables

SAMPLES = np.arange(48)
DESIGNS = {
    "pairs": (SAMPLES % 2, {"group": SAMPLES // 2}),
    "repeats": (SAMPLES // 2 % 2, {"group": SAMPLES // 2}),
    "batches": (SAMPLES % 3, {"adjust": np.array(list("abcd"))[SAMPLES // 12], "reference": 1}),
    "covariate": (SAMPLES % 2, {"adjust": np.sqrt(SAMPLES)}),
    "continuous": (np.sin(SAMPLES), {"continuous": True}),
    "survival": (SAMPLES + 1.5, {"event_column": SAMPLES % 3 > 0}),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_shards_of_any_design_merge_into_the_single_run(name, tmp_path):
    y, design = DESIGNS[name]
    X = np.random.default_rng(0).negative_binomial(5, 0.1, size=(len(y), 40))
    paths = [tmp_path / f"{number}.npz" for number in (1, 2)]
    for number, path in enumerate(paths, 1):
        gs.count_shard(X, y, shard=(number, 2), checkpoint=path, permutations=4, **design)
    merged = gs.merge_shards(paths)
    single = gs.select_genes(X, y, method="gpas", permutations=4, **design)
    assert_same_tables(merged, single)
    assert merged.finding() == single.finding()
    assert merged.genes["p_value"].notna().all()


def test_shards_with_other_groups_or_covariates_do_not_merge(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(48, 12)), SAMPLES % 2
    for option, first, second in [
        ("group", SAMPLES // 2, (SAMPLES + 1) // 2 % 24),
        ("adjust", np.sqrt(SAMPLES), np.sin(SAMPLES)),
    ]:
        paths = [tmp_path / f"{option}{number}" for number in (1, 2)]
        for number, (path, values) in enumerate(zip(paths, (first, second), strict=True), 1):
            gs.count_shard(X, y, shard=(number, 2), checkpoint=path, draws=100, **{option: values})
        with pytest.raises(gs.DataError, match="groups or the values adjusted for differ"):
            gs.merge_shards(paths)


@pytest.mark.parametrize("outcome", ["continuous", "survival"])
def test_a_pair_that_acts_on_a_measure_is_the_best_set(outcome):
    rng = np.random.default_rng(1)
    X = rng.integers(0, 2, size=(200, 40))
    effect = X[:, 3] ^ X[:, 7]
    if outcome == "continuous":
        y, design = 1.5 * effect + rng.normal(size=200), {"continuous": True}
    else:
        y, design = rng.exponential(np.exp(-2 * effect)), {"event_column": rng.random(200) < 0.8}
    result = gs.select_genes(X, y, method="gpas", **design)
    best = result.sets.iloc[0]
    assert (best["genes"], best["p_value"] < 0.001) == ("3,7", True)
    codes = result.design.classes.codes
    states = X[result.design.samples].T
    assert best["score"] == pytest.approx(float(oracle.ordered_set_score(states, codes, [3, 7])))
    z = pd.Series(codes - codes.mean())
    assert best["gptd"] == pytest.approx((z.groupby(list(states[[3, 7]])).sum() ** 2).sum())


def test_a_batch_that_follows_the_class_gives_calls_unless_it_is_adjusted_for():
    rng = np.random.default_rng(2)
    y, batch = np.arange(80) // 40, (np.arange(80) // 40) ^ (np.arange(80) % 8 == 0)
    X = rng.normal(size=(80, 200))
    X[:, :10] += 4 * batch[:, None]
    plain = gs.select_genes(X, y, method="gpas", draws=4000)
    adjusted = gs.select_genes(X, y, method="gpas", draws=4000, adjust=np.array(["a", "b"])[batch])
    assert set(plain.significant["gene"]) >= set(range(10))
    assert set(adjusted.significant["gene"]).isdisjoint(range(10))


def test_pairing_finds_the_changed_genes_among_unlike_patients():
    rng = np.random.default_rng(3)
    y, patient = SAMPLES % 2, SAMPLES // 2
    X = rng.normal(size=(48, 200)) + rng.normal(0, 8, size=(24, 200))[patient]
    X[:, :5] += 3 * y[:, None]
    paired = gs.select_genes(X, y, method="gpas", draws=4000, group=patient)
    is_planted = paired.significant["gene"] < 5
    assert is_planted.sum() >= 4
    assert (~is_planted).sum() <= 2
    # Taken as independent, the two samples of a patient make noise look like signal.
    assert len(gs.select_genes(X, y, method="gpas", draws=4000).significant) > 20


def test_few_labellings_each_get_one_run():
    X, y = np.random.default_rng(4).normal(size=(6, 12)), [0, 0, 0, 1, 1, 1]
    study = Study.of(*labelled(X, y), Compute())
    runs = study.labellings.labellings(study.runs)
    assert runs[0].tolist() == y
    assert sorted(tuple(np.flatnonzero(run)) for run in runs) == list(combinations(range(6), 3))
    # The real labels and their mirror image are 2 of the 20.
    assert gs.select_genes(X, y, method="gpas").sets["p_value"].min() >= 0.1
