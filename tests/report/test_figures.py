"""Figures show the right things, as typed, and leave the user's settings alone."""

import io
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import genesift as gs
from awkward_names import CLASSES, GENES
from genesift.qt import find_neighbors
from genesift.report import file_names
from genesift.report.page import report_files
from genesift.report.plotting.labels import label, width_of
from genesift.report.plotting.logo import letter_heights
from genesift.report.plotting.values import principal_components


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_every_file_is_one_that_the_command_claims(reports):
    for kind, files in reports.items():
        command = kind.split()[0].replace("mixture", "discover")
        assert {"report.html"} < set(files) <= set(file_names(command))


def test_names_appear_as_typed_in_editable_text(reports):
    assert {*GENES, *CLASSES} <= set(texts(reports["select sam"]["heatmap.svg"]))
    assert set(GENES) <= set(texts(reports["neighbors"]["profiles.svg"]))
    assert set(CLASSES) <= set(texts(reports["validate"]["confusion.svg"]))
    for files in reports.values():
        assert all(texts(svg) for name, svg in files.items() if name.endswith(".svg"))


def test_a_long_name_keeps_both_ends_and_fits():
    shown = label("ENSG" + "W" * 5000 + "\x00\n17", 1.5)
    assert (shown[:4], shown[-4:]) == ("ENSG", "  17")
    assert 1.2 < width_of(shown) <= 1.5


def test_the_users_style_neither_matters_nor_changes(results, reports):
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "svg.fonttype": "path"}):
        before = dict(mpl.rcParams.copy())
        assert report_files(results["qt"]) == reports["qt"]
        results["select"].plot().savefig(file := io.StringIO(), format="svg")
        assert dict(mpl.rcParams.copy()) == before
    assert GENES[2] in texts(file.getvalue())


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_other_formats_save_without_warnings(results, format):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        results["select"].plot().savefig(file := io.BytesIO(), format=format)
    assert format.upper().encode() in file.getvalue()[:8]


def test_heat_map_cells_are_z_scores_under_their_names_and_grey_where_missing(results, table):
    cells = results["train"].plot().axes[0]
    names = [text.get_text() for text in cells.texts]
    genes, samples = names[:10], names[10:]
    X = table[0].rename(index=lambda name: label(name, 1.4))
    scores = ((X - X.mean()) / X.std(ddof=0)).loc[samples, genes].T.to_numpy()
    expected = mpl.colormaps["RdBu_r"](scores / 5 + 0.5, bytes=True)
    assert np.isnan(scores).sum() == 1
    expected[np.isnan(scores)] = (153, 153, 153, 255)
    assert np.array_equal(cells.images[0].get_array(), expected)
    assert {"missing", "z-score"} <= set(texts(cells.figure.svg()))


def test_a_pairs_scatter_has_its_samples_and_cuts(results):
    result = results["pairs"]
    pair, [axes] = result.pairs.iloc[2], result.plot("pair", 3).axes
    first = result.values.loc[result.labels == CLASSES[0], [pair.gene_a, pair.gene_b]]
    np.testing.assert_array_equal(axes.lines[0].get_xydata(), first)
    assert axes.lines[3].get_xdata()[0] == pair.a_lower
    assert (axes.get_xlabel(), axes.get_ylabel()) == (pair.gene_a, pair.gene_b)


def test_the_confusion_matrix_has_true_classes_in_rows(table):
    X, y = table
    result = gs.validate(X.iloc[:, 30:], y, method="t", top=3, turns=4, threads=1)
    expected = pd.crosstab(result.calls["class"], result.calls["called"]).to_numpy()
    assert not np.array_equal(expected, expected.T)
    for text in result.plot("confusion").axes[0].texts[:9]:
        assert int(text.get_text()) == expected[text.get_position()[::-1]]


def test_a_gene_that_only_gpas_finds_is_named():
    random = np.random.default_rng(0)
    X, y = pd.DataFrame(random.normal(size=(80, 100))).add_prefix("g"), np.arange(80) % 2
    X["either way"] = y * np.where(np.arange(80) % 4 == 1, 4, -4) + random.normal(0, 0.3, 80)
    X["shifted"] = 4 * y + random.normal(0, 0.3, 80)
    figure = gs.select_genes(X, y, draws=5000, threads=1).plot("versus_t")
    named = [text.get_text() for text in figure.axes[0].texts]
    assert "either way" in named
    assert "shifted" not in named


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_principal_components_match_the_svd(shape):
    values = np.random.default_rng(0).normal(3, 1, shape)
    left, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    scores, shares = principal_components(values)
    np.testing.assert_allclose(abs(scores), abs(left * sizes)[:, :2], atol=1e-9)
    np.testing.assert_allclose(shares, sizes[:2] ** 2 / (sizes**2).sum())


def test_logo_heights_are_bits():
    heights = letter_heights(np.array([[8, 0, 0, 0], [0, 4, 4, 0], [2, 2, 2, 2]]))
    assert heights.tolist() == [[2, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0, 0]]


def test_plot_takes_the_names_in_figures_and_explains_any_other(results):
    result = results["qt"]
    assert result.figures == ("profiles", "heatmap", "null", "cluster")
    assert isinstance(result.plot("cluster", 2), Figure)
    with pytest.raises(gs.OptionError, match="profiles"):
        result.plot("volcano")
    with pytest.raises(gs.OptionError, match="number"):
        result.plot("cluster", 99)
    with pytest.raises(gs.OptionError, match="no number"):
        result.plot("null", 1)


def test_results_and_motifs_show_themselves_in_a_notebook(results):
    motifs = gs.simple_consensus(["ttcacgtgaa", "ggcacgtgcc", "atcacgtgta"], width=6, keep=2)
    for shown in (results["select"], motifs, motifs[0]):
        html = shown._repr_html_()
        assert html.count('<img src="data:image/svg+xml') == 1
        assert "<script" not in html
    assert "&lt;script&gt;" in results["select"]._repr_html_()
    assert "Reverse complement" in texts(motifs[0].plot()._repr_svg_())


def test_a_loaded_model_has_a_report(results, tmp_path):
    results["train"].save(tmp_path / "model.json")
    gs.load_classifier(tmp_path / "model.json").save_report(tmp_path / "model.html")
    page = (tmp_path / "model.html").read_text(encoding="utf-8")
    assert "The top 10 genes were chosen by their weight in LDA" in page
    assert page.count("<svg") == 1


_NUMBERS = np.random.default_rng(2).normal(size=(48, 12))
_HALVES, _PAIRS = np.arange(48) % 2, np.arange(48) % 12
UNUSUAL = {
    "no permutations": lambda: gs.select_genes(_NUMBERS, _HALVES, draws=200, permutations=0),
    "sam on noise": lambda: gs.select_genes(_NUMBERS, _HALVES, method="sam", permutations=10),
    "by pairs": lambda: gs.select_genes(_NUMBERS, _HALVES, method="pairs", permutations=0),
    "no spread": lambda: gs.select_genes(np.c_[_HALVES, _NUMBERS], _HALVES, draws=200),
    "genotypes": lambda: gs.find_pairs(np.sign(_NUMBERS.round()) + 1, _HALVES, permutations=0),
    "many classes": lambda: gs.train_classifier(_NUMBERS, _PAIRS, top=1, turns=2),
    "leave one out": lambda: gs.validate(
        _NUMBERS[:8], _HALVES[:8], method="t", top=2, leave_one_out=True
    ),
    "one sample": lambda: gs.train_classifier(_NUMBERS, _HALVES, top=3).classify(_NUMBERS[:1]),
    "one class": lambda: gs.discover_classes(_NUMBERS, components=1, refits=0),
    "no cluster": lambda: gs.qt_clusters(_NUMBERS, of="genes", threshold=0.99),
    "absolute": lambda: gs.qt_clusters(_NUMBERS, of="genes", threshold=0.2, absolute=True),
    "one column": lambda: gs.kmeans_clusters(_NUMBERS[:1], 2, of="genes"),
    "one gene": lambda: gs.kmeans_clusters(_NUMBERS[:, :1], 12, of="samples"),
    "all equal": lambda: gs.kmeans_clusters(np.ones((3, 4)), 1, of="genes"),
    "no neighbour": lambda: find_neighbors(_NUMBERS, 0, of="genes", inverse=True, threshold=0.99),
    "near a sample": lambda: find_neighbors(_NUMBERS, 0, of="samples", threshold=0.3),
    "one cell": lambda: gs.inspect_table(_NUMBERS[:1, :1]),
    "rna": lambda: gs.simple_consensus(["ACGUACGUAA", "GGACGUACGU"], width=4, keep=1).result,
}


@pytest.mark.parametrize("case", UNUSUAL)
def test_unusual_results_draw_every_figure(case):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gs.GenesiftWarning)
        result = UNUSUAL[case]()
        warnings.simplefilter("error")
        files = report_files(result)
    drawn = [name for name in result.figures if name not in ("cluster", "pair", "logo")]
    assert list(files) == ["report.html", *(f"{name}.svg" for name in drawn)]


def test_an_analysis_alone_does_not_import_matplotlib():
    code = (
        "import sys, genesift as gs, genesift.cli.run;"
        "print(gs.kmeans_clusters([[1.0, 2.0, 9.0]], 2, of='genes'));"
        "sys.exit('matplotlib' in sys.modules or 'jinja2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_subclass_of_a_result_keeps_its_figures(results):
    result = results["select"]
    mine = type("Mine", (type(result),), {})(**vars(result))
    assert mine.figures == result.figures != ()


def test_one_report_imports_no_other_method():
    script = (
        "import sys, numpy as np, genesift as gs\n"
        "assert gs.kmeans_clusters(np.eye(9), 2, of='genes').figures\n"
        "assert not {'genesift.selection', 'genesift.mixture'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
