"""The named formats, on small files of each kind and on real ones."""

import gzip

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from support import CASES

GDS = """^DATASET = GDS1
^SUBSET = GDS1_1
!subset_description = sick
!subset_sample_id = GSM3,GSM1
!subset_type = disease state
^SUBSET = GDS1_2
!subset_description = well
!subset_sample_id = GSM2
!subset_type = disease state
^DATASET = GDS1
#ID_REF = probe
!dataset_table_begin
ID_REF|IDENTIFIER|GSM1|GSM2|GSM3|Gene ID|GO:Function
g|G|1|2|3|7157|binding
h|H|4|null|6
!dataset_table_end
"""
SERIES = """!Series_title|"A "toy", of sorts"
!Sample_title|"one"|"two"|"three"
!Sample_characteristics_ch1|"state: sick"|"site: x"|"site: x; state: sick"
!Sample_characteristics_ch1|"site: x"|"state: well"|""
!series_matrix_table_begin
"ID_REF"|"GSM1"|"GSM2"|"GSM3"
"g"|1|2|3
"h"|4||6
!series_matrix_table_end
"""
SAMPLES = "GSM1|GSM2|GSM3"
WITHOUT_LABELS = {
    "GCT 1.2": f"#1.2|||\n2|3||\nName|Description|{SAMPLES}\ng|1|1|2|3\nh|2|4||6\n",
    "GCT 1.3": f"#1.3\n2|3|0|0\nid|{SAMPLES}\ng|1|2|3\nh|4|NaN|6\n",
    "RES": "Description|Accession|GSM1||GSM2||GSM3\n|a||b||c\n2\nG|g|1|A|2|P|3|M\nH|h|4|P||A|6|P\n",
    "PCL": f"UID|NAME|GWEIGHT|GORDER|{SAMPLES}\nEWEIGHT||||1|1|1\ng|G|1|1|1|2|3\nh|H|1|2|4||6\n",
    "CDT": f"GID|ORF|NAME|GWEIGHT|{SAMPLES}\nAID||||ARRY0X|ARRY1X|ARRY2X\nEWEIGHT||||1|1|1\n"
    "GENE1X|g|G|1|1|2|3\nGENE0X|h|H|1|4||6\n",
    "featureCounts": f"# Program:featureCounts\nGeneid|Chr|Start|End|Strand|Length|{SAMPLES}\n"
    "g|1|5|9|+|4|1|2|3\nh|1;1|5;20|9;30|+;+|14|4|NA|6\n",
    "HTSeq counts": f"id|{SAMPLES}\ng|1|2|3\nh|4|NA|6\n__no_feature|9|9|9\n",
    "cBioPortal": f"Hugo_Symbol|Entrez_Gene_Id|{SAMPLES}\ng|1|1|2|3\nh|NA|4|NA|6\n",
}
WITH_LABELS = {
    "GCT 1.3": f"#1.3\n2|3|1|2\nid|entrez|{SAMPLES}\ndose|na|1|2|3\nstate|na|sick|well|sick\n"
    "g|7|1|2|3\nh|8|4|NA|6\n",
    "series matrix": SERIES,
    "SOFT": GDS,
    "class row": f"id|{SAMPLES}\nclass|sick|well|sick\ng|1|2|3\nh|4||6\n",
    "class row above": f"class|sick|well|sick\nid|{SAMPLES}\ng|1|2|3\nh|4||6\n",
    "class row last": f"id|{SAMPLES}\ng|1|2|3\nh|4||6\nClass|sick|well|sick\n",
    "PAM": f"||{SAMPLES}\n||sick|well|sick\ng|G|1|2|3\nh|H|4||6\n",
    "class column": "sample|g|h|state\nGSM1|1|4|sick\nGSM2|2||well\nGSM3|3|6|sick\n".replace(
        "state", "group"
    ),
}


def check(X):
    assert (X.index.tolist(), X.columns.tolist()) == (["GSM1", "GSM2", "GSM3"], ["g", "h"])
    np.testing.assert_array_equal(X.T, [[1, 2, 3], [4, np.nan, 6]])


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize("kind", WITHOUT_LABELS)
def test_a_format_is_known_by_its_content(saved, kind, separator):
    found = gs.inspect_table(saved(WITHOUT_LABELS[kind].replace("|", separator)))
    check(found.table)
    assert (found.format, found.labels) == (kind, None)


@pytest.mark.parametrize(
    "content",
    [
        WITHOUT_LABELS["RES"].replace("|a||b||c", ""),
        WITHOUT_LABELS["PCL"].replace("EWEIGHT", "DOSE||||0.5|1.5|2\nEWEIGHT"),
        GDS.upper().replace("\nG|", "\ng|").replace("\nH|", "\nh|"),
        "!Series_title,toy,,\n" + SERIES.split("\n", 1)[1].replace("|", ","),
    ],
    ids=["RES without scans", "a row above EWEIGHT", "SOFT in capitals", "series matrix as CSV"],
)
def test_the_rarer_forms_of_a_format_are_read(saved, content):
    check(gs.read_expression(saved(content.replace("|", "\t"))))


@pytest.mark.parametrize("kind", WITH_LABELS)
def test_labels_inside_a_table_are_found_by_every_route(saved, kind):
    path = saved(WITH_LABELS[kind].replace("|", "\t"))
    check(gs.read_expression(path))
    expected = {"GSM1": "sick", "GSM2": "well", "GSM3": "sick"}
    assert gs.inspect_table(path).labels.to_dict() == expected
    assert gs.inspect_table(path, path).labels.to_dict() == expected
    assert gs.read_labels(path).to_dict() == expected
    assert gs.read_labels(path, samples=["GSM2", "GSM1"]).tolist() == ["well", "sick"]


def test_a_numeric_class_row_or_column_never_leaks_as_a_gene(saved):
    by_gene = saved("id,a,b,c,d\nrelapse,0,1,0,1\ng,1,2,3,4\n")
    by_sample = saved("g,relapse\n1.5,0\n2,1\n3,0\n4,1\n", "turned")
    for path in (by_gene, by_sample):
        found = gs.inspect_table(path, label_column="relapse")
        assert (found.table.columns.tolist(), found.classes) == (["g"], {"0": 2, "1": 2})


def test_samples_in_rows_on_request_or_when_the_sheet_names_them(saved):
    table = saved(",g,h\nGSM1,1,4\nGSM2,2,\nGSM3,3,6\n")
    sheet = saved("sample,class\nGSM3,a\nGSM2,b\nGSM1,a\n", "sheet")
    check(gs.read_expression(table, samples_in_rows=True))
    check(gs.read_expression(table, labels=sheet))
    check(gs.read_expression(table).T)
    with pytest.raises(gs.DataError, match="have no label"):
        gs.inspect_table(table, sheet, samples_in_rows=False)


def test_a_gene_without_a_symbol_takes_its_entrez_id(saved):
    X = gs.read_expression(saved("Hugo_Symbol\tEntrez_Gene_Id\ta\nTP53\t7157\t1\n\t60\t2\n"))
    assert X.columns.tolist() == ["TP53", "60"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((CASES / "13_cut_series_matrix.txt").read_bytes(), "no end marker"),
        ((CASES / "14_short.gct").read_bytes(), "line 2: the file declares 3 rows, but holds 2"),
        (
            "#1.2\n1|3\nName|Description|a|b\ng|G|1|2\n",
            "declares 3 samples, but its header holds 2",
        ),
        ("#1.2\nName|Description|a\ng|G|1\n", "line 2: a GCT file gives its numbers"),
        ("#1.2\n", "cut short"),
        (SERIES[: SERIES.index("||6")], "no end marker"),
        (SERIES[:90], "no begin marker"),
        (SERIES.replace('"g"|1|2|3\n"h"|4||6\n', ""), "supplementary files"),
        (GDS.replace("!dataset_table_end", ""), "no end marker"),
        ("^DATABASE = Geo\n^SERIES = GSE1\n!x = 1\n", "series matrix"),
        (WITHOUT_LABELS["RES"].replace("\n2\n", "\n5\n"), "line 3: the file declares 5 rows"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(saved, content, message):
    with pytest.raises(gs.DataError, match=message):
        gs.read_expression(
            saved(content.replace("|", "\t") if isinstance(content, str) else content)
        )


def test_a_workbook_gives_its_first_sheet_or_the_one_asked_for(tmp_path, messages):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    rows = [["Study"], [], ["gene", "GSM1", "GSM2", "GSM3"], ["g", 1, "2", 3], ["h", 4, " ", 6]]
    for row in rows:
        book.active.append([None, *row])
    sheet = book.create_sheet("Samples")
    for row in [["sample", "class"], ["GSM2", 1], ["GSM1", 2], ["GSM3", 2]]:
        sheet.append(row)
    faulty = book.create_sheet("Faulty")
    for row in [[], [], ["id", "a"], ["g", 1], ["h", "low"]]:
        faulty.append(row)
    book.save(path := tmp_path / "book")
    check(gs.read_expression(path))
    assert '"Samples", "Faulty"' in messages[0].text
    assert gs.read_labels(path, sheet=2).to_dict() == {"GSM2": "1", "GSM1": "2", "GSM3": "2"}
    assert gs.inspect_table(path, label_sheet="samples").classes == {"1": 1, "2": 2}
    with pytest.raises(gs.DataError, match="row 5, column 2"):
        gs.read_expression(path, sheet="Faulty")
    with pytest.raises(gs.OptionError, match=r'no sheet 0.*"Samples"'):
        gs.read_expression(path, sheet=0)


def test_a_merged_cell_counts_for_every_sample_that_it_covers(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    table, sheet = book.active, book.create_sheet()
    for row in [["Study"], ["class", "a", None, "b"], ["id", *SAMPLES.split("|")]]:
        table.append(row)
    table.append(["g", 1, 2, 3])
    table.append(["h", 4, None, 6])
    table.merge_cells("A1:D1")
    table.merge_cells("B2:C2")
    for row in [[], ["sample", "class"], ["GSM1", "a"], ["GSM2"], ["GSM3", "b"]]:
        sheet.append([None, *row])
    sheet.merge_cells("C3:C4")
    book.save(path := tmp_path / "book")
    check(gs.read_expression(path))
    assert gs.inspect_table(path).labels.tolist() == ["a", "a", "b"]
    assert gs.read_labels(path, sheet=2).tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("layout", ["dense", "csr_matrix", "csc_matrix"])
def test_h5ad_gives_its_values_and_labels(saved, tmp_path, layout):
    anndata = pytest.importorskip("anndata")
    from scipy import sparse

    values = np.array([[1, 4], [2, np.nan], [3, 6]], dtype=np.float32)
    obs = pd.DataFrame({"kind": ["a", "b", "a"], "reads": [1.5, 2, 3]}, SAMPLES.split("|"))
    X = values if layout == "dense" else getattr(sparse, layout)(values)
    anndata.AnnData(X, obs, pd.DataFrame(index=["g", "h"])).write_h5ad(path := tmp_path / "x.h5ad")
    check(gs.read_expression(saved(gzip.compress(path.read_bytes()))))
    assert gs.inspect_table(path).classes == {"a": 2, "b": 1}
    assert gs.read_labels(path).tolist() == ["a", "b", "a"]
    with pytest.raises(gs.DataError, match="cut short"):
        gs.read_expression(saved(path.read_bytes()[:2000]))


def test_h5ad_with_a_wrong_index_or_no_x_is_refused(tmp_path):
    anndata, h5py = pytest.importorskip("anndata"), pytest.importorskip("h5py")
    from scipy import sparse

    data = anndata.AnnData(sparse.csr_matrix(np.eye(3)), layers={"counts": np.eye(3)})
    data.write_h5ad(path := tmp_path / "x.h5ad")
    with h5py.File(path, "a") as file:
        file["X/indices"][0] = 10**9
    with pytest.raises(gs.DataError, match="not an h5ad file"):
        gs.read_expression(path)
    with h5py.File(path, "a") as file:
        del file["X"]
    with pytest.raises(gs.OptionError, match='layer one of "counts"'):
        gs.read_expression(path)


def test_real_tables_match_their_manifest(shared):
    folder = shared / "formats"
    manifest = pd.read_csv(folder / "MANIFEST.tsv", sep="\t", quoting=3)
    for file in manifest[manifest.genes > 0].itertuples():
        found = gs.inspect_table(folder / file.file)
        expected = (file.genes, file.samples, file.missing_cells, file.scale, file.first_gene)
        actual = (found.genes, found.samples, found.missing, found.scale, found.table.columns[0])
        assert actual == expected, file.file
        assert np.nansum(found.table) == pytest.approx(file.sum_of_values, rel=1e-8), file.file
        assert found.table.index[0] == file.first_sample or "no ids" in file.first_sample


@pytest.mark.parametrize(
    ("file", "options", "sizes"),
    [
        ("all_aml_train.cls", {}, {"ALL": 27, "AML": 11}),
        ("all_aml_test.cls", {}, {"ALL": 21, "AML": 14}),
        ("phenotype_renamed.cls", {}, {"Control": 3, "Mutant": 3}),
        ("submap_one_based.cls", {}, {"1": 21, "2": 45, "3": 49, "4": 44}),
        ("pheno_starts_with_1.cls", {"cls_rule": "index"}, {"HC": 47, "FM": 40}),
        ("actual.csv", {}, {"ALL": 47, "AML": 25}),
        ("GDS507.soft.gz", {}, {"RCC": 9, "normal": 8}),
        ("khan-missing.xlsx", {}, {"EWS": 23, "RMS": 20, "NB": 12, "BL": 8}),
        ("colon_mirna_samples_in_rows.csv", {}, {"0": 27, "1": 77, "2": 171, "3": 126, "4": 66}),
    ],
)
def test_real_labels_match_their_manifest(shared, file, options, sizes):
    assert gs.read_labels(shared / "formats" / file, **options).value_counts().to_dict() == sizes
