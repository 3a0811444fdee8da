"""Reports in headless Chromium, with no network."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from awkward_names import DESCRIPTION, GENES
from genesift.report.page import report_files

LAPTOP, PHONE = 1366, 375

# A text's box is taller than its letters, so each is trimmed across the line.
MISPLACED_LABELS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const boxes = [...svg.querySelectorAll("text")].map((text) => {
    const { left, right, top, bottom, width, height } = text.getBoundingClientRect();
    const turned = Math.abs(text.getCTM().a) < 0.01;
    const [x, y] = turned ? [0.2 * width, 0] : [0, 0.2 * height];
    return { words: text.textContent, l: left + x, r: right - x, t: top + y, b: bottom - y };
  });
  const outside = (a) =>
    a.l < frame.left - 1 || a.r > frame.right + 1 || a.t < frame.top - 1 || a.b > frame.bottom + 1;
  const touch = (a, b) => a.l < b.r && b.l < a.r && a.t < b.b && b.t < a.b;
  return boxes.flatMap((a, at) => [
    ...(outside(a) ? [`${a.words} runs off`] : []),
    ...boxes.slice(0, at).filter((b) => touch(a, b)).map((b) => `${a.words} on ${b.words}`),
  ]);
})"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. A request, a script error or a console message fails the test."""
    context, trouble = browser.new_context(offline=True), []

    def only_files(route):
        if route.request.url.startswith("file:"):
            return route.continue_()
        trouble.append(route.request.url)
        return route.abort()

    context.route("**/*", only_files)
    page = context.new_page()
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))

    def show(files, width=LAPTOP):
        (tmp_path / "report.html").write_text(files["report.html"], encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "report.html").as_uri())
        if 'id="cluster"' in files["report.html"]:
            page.wait_for_selector("#cluster svg")
        return page

    yield show
    context.close()
    assert not trouble


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_every_report_fits_and_no_label_overlaps_or_runs_off(visit, results, reports, width):
    faults = {}
    for kind, files in reports.items():
        page = visit(files, width)
        assert page.text_content(".finding") == results[kind].finding()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), kind
        assert page.evaluate("[window.hit, document.querySelector('img, b, i')]") == [None, None]
        faults[kind] = page.evaluate(MISPLACED_LABELS)
    assert not {kind: found for kind, found in faults.items() if found}


def test_the_check_of_labels_can_fail(visit, reports):
    page = visit(reports["select"])
    page.add_style_tag(content="text { font-size: 14px !important }")
    faults = " ".join(page.evaluate(MISPLACED_LABELS))
    assert "runs off" in faults
    assert " on " in faults


def test_tables_show_text_as_typed_and_sort_and_filter(visit, results, reports):
    page, genes = visit(reports["select sam"]), results["select sam"].genes
    table = page.locator("#table-genes")

    def column(number):
        cells = table.locator(f"tbody tr:visible td:nth-child({number})").all_text_contents()
        return [cell.rstrip("\n") for cell in cells]

    assert column(2) == genes["gene"].tolist()
    assert DESCRIPTION in column(genes.shape[1])
    assert set(GENES) <= set(page.locator("#figure-heatmap text").all_text_contents())
    table.get_by_role("button", name="rank").dblclick()
    assert column(1) == [str(rank) for rank in genes["rank"][::-1]]
    table.locator("input").fill("A&B")
    assert column(2) == [GENES[1]]


def test_a_cluster_is_found_by_its_gene_drawn_right_and_saved(visit, results, reports, table):
    page, result = visit(reports["qt"]), results["qt"]
    assert set(GENES) <= set(page.locator("#cluster text").all_text_contents())
    page.fill("#table-summary input", "g14")
    page.click("#table-summary tr:visible a")
    number = result.labels["g14"]
    page.wait_for_selector(f"#cluster h3:has-text('Cluster {number}:')")
    members = table[0][result.clusters.query(f"cluster == {number}")["id"]]
    expected = ((members - members.mean()) / members.std(ddof=0)).T.to_numpy()
    mean, *drawn = page.evaluate(f"profilesOf(data.clusters[{number}])")
    np.testing.assert_allclose(drawn, expected, atol=0.05)
    np.testing.assert_allclose(mean, expected.mean(axis=0), atol=0.05)
    with page.expect_download() as download:
        page.click("#cluster .save")
    saved = ElementTree.fromstring(Path(download.value.path()).read_bytes())
    assert "g14" in [text.text for text in saved.findall(".//{*}text")]


def test_a_thousand_clusters_of_60000_genes_are_each_a_click_away_in_5_mb(visit):
    values = np.random.default_rng(0).normal(size=(60, 60_000))
    X = pd.DataFrame(values, columns=[f"ENSG{number:011}" for number in range(60_000)])
    X.attrs["descriptions"] = dict.fromkeys(X.columns, "a protein of unknown function, " * 2)
    result = gs.kmeans_clusters(X, centroids=values.T[:1000], of="genes", max_iter=1, threads=1)
    files = report_files(result)
    assert sum(len(text.encode()) for text in files.values()) < 5e6
    page = visit(files)
    assert page.locator("#table-summary a").count() == 1000
    page.click("#table-summary a[href='#cluster-1000']")
    size = (result.labels == 1000).sum()
    page.wait_for_selector(f"#cluster h3:has-text('Cluster 1000: {size} gene')")
    assert page.evaluate(MISPLACED_LABELS) == []
