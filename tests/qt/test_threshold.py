import numpy as np
import pytest

import genesift as gs
from genesift.qt import find_neighbors


@pytest.mark.parametrize("missing", [0, 0.15])
def test_without_structure_one_gene_in_twenty_has_a_neighbour(missing):
    rng = np.random.default_rng(0)
    X = rng.standard_t(5, size=(30, 4000))
    X[rng.random(X.shape) < missing] = np.nan
    result = gs.qt_clusters(X, of="genes", threshold="noise", transform="none")
    assert result.null.shuffled.shape == (10, 4000)
    assert 0.048 < result.null.chance_share(result.threshold) <= 0.05
    assert np.mean(result.null.real >= result.threshold) == pytest.approx(0.05, abs=0.015)


def test_golub_has_its_reference_thresholds_and_they_can_be_typed_in(golub):
    X, _ = golub
    noise = gs.qt_clusters(X, of="genes", threshold="noise")
    assert noise.threshold == pytest.approx(0.67, abs=0.01)
    assert "noise floor" in noise.finding()
    typed = gs.qt_clusters(X, of="genes", threshold=float(f"{noise.threshold:g}"))
    assert typed.clusters.equals(noise.clusters)
    assert typed.null is None
    butte = gs.qt_clusters(X, of="genes", threshold="butte")
    assert 0 < butte.threshold - butte.null.shuffled.max() <= 1e-4
    other = gs.qt_clusters(X, of="genes", seed=1)
    assert not np.array_equal(other.null.shuffled, noise.null.shuffled)


@pytest.mark.parametrize(
    ("name", "noise", "butte"), [("eisen", 0.46, 0.68), ("spellman", 0.55, 0.80)]
)
def test_yeast_tables_have_their_reference_thresholds(shared, name, noise, butte):
    X = gs.read_expression(shared / "expression" / f"{name}.tsv.gz")
    floor = gs.qt_clusters(X, of="genes", threshold="noise").threshold
    assert floor == pytest.approx(noise, abs=0.01)
    # A maximum varies much more from seed to seed than a percentile.
    strict = [gs.qt_clusters(X, of="genes", threshold="butte", seed=seed) for seed in range(3)]
    assert np.median([result.threshold for result in strict]) == pytest.approx(butte, abs=0.05)


def test_a_class_vector_has_its_reference_threshold(golub):
    X, y = golub
    found = find_neighbors(X, of="genes", labels=y, permutations=5000)
    assert found.threshold == pytest.approx(0.632, abs=0.01)
    assert len(found.neighbors) == pytest.approx(54, abs=6)
    mixed = find_neighbors(X.iloc[::-1, ::-1], of="genes", labels=y, permutations=5000, threads=1)
    np.testing.assert_array_equal(mixed.null.shuffled, found.null.shuffled)


def test_each_shuffled_target_scores_the_best_of_some_arrangement(simd_level):
    X = np.random.default_rng(0).normal(size=(6, 150))
    found = find_neighbors(X, np.eye(6)[0], of="genes", threshold=0.5, permutations=100)
    best = np.corrcoef(np.eye(6), X.T)[:6, 6:].max(axis=1)
    np.testing.assert_allclose(np.unique(found.null.shuffled), np.sort(best), atol=1e-9)


def test_too_few_samples_for_a_noise_floor_give_a_warning():
    X = np.random.default_rng(0).normal(size=(3, 500))
    with pytest.warns(gs.GenesiftWarning, match="too few samples"):
        assert gs.qt_clusters(X, of="genes").threshold == 1


def test_a_nearly_perfect_noise_floor_is_explained():
    result = gs.qt_clusters(np.random.default_rng(0).normal(size=(6, 1000)), of="genes")
    assert 0.99 <= result.threshold < 1
    assert "Chance alone" in str(result.notes)


def test_auto_rises_until_no_members_correlate_negatively():
    # The genes lie on a circle, so a wide cluster holds genes that oppose each other.
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 600)
    X = rng.normal(size=(200, 2)) @ [np.cos(angles), np.sin(angles)]
    X += 0.3 * rng.normal(size=X.shape)
    result, r = gs.qt_clusters(X, of="genes"), np.corrcoef(X.T)

    def lowest_pair(threshold):
        labels = gs.qt_clusters(X, of="genes", threshold=threshold, min_size=5).labels.to_numpy()
        return r[(labels[:, None] == labels) & (labels > 0)].min()

    trials = result.thresholds.query("threshold <= @result.threshold")
    lowest = [lowest_pair(threshold) for threshold in trials["threshold"]]
    np.testing.assert_allclose(trials["lowest_pair"], lowest, atol=1e-8)
    assert max(lowest[:-1]) < 0 <= lowest[-1]
    assert trials["threshold"][0] == gs.qt_clusters(X, of="genes", threshold="noise").threshold
    assert result.summary["size"].min() >= 5


def test_auto_keeps_loose_modules_whole():
    rng = np.random.default_rng(1)
    X = np.repeat(rng.normal(size=(80, 6)), 100, axis=1) + rng.normal(size=(80, 600))
    labels = gs.qt_clusters(X, of="genes").labels.to_numpy().reshape(6, 100)
    assert all(np.bincount(module).max() >= 90 for module in labels)
