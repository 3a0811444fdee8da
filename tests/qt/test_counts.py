import numpy as np
import pandas as pd
import pytest

import genesift as gs

RARE = ["detected in too few samples", "too few counts"]


def counts(samples, genes=2000):
    """Negative binomial reads, many genes near empty. Genes 0 to 39 and 40 to 79 are modules."""
    rng = np.random.default_rng(0)
    levels = rng.normal(0, 3.5, genes) + np.zeros((samples, 1))
    levels[:, :80] = rng.uniform(3, 7, 80) + rng.normal(size=(samples, 2)).repeat(40, axis=1)
    depths = rng.lognormal(0, 0.4, (samples, 1))
    return pd.DataFrame(rng.poisson(rng.gamma(10, np.exp(levels) / 10) * depths))


def rare(result):
    return result.left_out["id"][result.left_out["reason"].isin(RARE)].tolist()


@pytest.mark.parametrize("samples", [30, 100])
@pytest.mark.parametrize("saved_as", [np.positive, np.log1p, lambda reads: reads * 1.37])
def test_near_empty_genes_neither_raise_the_noise_floor_nor_hide_modules(samples, saved_as):
    X = saved_as(counts(samples))
    result = gs.qt_clusters(X, of="genes")
    noise = np.random.default_rng(0).normal(size=X.shape)
    assert result.threshold < gs.qt_clusters(noise, of="genes").threshold + 0.1
    for module in (result.labels[:40], result.labels[40:80]):
        assert module.nunique() == 1
        assert module.iloc[0] > 0
    assert not result.labels[rare(result)].any()
    typed = gs.qt_clusters(X, of="genes", threshold=result.threshold, min_size=5)
    assert typed.labels.equals(result.labels)


def test_strong_markers_of_a_small_class_stay():
    X = counts(60)
    X.iloc[:, 100:110] = 0
    X.iloc[:4, 100:105] = 900
    X.iloc[:4, 105:110] = 1
    result = gs.qt_clusters(X, of="genes")
    assert result.labels[100:105].nunique() == 1
    assert result.labels[100] > 0
    assert set(range(105, 110)) <= set(rare(result))


@pytest.mark.parametrize("options", [{"over": 0}, {"transform": "none"}])
def test_a_choice_of_ones_own_keeps_near_empty_genes(options):
    assert rare(gs.qt_clusters(counts(30, 300), of="genes", threshold=0.9))
    assert not rare(gs.qt_clusters(counts(30, 300), of="genes", threshold=0.9, **options))


@pytest.mark.parametrize("name", ["featureCounts.txt", "htseq_merged_counts.txt"])
def test_real_counts_have_a_noise_floor_below_one(shared, name):
    result = gs.qt_clusters(gs.read_expression(shared / "formats" / name), of="genes")
    assert result.threshold < 1
    assert rare(result)
