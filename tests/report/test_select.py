"""The report of `select` shows the study's design, and only genes that are significant."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genesift as gs
from support import noise


def study(changed):
    X, y = noise([12, 12], 200, seed=1)
    X[y == 1, :changed] += np.resize([5, -5], changed)
    return pd.DataFrame(X).add_prefix("g"), y


def texts(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


@pytest.mark.parametrize("method", ["moderated", "t", "gpas"])
def test_noise_gets_no_figure_of_its_top_genes_unless_asked(method):
    options = {"draws": 2000} if method == "gpas" else {}
    result = gs.select_genes(*study(0), method=method, **options)
    assert result.significant.empty
    assert result.figures == ("pca", "null")
    assert result.genes["gene"][0] in texts(result.plot("heatmap"))


def test_the_heat_map_and_the_volcano_hold_the_significant_genes():
    result = gs.select_genes(*study(6), method="moderated")
    found = result.significant
    assert {text for text in texts(result.plot()) if text[:1] == "g"} == set(found["gene"])
    _, down, up, *_ = result.plot("volcano").axes[0].lines
    drawn = np.concatenate([down.get_xydata(), up.get_xydata()])
    expected = sorted(zip(found["log2_fold_change"], -np.log10(found["p_value"]), strict=True))
    np.testing.assert_allclose(sorted(drawn.tolist()), expected)
    assert (down.get_xdata() < 0).all()


def test_the_design_is_in_the_components_and_the_methods(tmp_path):
    batch = pd.Series(list("uv") * 12, name="plate")
    donor = pd.Series([f"d{number // 2 % 6}" for number in range(24)], name="donor")
    result = gs.select_genes(*study(6), method="moderated", adjust=batch)
    assert {"plate", "u", "v"} <= set(texts(result.plot("pca")))
    result.save_report(tmp_path / "a.html")
    assert "adjusted for plate (2 levels)" in (tmp_path / "a.html").read_text()
    gs.select_genes(*study(6), method="moderated", group=donor).save_report(tmp_path / "a.html")
    assert "24 samples given were pooled by donor" in (tmp_path / "a.html").read_text()
    assert "paired by donor" in (tmp_path / "a.html").read_text()


def test_the_survival_curves_are_kaplan_and_meiers():
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 30))
    time, event = np.ceil(random.exponential(9 * np.exp(-1.5 * X[:, 0]))), random.random(80) < 0.7
    result = gs.select_genes(X, time, event_column=event, method="moderated")
    assert "survival" in result.figures
    curve, high = result.plot("survival").axes[0].lines[0], X[:, 0] > np.median(X[:, 0])
    expected = stats.ecdf(stats.CensoredData.right_censored(time[high], ~event[high])).sf
    np.testing.assert_allclose(curve.get_ydata(), expected.evaluate(curve.get_xdata()))
    assert curve.get_xdata()[-1] == time[high].max()


def test_each_class_shows_its_markers():
    X, y = noise([8, 8, 8], 100)
    X[:, :3] += 6 * np.eye(3)[y]
    figure = gs.select_genes(pd.DataFrame(X).add_prefix("g"), y, method="moderated").plot("markers")
    assert [axes.texts[0].get_text() for axes in figure.axes] == ["g0", "g1", "g2"]


def test_genes_that_matter_only_together_lead_with_their_set():
    X = np.random.default_rng(0).integers(3, size=(600, 12))
    result = gs.select_genes(X, (X[:, 0] + X[:, 1]) % 3 == 0)
    assert set(result.significant["evidence"]) == {"pair"}
    assert result.figures[0] == "sets"
    assert not {"heatmap", "volcano"} & set(result.figures)
