"""Public studies and known traps, with default options, beside edgeR, voom and coxph."""

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from oracles import rpeers
from simulated_studies import DESIGNS, null_study
from support import EXAMPLES, table_of

needs_r = pytest.mark.skipif(not rpeers.are_installed(), reason="needs edgeR and survival")


def read(table, sheet, column):
    X = gs.read_expression(table)
    y = gs.read_labels(sheet, samples=X.index, label_column=column)
    return X, y, pd.read_csv(sheet, index_col=0).loc[X.index]


def jaccard(genes, peer):
    ours, theirs = set(genes["gene"][genes["q_value"] <= 0.05]), set(peer.index[peer["q"] <= 0.05])
    return len(ours & theirs) / len(ours | theirs)


@needs_r
def test_pasilla_agrees_with_edger_and_voom():
    X, y, sheet = read(EXAMPLES / "pasilla.tsv.gz", EXAMPLES / "pasilla.samples.csv", "condition")
    genes = gs.select_genes(X, y, adjust="type", reference="untreated").genes
    for peer in ("edgeR", "voom"):
        assert jaccard(genes, rpeers.run_peer(peer, X, sheet, "~ type + condition")) >= 0.85
    knocked_down = genes.set_index("gene").loc["FBgn0261552"]
    assert knocked_down["q_value"] < 0.001
    assert knocked_down["log2_fold_change"] < -1.5


@needs_r
def test_pasillas_fold_changes_are_those_of_deseq2():
    X, y, sheet = read(EXAMPLES / "pasilla.tsv.gz", EXAMPLES / "pasilla.samples.csv", "condition")
    X = X.loc[:, X.min() >= 200]
    ours = gs.select_genes(X, y, adjust="type").genes.set_index("gene")["log2_fold_change"]
    theirs = rpeers.run_peer("DESeq2", X, sheet, "~ type + condition")["logFC"]
    assert (ours - theirs).abs().quantile(0.99) < 0.05


@needs_r
def test_airway_is_paired_unasked_and_agrees_with_edger_and_voom(shared):
    X, y, sheet = read(
        shared / "studies/airway.csv.gz", shared / "studies/airway.samples.csv", "dex"
    )
    result = gs.select_genes(X, y)
    assert "paired by celltype" in result.finding()
    for peer in ("edgeR", "voom"):
        assert jaccard(result.genes, rpeers.run_peer(peer, X, sheet, "~ celltype + dex")) >= 0.85


def test_bladders_batch_is_adjusted_for_or_stops_the_run(cli, shared):
    study = shared / "studies"
    select = ("select", study / "bladder.tsv.gz", "--labels", study / "bladder.samples.csv")
    select += ("--label-column", "cancer", "--method", "moderated")
    assert "adjusted for batch" in cli(*select).stderr
    stopped = cli(*select, "--classes", "Biopsy,Normal", status=1)
    assert '"batch" cannot be told apart from the outcome' in stopped.stderr


@needs_r
def test_nkis_survival_scores_are_those_of_coxph(cli, shared):
    table, file = shared / "studies/nki.tsv.gz", shared / "studies/nki.samples.csv"
    outcome = ("--label-column", "t.dmfs", "--event-column", "e.dmfs", "--method", "moderated")
    genes = table_of(cli("select", table, "--labels", file, *outcome))
    X, _, sheet = read(table, file, "t.dmfs")
    sheet = pd.DataFrame({"time": sheet["t.dmfs"], "event": sheet["e.dmfs"]}).dropna()
    coxph = rpeers.run_peer("coxph", X.loc[sheet.index].iloc[:, ::10], sheet, "~ 1")
    ours = genes.set_index(genes["gene"].astype(str)).loc[coxph.index]
    np.testing.assert_allclose(ours["score"] ** 2, coxph["score"], rtol=1e-8)
    np.testing.assert_allclose(np.log(ours["hazard_ratio"]), coxph["slope"], atol=1e-5)


def test_kangs_cells_are_pooled_by_donor(shared):
    import anndata

    cells = anndata.read_h5ad(shared / "studies/kang_counts.h5ad")
    markers = gs.select_genes(cells, "cluster_id").markers.query("q_value <= 0.1 and rank <= 20")
    found = set(zip(markers["class"], markers["gene"], strict=True))
    assert {("B cells", "MS4A1"), ("CD8 T cells", "CD8A"), ("FCGR3A+ Monocytes", "FCGR3A")} <= found
    assert markers["class"].nunique() == 5
    stimulated = gs.select_genes(cells, "group_id")
    assert "pooled (from 1,556 samples) and paired by donor" in stimulated.finding()
    assert "ISG15" in set(stimulated.significant["gene"].head(10))


def test_three_against_three_finds_the_hundred_that_changed(cli, shared):
    case = shared / "faults/three_against_three"
    genes = table_of(cli("select", case / "counts3.tsv", "--labels", case / "labels3.tsv"))
    assert 90 <= (genes["q_value"] <= 0.1).sum() <= 120


@pytest.mark.parametrize("method", ["auto", "t"])
def test_a_patients_repeats_are_no_evidence(cli, shared, method):
    case = shared / "faults/patient_column"
    select = ("select", case / "x.tsv", "--labels", case / "labels.tsv", "--method", method)
    assert (table_of(cli(*select))["q_value"] > 0.1).all()
    assert (table_of(cli(*select, "--no-group", "--permutations", 20))["q_value"] <= 0.1).sum() > 50


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("method", ["moderated", "t"])
def test_few_null_runs_call_anything(design, method):
    """At one run in ten, eight of 25 would come about twice in a thousand."""
    studies = (null_study(design, (5, 20)[seed % 2], seed) for seed in range(25))
    results = (gs.select_genes(X, y, method=method, **options) for X, y, options in studies)
    assert sum(len(result.significant) > 0 for result in results) < 8
