"""Tables with no marker, as people and programs save them."""

import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from support import CASES

ROWS = [
    ["gene", "Tumour 1", "s2", "s3"],
    ["TP53", "1.5", "2.25", "1234.5"],
    ["ÉGFR", "5", "", "-6"],
    ["ACTB", "9", "8.125", "0.5"],
]
VALUES = [[1.5, 2.25, 1234.5], [5, np.nan, -6], [9, 8.125, 0.5]]
AMONG = [["Exons", "Family"], ["11", "p53"], ["28", "ErbB"], ["6", "actin"]]


def text(rows=ROWS, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def beside(position, *column):
    return [
        [*row[:position], cell, *row[position:]] for row, cell in zip(ROWS, column, strict=True)
    ]


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def parts(X):
    return X.columns.tolist(), X.index.tolist(), X.T.to_numpy().tolist()


SAME_TABLE = {
    "tabs": text(),
    "commas": text(separator=","),
    "commas and spaces": text(separator=", "),
    "bars": text(separator="|"),
    "semicolons": text(separator=";"),
    "decimal commas": text(separator=";").replace(".", ","),
    "decimal commas and tabs": text().replace(".", ","),
    "quoted decimal commas": text(quoted(ROWS), ",").replace(".", ","),
    "thousands commas": text().replace("1234.5", "1,234.5"),
    "thousands points": text().replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": text().replace(".", ",").replace("1234", "1\xa0234"),
    "typographic minus": text().replace("-", "−"),
    "aligned with spaces": text(quoted(ROWS), "   ").replace('""', "NA"),
    "CRLF and BOM": "\ufeff" + text(end="\r\n"),
    "CR": text(end="\r"),
    "decomposed accents": text().replace("É", "E\u0301"),
    "stray spaces": text(separator=" \t ", end=" \n"),
    "no final newline": text().rstrip(),
    "empty rows": "\n,,,\n" + text(separator=",", end="\n,,,\n \n"),
    "trailing separators": text(end="\t\t\n"),
    "trailing separator in the header": text().replace("s3", "s3\t"),
    "trailing separator in the rows": text(ROWS[:1]) + text(ROWS[1:], end="\t\n"),
    "empty first column": text(beside(0, "", "", "", "")),
    "title": "My study, 2020\n\n" + text(),
    "padded title": "My study,,,\nSamples,3,,\n,,,\n" + text(separator=","),
    "export details": "Exported by\tme\nRows\t3\n" + text(),
    "separator hint": "sep=;\n" + text(separator=";"),
    "comments": "# made by\ta\tlong\tscript\n" + text() + "# the end\n",
    "commented header": "#" + text(),
    "code fence": f"```\n{text()}```\n",
    "R write.table": text().removeprefix("gene\t"),
    "R write.table, quoted": text(quoted(ROWS), " ").removeprefix('"gene" '),
    "R write.csv": text(quoted(ROWS), ",").replace("gene", ""),
    "R row numbers": text(beside(0, "", "1", "2", "3"), ","),
    "R row numbers, no heading": text(beside(0, "", "1", "2", "3"))[1:],
    "description second": text(beside(1, "what", "a, b", '5" c', "")),
    "description first": text(beside(0, "Description", "a", "b", "c")),
    "description over lines": text(beside(1, "desc", '"a\nb"', '"c\td"', "e")),
    "stray quotes": text(beside(1, "desc", '"a', "b", 'c"')),
    "ids last": text([[*row[1:], row[0]] for row in ROWS]),
    "Entrez ids": text(beside(1, "ENTREZID", "7157", "1956", "60")),
    "lengths": text(beside(4, "gene_length", "7157", "1956", "60")),
    "detection": text(beside(2, "Tumour 1.Detection Pval", "0.1", "0", "0.2")),
    "calls": text(beside(2, "", "A", "P", "M")),
    "units": text([ROWS[0], ["", "TPM", "TPM", "TPM"], *ROWS[1:]]),
    "groups above": text([["", "sick", "", "well"], *ROWS]),
    "pandas, two header rows": text(
        [["group", *"aab"], ["sample", *ROWS[0][1:]], ["gene", "", "", ""], *ROWS[1:]]
    ),
    "Firehose": text([ROWS[0], ["Composite Element REF", *["log2"] * 3], *ROWS[1:]]),
    "total": text([*ROWS, ["Total", "15.5", "10.375", "1229"]]),
    "STAR": text([ROWS[0], ["N_unmapped", "1", "2", "3"], *ROWS[1:]]),
    "missing, as Windows prints it": text().replace("\t\t", "\t-1.#IND\t"),
    "numbers among the annotation": text(
        [[row[0], *more, *row[1:]] for row, more in zip(ROWS, AMONG, strict=True)]
    ),
    "Excel error": text().replace("\t\t", "\t#DIV/0!\t"),
    "German Excel error": text().replace("\t\t", "\t#WERT!\t"),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "xz": lzma.compress(text().encode()),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(saved, form):
    genes, samples, values = parts(gs.read_expression(saved(SAME_TABLE[form])))
    assert (genes, samples) == (["TP53", "ÉGFR", "ACTB"], ["Tumour 1", "s2", "s3"])
    np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1 2\n3 4.5\n", (["1", "2"], ["1", "2"], [[1, 2], [3, 4.5]])),
        ("1,2,3\n", (["1"], ["1", "2", "3"], [[1, 2, 3]])),
        ("1.5\n2\n", (["1", "2"], ["1"], [[1.5], [2]])),
        ("7", (["1"], ["1"], [[7]])),
        (" 1\t 2\t\n 3\t 4\t\n", (["1", "2"], ["1", "2"], [[1, 2], [3, 4]])),
        ("1\t2 3\n4 5\t6\n", (["1", "2"], ["1", "2", "3"], [[1, 2, 3], [4, 5, 6]])),
        ("1,5;2\n3;4,5\n", (["1", "2"], ["1", "2"], [[1.5, 2], [3, 4.5]])),
        ("A1\t1\t2\nB2\t3\t4\n", (["A1", "B2"], ["1", "2"], [[1, 2], [3, 4]])),
        ("id\ta\ng\t1\n", (["g"], ["a"], [[1]])),
        ("a\ng\t1\nh\t2\n", (["g", "h"], ["a"], [[1], [2]])),
        ("a,b\n1.5,2\n3,4\n", (["1", "2"], ["a", "b"], [[1.5, 2], [3, 4]])),
        ("s1,s2\n1,2\n3,4\n", (["1", "2"], ["s1", "s2"], [[1, 2], [3, 4]])),
        ("gene\t0\t7\ng\t1\t2\n", (["g"], ["0", "7"], [[1, 2]])),
        ("0\t7\ng\t1\t2\nh\t3\t4\n", (["g", "h"], ["0", "7"], [[1, 2], [3, 4]])),
        (",0,1\n0,5,6\n1,7,8\n", (["0", "1"], ["0", "1"], [[5, 6], [7, 8]])),
        ("ID_REF,a,b\n007,5,6\n12,7,8\n", (["007", "12"], ["a", "b"], [[5, 6], [7, 8]])),
        ("nr,a,b\n80,.5,.6\n12,.7,8\n", (["80", "12"], ["a", "b"], [[0.5, 0.6], [0.7, 8]])),
        ("Merkmal,1,2,3\ng,7,8,9\n", (["g"], ["1", "2", "3"], [[7, 8, 9]])),
        ("id,a,b\ng,1e-3,-2\n", (["g"], ["a", "b"], [[0.001, -2]])),
        ("id,start,end\ng,1,2\n", (["g"], ["start", "end"], [[1, 2]])),
        ("id\ta\tb\n#N/A\t1\t2\ng\t3\t4\n", (["#N/A", "g"], ["a", "b"], [[1, 2], [3, 4]])),
        ("id,what,a\ng,x;123,4\nh,y;456,5\n", (["g", "h"], ["a"], [[4], [5]])),
        (
            'id,what,a\ng,x 1234 y,"4,5"\nh,x 5678 y,5\ni,x 9 y,6\n',
            (["g", "h", "i"], ["a"], [[4.5], [5], [6]]),
        ),
        ("Table 1, raw\nid;a\ng;1,5\nh;2,5\n", (["g", "h"], ["a"], [[1.5], [2.5]])),
        (
            "id a b\ng 1,5 7\nh 2,5 3,5\ni 4,5 5,5\n",
            (["g", "h", "i"], ["a", "b"], [[1.5, 7], [2.5, 3.5], [4.5, 5.5]]),
        ),
        ("My study\t\n\ta\t\ng\t1\t\nh\t2\t\n", (["g", "h"], ["a"], [[1], [2]])),
        ("\tTumour 12\n74\t7.5\n77\t4.5\n", (["74", "77"], ["Tumour 12"], [[7.5], [4.5]])),
        ("My study\n\ta\ng\t1\nh\t2\n", (["g", "h"], ["a"], [[1], [2]])),
        ("id\ta\tb\nAID\t1\t2\n", (["AID"], ["a", "b"], [[1, 2]])),
        ("id\ta\tb\ng\t7,125\t8,250\n", (["g"], ["a", "b"], [[7.125, 8.25]])),
    ],
)
def test_tiny_and_headerless_tables(saved, content, expected):
    assert parts(gs.read_expression(saved(content))) == expected


@pytest.mark.parametrize(
    ("content", "genes"),
    [
        ("id\ta\tb\ng\tNA\tNA\nh\t1\t2\n", ["g", "h"]),
        ("NA\tNA\tNA\n1\t2\t3\n4\t5\t6\n", ["1", "2", "3"]),
        ("g\tNA\tNA\t1\nh\t1\t2\t3\ni\t1\t2\t3\n", ["g", "h", "i"]),
        ("1\t\t\t\n1\t2\t3\t4\n4\t5\t6\t7\n", ["1", "2", "3"]),
        ("\t2.5\t3\n1\t2\t3\n4\t5\t6.5\n", ["1", "2", "3"]),
    ],
)
def test_a_first_row_with_missing_values_is_still_a_gene(saved, content, genes):
    assert gs.read_expression(saved(content)).columns.tolist() == genes


BAD = {
    "short row": (text().replace("\t-6", ""), 'line 3: the row "ÉGFR" has 3 cells'),
    "short first row": (text().replace("\t1234.5", ""), "line 2: .* 3 cells"),
    "cut last row": (text()[:-8], "line 4: .* 3 cells"),
    "long row": (text().replace("-6", "-6\t7"), "line 3: .* 5 cells"),
    "short row, closing separators": (
        text(end="\t\n").replace("\t8.125", ""),
        "line 4: .* 4 cells",
    ),
    "long row, closing separators": (
        text(end="\t\n").replace("0.5\t", "0.5\tNA"),
        "column 5 .* no name",
    ),
    "short bare row": ("1 2\n3 4 5\n6 7 8\n9 9 9\n", "line 1: .* 2 cells"),
    "text": (text().replace("8.125", "low"), r'line 4, column 3 \("s2"\): "low" is not a number'),
    "text in the first row": (text().replace("1.5", "ca. 1.5"), "line 2, column 2"),
    "a row of text": (text([ROWS[0], ["g", "x", "y", "z"], *ROWS[1:]]), "line 2, column 2"),
    "percentages": ("id\ta\tb\ng\t1%\t2\nh\t3%\t4\n", '"1%" is not a number'),
    "booleans": ("id\ta\tb\ng\t1\t2\nh\tTRUE\t4\n", '"TRUE" is not a number'),
    "infinity": (text().replace("-6", "-Inf"), "line 3, column 4.*infinite"),
    "overflow": (text().replace("-6", "1e999"), "line 3, column 4.*infinite"),
    "two decimal marks": (text().replace("0.5", "0,5"), "line 4, column 4.*decimal point"),
    "thousands or decimals": ("id\ta\tb\ng\t1,234\t567\n", "line 2.*thousands separator"),
    "German thousands or decimals": ("id;a;b\ng;1.234;567\n", "line 2.*thousands separator"),
    "points among counts": ("id\ta\n" + "g\t1.234\nh\t567\n" * 5, "line 2.*thousands separator"),
    "one sample's measures": ("id\tTPM\tNumReads\ng\t1.5\t3\n", "measures of one sample"),
    "header two short": (text().replace("gene\tTumour 1\t", ""), "line 1: the header has 2 names"),
    "header lacks a sample": (text().replace("\ts2", ""), "line 1: the header lacks"),
    "header too long": (text().replace("s3", "s3\ts4"), "line 1: the header has 5 names"),
    "nameless sample": (text().replace("s2", ""), "line 1: column 3 .* no name"),
    "ids or counts": ("wt,ko,het\n80,5,6\n12,7,8\n", "could hold ids or values"),
    "header only": (text(ROWS[:1]), "empty"),
    "empty": ("", "empty"),
    "prose": ("<html>\n<body>Not found</body>\n</html>\n", "no column holds numbers"),
    "Latin-1": (text().encode("latin-1"), "Save it again with the UTF-8"),
    "UTF-16": (text().encode("utf-16"), "Save it again with the UTF-8"),
    "NUL": (text().replace("8.125", "8\0.125"), "line 4 holds a NUL"),
    "cut gzip": (gzip.compress(text().encode())[:-12], "cut short"),
    "damaged gzip": (gzip.compress(text().encode())[:12] + bytes(range(200)), "damaged"),
    "damaged bzip2": (b"BZh9" + bytes(200), "damaged"),
    "damaged xz": (lzma.compress(text().encode())[:20] + bytes(200), "damaged"),
    "zip": (b"PK\x03\x04 and so on", "not a workbook"),
    "Matrix Market": ("%%MatrixMarket matrix\n2 2 1\n1 1 5\n", "Matrix Market"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_fault_is_an_error_that_names_its_place(saved, fault):
    content, message = BAD[fault]
    path = saved(content)
    with pytest.raises(gs.DataError, match=message) as error:
        gs.read_expression(path)
    assert str(path) in str(error.value)


def test_large_whole_numbers_beside_fractions_are_a_sample_only_if_named_as_one(saved):
    rows = "".join(f"g{n}\t{900 + n}\t{n}.5\t{n}.25\t7.5\n" for n in range(9))
    path = saved(f"id\tLaenge\twt\tko\thet\n{rows}")
    with pytest.raises(gs.DataError, match='"Laenge" are unlike'):
        gs.read_expression(path)
    sheet = saved("sample,class\nLaenge,a\nwt,a\nko,b\nhet,b\n", "sheet")
    assert len(gs.read_expression(path, labels=sheet)) == 4
    assert len(gs.read_expression(saved(f"id\ts1\ts2\ts3\ts4\n{rows}"))) == 4


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(gs.DataError, match=r"Cannot read .*absent"):
        gs.read_expression(tmp_path / "absent")


def test_the_name_of_a_file_says_nothing_of_its_compression(saved):
    assert gs.read_expression(saved(text(), "unpacked.tsv.gz")).shape == (3, 3)


@given(
    seed=st.integers(0, 10**6),
    separator=st.sampled_from("\t,; "),
    genes=st.integers(1, 30),
    samples=st.integers(1, 8),
    index_label=st.sampled_from(["gene", False]),
)
def test_what_pandas_writes_comes_back_exactly(
    tmp_path_factory, seed, separator, genes, samples, index_label
):
    random = np.random.default_rng(seed)
    values = random.normal(size=(genes, samples)) * 10.0 ** random.integers(-8, 8, (genes, 1))
    values[random.random(values.shape) < 0.2] = np.nan
    values[0, 0] = 0.5
    table = pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0)
    path = tmp_path_factory.getbasetemp() / "written"
    decimal = "," if separator == ";" else "."
    table.to_csv(path, sep=separator, decimal=decimal, na_rep="NA", index_label=index_label)
    pd.testing.assert_frame_equal(
        gs.read_expression(path).T, table, check_exact=True, check_names=False
    )


def test_blocks_join_up_and_an_error_in_a_late_one_has_its_line(saved):
    rows = [
        ["id", "a", "b"],
        *([f"g{n:020000}", str(n), "0" if n < 400 else "0,5"] for n in range(500)),
    ]
    X = gs.read_expression(saved(text(rows, ";")))
    assert X.loc["a"].tolist() == list(range(500))
    assert X.loc["b"].sum() == 50
    rows[450][2] = "x"
    with pytest.raises(gs.DataError, match="line 451, column 3"):
        gs.read_expression(saved(text(rows, ";")))


def test_ids_stay_text():
    X = gs.read_expression(CASES / "01_gene_named_nan.tsv")
    assert X.columns.tolist() == ["nan", "NA", "null", "Inf", "007", "2310009E13"]
    assert X.index.tolist() == ["s1", "s2", "NA"]
    assert (X.isna().sum().sum(), X.sum().sum()) == (1, 61)


def test_repeated_ids_are_kept_apart_or_merged(messages):
    X = gs.read_expression(CASES / "02_duplicate_ids.tsv")
    assert X.columns.tolist() == ["TP53~2", "EGFR", "TP53", "TP53.1"]
    assert '1 repeated gene id: "TP53"' in messages[0].text
    rules = {"mean": [5, 5, 5], "median": [5, 5, 5], "sum": [10] * 3, "highest": [9, 8, 7]}
    for rule, expected in rules.items():
        merged = gs.read_expression(CASES / "02_duplicate_ids.tsv", merge_repeats=rule)
        assert merged.shape == (3, 3)
        assert merged["TP53"].tolist() == expected


def test_suffixes_depend_on_no_order_and_hit_no_real_id(saved):
    rows = [["a", "1", "2"], ["a", "2", "1"], ["a~2", "0", "0"], ["a", "", "7"]]
    header = ["id", "x", "y"]
    first = gs.read_expression(saved(text([header, *rows])))
    turned = [[name, y, x] for name, x, y in [header, *rows[::-1]]]
    pd.testing.assert_frame_equal(first, gs.read_expression(saved(text(turned))), check_like=True)
    assert first["a~2"].tolist() == [0, 0]


def test_repeated_samples_are_an_error():
    with pytest.raises(gs.DataError, match='"s1" is repeated, in columns 2 and 4'):
        gs.read_expression(CASES / "02_duplicate_samples.tsv")


def test_dates_are_warned_of_and_never_merged(messages):
    X = gs.read_expression(CASES / "03_excel_dates.csv", merge_repeats="mean")
    assert (X.shape, X.isna().sum().sum(), X.sum().sum()) == ((3, 4), 2, 57)
    X = gs.read_expression(CASES / "03_excel_dates.xlsx")
    assert (X.shape, X.sum().sum()) == ((2, 2), 10)
    first, second = (note.text for note in messages if note.is_warning)
    assert "3 gene ids" in first
    assert "1 gene id " in second


def test_the_values_lie_by_gene_and_descriptions_are_never_copied(saved):
    X = gs.read_expression(saved(SAME_TABLE["description second"]))
    assert X.to_numpy().T.flags.c_contiguous
    assert X.attrs["descriptions"] == {"TP53": "a, b", "ÉGFR": '5" c'}
    assert X.iloc[:2].attrs["descriptions"] is X.attrs["descriptions"]
    X.iloc[0, 0] = 3
    assert X.iloc[0, 0] == 3


@pytest.mark.parametrize(("separator", "mark"), ["\t.", ";,", " ."])
def test_every_number_is_the_nearest_float_on_any_threads(saved, simd_level, separator, mark):
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 70)) * 10.0 ** random.integers(-3, 9, (300, 70))
    forms = ["{:.0f}", "{:.1f}", "{:.2f}", "{:.4f}", "{:.6f}", "{:.1e}", "{}", "{:+.1f}", "NaN"]
    cells = [[random.choice(forms).format(x) for x in row] for row in values.tolist()]
    cells[0][:5] = ["-0", ".5", "-.5", "5.", "99999999"]
    rows = [["id", *(f"s{n}" for n in range(70))], *([f"g{n}", *r] for n, r in enumerate(cells))]
    path = saved(text(rows, separator).replace(".", mark))
    expected = np.array([[float(cell) for cell in row] for row in cells])
    for threads in (1, 3):
        assert (
            gs.read_expression(path, threads=threads).T.to_numpy().tobytes() == expected.tobytes()
        )


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_quoted_lines_survive_the_end_of_a_block(saved, end):
    rows = [["id", "what", "a"], *([f"g{n}", f'"{"x" * 999}\n""y"', str(n)] for n in range(4500))]
    X = gs.read_expression(saved(text(rows, ",", end)), threads=1)
    assert X.loc["a"].tolist() == list(range(4500))
    assert set(X.attrs["descriptions"].values()) == {"x" * 999 + '\n"y'}


def test_a_binary_file_is_called_that(saved):
    with pytest.raises(gs.DataError, match="binary file"):
        gs.read_expression(saved(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))))
