"""Label files, and the join of labels to samples."""

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.io.labels import read_class_vector
from genesift.matrix import labelled
from support import CASES

SAMPLES = ["s1", "s2", "s3", "s4"]
CLASSES = ["B cell", "T cell", "B cell", "T cell"]
SHEET = "sample,kind\ns4,T cell\ns3,B cell\ns1,B cell\ns2,T cell\n"
BODY = SHEET.partition("\n")[2]

NAMED = {
    "commas": SHEET,
    "tabs, CRLF and BOM": "\ufeff" + SHEET.replace(",", "\t").replace("\n", "\r\n"),
    "semicolons and spaces": SHEET.replace(",", " ; ").replace("\n", ";\n\n"),
    "spaces": SHEET.replace(",", ' "').replace("\n", '"\n'),
    "no header": BODY,
    "odd headings": "who,what\n" + BODY,
    "R write.table": "kind\n" + BODY,
    "R write.csv": '"","kind"\n' + BODY,
    "title": "Our samples\n\n" + SHEET,
    "padded title": "Our samples,\nExported:,today\n,\n" + SHEET,
    "commented header": "#" + SHEET,
    "cBioPortal": "#Sample Identifier,Kind\n#STRING,STRING\n#1,1\n" + SHEET,
    "names last": "kind,age,sample\nB cell,41,s1\nT cell,52,s2\nB cell,63,s3\nT cell,34,s4\n",
    "row numbers": ",id,kind\n1,s2,T cell\n2,s1,B cell\n3,s3,B cell\n4,s4,T cell\n",
    "a column called class": "sample,class,batch\n" + BODY.replace("\n", ",a\n", 2),
    "a row twice": SHEET + "s1,B cell\n",
    "samples in columns": "sample,s2,s1,s3,s4\nclass,T cell,B cell,B cell,T cell\n",
    "mixed spelling": SHEET.replace("s3,B cell", "s3,b  cell."),
}
UNNAMED = {
    "one per line": "\n".join(CLASSES),
    "under a heading": "\n".join(["class", *CLASSES]),
    "under any heading": "\n".join(["lineage", *CLASSES]),
    "on one line": ",".join(CLASSES),
    "CLS": "4,2,1,\n# B cell,T cell,,\n0,1,0,1\n",
    "CLS from 1": "4\t2\t1\t\n#B cell\tT cell\t\t\n1\t2\n1\t2\n",
    "CLS of other tokens": "4 2 1\n#\tB cell\tT cell\nx\ty\tx\ty\n",
}


@pytest.mark.parametrize("form", NAMED | UNNAMED)
def test_every_way_of_saving_gives_the_same_labels(saved, form):
    y = gs.read_labels(saved((NAMED | UNNAMED)[form]), samples=SAMPLES)
    assert y.to_dict() == dict(zip(SAMPLES, CLASSES, strict=True))


@pytest.mark.parametrize("form", NAMED)
def test_a_sheet_reads_without_the_table(saved, form):
    assert gs.read_labels(saved(NAMED[form])).to_dict() == dict(zip(SAMPLES, CLASSES, strict=True))


def test_a_shuffled_sheet_joins_by_name_and_a_typo_shows_both_sides():
    samples = gs.read_expression(CASES / "04_expr.tsv").index
    y = gs.read_labels(CASES / "04_labels_shuffled.tsv", samples=samples)
    assert y.tolist() == ["tumour"] * 4 + ["normal"] * 4
    with pytest.raises(gs.DataError, match=r'line 9: sample "s80" is not in .* "s8" has no label'):
        gs.read_labels(CASES / "04_labels_one_typo.tsv", samples=samples)


def test_names_that_r_rewrote_match_only_if_unique(messages):
    samples = gs.read_expression(CASES / "06_expr.tsv").index
    assert gs.read_labels(CASES / "06_labels.tsv", samples=samples).tolist() == list("AABB")
    assert "as R rewrites" in messages[0].text
    with pytest.raises(gs.DataError, match=r'"Xeno-1", "Xeno 1" .* "Xeno\.1"'):
        gs.read_labels(CASES / "06_labels_collision.tsv", samples=samples)


@pytest.mark.parametrize(
    "samples", [["S1", "S2"], ["/data/s1/s1.bam", r"C:\runs\s2.sorted.bam"], ["s1.CEL.gz", "s2"]]
)
def test_names_match_across_case_and_file_endings(saved, samples):
    assert gs.read_labels(saved(SHEET), samples=samples).tolist() == CLASSES[:2]


def test_numbered_samples_join_by_their_own_column_and_not_the_row_numbers(saved):
    sheet = saved(",patient,cancer\n1,3,b\n2,1,a\n3,2,a\n4,4,b\n")
    assert gs.read_labels(sheet, samples=["1", "2", "3", "4"]).tolist() == list("aabb")


def test_names_are_found_among_the_numbers_of_a_sheet(saved):
    sheet = saved("class,age,nr\n1,40.5,3\n0,40.5,1\n0,61.5,2\n1,70.5,4\n")
    assert gs.read_labels(sheet, samples=["1", "2", "3", "4"]).tolist() == list("0011")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("s1,control\ns2,treatment\ns3,treatment\n", ["control", "treatment", "treatment"]),
        ("s1,disease\ns2,disease\ns3,well\n", ["disease", "disease", "well"]),
        ("who,ill\ns1,N\ns2,Y\ns3,Y\n", ["N", "Y", "Y"]),
        ("sample,y\ns1,1.0\ns2,1\ns3,0.0\n", ["1", "1", "0"]),
        ("sample,label,group\ns1,x,a\ns2,y,a\ns3,z,b\n", ["a", "a", "b"]),
        ("sample,drug\ns1,None\ns2,None\ns3,b\n", ["None", "None", "b"]),
    ],
)
def test_classes_are_not_taken_for_headings_missing_values_or_two_numbers(saved, content, expected):
    assert gs.read_labels(saved(content)).tolist() == expected
    assert gs.read_labels(saved(content), samples=SAMPLES[:3]).tolist() == expected


def test_several_possible_columns_are_listed(saved):
    sheet = saved("id,state,batch,age\ns1,a,x,30\ns2,a,y,41\ns3,b,x,52\ns4,b,y,63\n")
    with pytest.raises(gs.OptionError, match=r'"state" .*"batch" .*label_column') as error:
        gs.read_labels(sheet, samples=SAMPLES)
    assert '"age"' not in str(error.value)
    assert gs.read_labels(sheet, samples=SAMPLES, label_column="Batch").tolist() == list("xyxy")
    with pytest.raises(gs.OptionError, match=r'no labels called "sex". It has "state"'):
        gs.read_labels(sheet, label_column="sex")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHEET + "s1,T cell\n", 'line 6: sample "s1" is "T cell" here but "B cell" above'),
        (SHEET.replace("s2,T cell\n", ""), '"s2" has no label'),
        (SHEET.replace("s", "p"), "have no label"),
        (BODY.replace("s", "p"), "have no label"),
        ("s4\ns3\ns2\ns1\n", "lists the samples but not their classes"),
        (SHEET.replace("s3,B cell", "s3,B,cell"), "line 3: the row has 3 cells"),
        ("a\nb\na\n", "3 labels and no sample names, but the table has 4"),
        ("4 2 1\n# a b\n0 1 0\n", "line 1: the file declares 4 samples, but holds 3"),
        ("4 2 1\n# a b c\n0 1 0 1\n", "line 2: 2 classes are declared"),
        ("4 2 1\n# a b\n0 1 2 1\n", "line 3: .* more than the 2 classes"),
        ("4 2 1\n# Control Mutant\nMut Mut Ctrl Ctrl\n", "two ways"),
        ("4 2 1\n# a b\n1.0 1.0 0.0 0.0\n", "two ways"),
        (SHEET.replace(",", " "), "line 2: the row has 3 cells"),
        ("#numeric\n#g\n1 2 3 4\n", "continuous"),
        ("", "empty"),
    ],
)
def test_faulty_labels_are_an_error_that_says_why(saved, content, message):
    with pytest.raises(gs.DataError, match=message):
        gs.read_labels(saved(content), samples=SAMPLES)


def test_cls_codes_with_two_readings_need_a_rule():
    assert gs.read_labels(CASES / "05_named_other_order.cls")[0] == "tumour"
    with pytest.raises(gs.DataError, match=r"is tumour .* is normal .*cls_rule='index'"):
        gs.read_labels(CASES / "05_ambiguous.cls")
    assert gs.read_labels(CASES / "05_ambiguous.cls", cls_rule="index")[0] == "tumour"
    assert gs.read_labels(CASES / "05_ambiguous.cls", cls_rule="appearance")[0] == "normal"


def test_a_numeric_cls_file_gives_its_profiles(saved):
    path = saved("#numeric\n\n#up\n1 2\n3\n# down\n3 2 1.5\n")
    assert read_class_vector(path).tolist() == [1, 2, 3]
    assert read_class_vector(path, "down").tolist() == [3, 2, 1.5]
    with pytest.raises(gs.OptionError, match='"up", "down"'):
        read_class_vector(path, "flat")


VALUES = np.arange(8.0).reshape(4, 2)
FRAME = pd.DataFrame(VALUES, ["s2", "s1", "s4", "s3"], ["h", "g"])


def classes_by_row(X, y):
    matrix, design = labelled(X, y)
    classes = design.classes
    rows = (matrix.values.min(axis=1) // 2).astype(int).tolist()
    found = dict(zip(rows, (classes.names[code] for code in classes.codes), strict=True))
    return [found.get(row) for row in range(4)]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (FRAME, pd.Series(list("abbax"), ["s1", "s3", "s4", "s2", "s9"])),
        (FRAME, {"s1": "a", "s2": "a", "s3": "b", "s4": "b"}),
        (FRAME, list("aabb")),
        (FRAME, pd.Categorical(list("aabb"), categories=list("cba"))),
        (FRAME, np.array(list("aabb"))[:, None]),
        (FRAME, pd.Series(list("aabb"))),
        (FRAME, ["a", "a ", "b", "b"]),
        (VALUES, pd.Series(list("aabb"), SAMPLES)),
        (VALUES, pd.Series(list("aabb"), [3, 0, 2, 1])),
        (pd.DataFrame(VALUES), pd.Series(list("aabb"), SAMPLES)),
        (pd.DataFrame(VALUES, [3, 0, 2, 1]), pd.Series(list("abba"))),
        (pd.DataFrame(VALUES, list("4132")), pd.Series(list("abba"), [1, 2, 3, 4])),
    ],
)
def test_names_join_by_name_and_the_rest_by_position(X, y):
    assert classes_by_row(X, y) == list("aabb")


def test_both_axes_come_in_name_order_without_the_unlabelled(messages):
    matrix, design = labelled(FRAME, [2.0, 10.0, np.nan, 2.0])
    classes = design.classes
    assert (matrix.samples.tolist(), matrix.genes.tolist()) == (["s1", "s2", "s3"], ["g", "h"])
    assert (classes.names, classes.sizes.tolist()) == ((2, 10), [2, 1])
    assert '"s4"' in messages[0].text


def test_spellings_of_a_class_merge_with_a_warning_but_genotypes_do_not(messages):
    assert labelled(FRAME, ["Tumour", "tumour", "tumour", "normal"])[1].classes.names == (
        "normal",
        "tumour",
    )
    assert labelled(FRAME, ["AA", "Aa", "aa", "AA"])[1].classes.names == ("AA", "Aa", "aa")
    assert [note.is_warning for note in messages] == [True, True]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (list("aaaa"), "at least two classes"),
        ([None] * 4, "at least two classes"),
        (list("abcd"), "4 classes of 4 samples"),
        ([0.1, 0.2, 0.3, 0.3], "continuous"),
        (list("aab"), "3 labels for the 4 samples"),
        (list("ab"), "transpose"),
        (pd.Series(list("ab"), ["g", "h"]), "transpose"),
        (pd.Series(list("aabb"), ["s1", "s2", "s3", "s5"]), '"s5" is not in .* "s4" has no label'),
        (pd.Series(list("aabbb"), [*SAMPLES, "s1"]), "two classes"),
        ("labels.tsv", "read_labels"),
        (None, "one class for each sample"),
    ],
)
def test_unfit_labels_are_refused(y, message):
    with pytest.raises(gs.DataError, match=message):
        labelled(FRAME, y)


def test_anndata_labels_come_from_obs():
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(FRAME, obs=pd.DataFrame({"kind": list("aabb")}, FRAME.index))
    assert classes_by_row(data, "kind") == classes_by_row(data, data.obs.kind[::-1]) == list("aabb")


@pytest.mark.parametrize(
    "content",
    [
        "sex,Klasse,name\nF,a,s1\nF,a,s2\nM,b,s3\nM,b,s4\n",
        "label,age,\ns1,a,79,\ns2,a,56,\ns3,b,63,\ns4,b,47,\n",
    ],
    ids=["sex groups the samples alike", "R's header with closing separators"],
)
def test_a_neighbouring_column_is_not_taken_for_the_class(saved, content):
    assert gs.read_labels(saved(content), samples=["s1", "s2", "s3", "s4"]).tolist() == list("aabb")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sample,sex,Klasse\ns1,F,a\ns2,M,a\ns3,F,b\ns4,M,c\n", 'Only "sex" .* label_column'),
        ("Klasse,Alter\ns1,a,25\ns2,oops,a,76\ns3,b,65\ns4,b,64\n", "line 3: the row has 4 cells"),
        (
            "name,class,sex,\ns1,a,F,\ns2,oops,a,F,\ns3,b,M,\ns4,b,M,\n",
            "line 3: the row has 4 cells",
        ),
        (
            "Study\nKlasse Alter\ns1 oops a 5\ns2 a 7\ns3 b 6\ns4 b 4\n",
            "line 3: the row has 4 cells",
        ),
        ("####\n", "only comments"),
    ],
)
def test_a_sheet_with_no_sure_class_is_refused(saved, content, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.read_labels(saved(content), samples=["s1", "s2", "s3", "s4"])


@pytest.mark.parametrize(
    "header", ["Probe,Klasse\n", "Study\nKlasse,sex\n"], ids=["unfamiliar", "R's, below a title"]
)
def test_a_class_called_patient_is_no_heading(saved, header):
    truth = {"wt": "donor", "ko": "patient", "het": "patient", "mock": "donor"}
    more = ",F" * ("sex" in header)
    path = saved(header + "".join(f"{name},{label}{more}\n" for name, label in truth.items()))
    found = gs.read_labels(path, samples=list(truth))
    assert (found.name, found.to_dict()) == ("Klasse", truth)


def test_an_unfamiliar_r_header_may_end_in_a_separator(saved):
    path = saved("Klasse,sex,\ns1,a,F,\ns2,a,M,\ns3,b,F,\ns4,b,M,\n")
    assert gs.read_labels(path, samples=SAMPLES, label_column="Klasse").tolist() == list("aabb")
