"""Which columns are samples, ids and classes, and the options that overrule each guess."""

import re

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.matrix import sheet_of

GENES, SAMPLES = [f"G{n}" for n in range(60)], [f"S{n}" for n in range(1, 9)]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def counts(random):
    means = np.exp(random.normal(5, 1.2, (len(GENES), 1)))
    return pd.DataFrame(random.poisson(means, (len(GENES), 8)), GENES, SAMPLES).rename_axis("gene")


@pytest.fixture
def read(saved):
    """Saves a frame, and reads it as genes × samples."""
    return lambda frame, **options: gs.read_expression(saved(frame.to_csv()), **options).T


@pytest.fixture
def sheet(saved):
    def save(names):
        rows = "".join(f"{name},{'ab'[at % 2]}\n" for at, name in enumerate(names))
        return saved(f"id,class\n{rows}", "sheet")

    return save


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected.astype(float), check_names=False)


def test_a_column_that_the_sheet_names_is_a_sample_whatever_it_is_called(counts, read, sheet):
    counts.columns = names = ["Mean", "Total 2", "logFC", "cALL1", "t", "a", "b", "c"]
    counts["t"] *= 1000
    assert_same(read(counts, labels=sheet([*names, "absent"])), counts)


def test_a_column_that_the_sheet_lacks_is_annotation_only_if_unlike(counts, saved, sheet, random):
    table = counts.assign(Exons=random.integers(1, 9, 60))
    found = gs.inspect_table(saved(table.to_csv()), sheet(SAMPLES))
    assert (found.samples, found.set_aside) == (8, ('the column "Exons"',))
    for name, factor in (("Mock", 1), ("S9", 1000)):
        path = saved(counts.assign(**{name: counts["S1"] * factor}).to_csv())
        with pytest.raises(gs.DataError, match=f'"{name}" has no label'):
            gs.inspect_table(path, sheet(SAMPLES))


def test_known_annotation_is_set_aside_but_samples_may_share_its_names(counts, read, random):
    table = counts.assign(t=random.normal(size=60), B=random.normal(-3, 1, 60), AveExpr=counts.S1)
    assert_same(read(table), counts)
    lettered = counts.set_axis(list("ABCDEFGT"), axis=1)
    assert_same(read(lettered), lettered)


@pytest.mark.parametrize("place", [0, 8])
@pytest.mark.parametrize("unlike", ["scale", "shape", "correlation"])
def test_an_unlike_column_at_an_end_stops_the_run_and_the_advice_works(
    counts, read, random, place, unlike
):
    values = {"scale": counts.S1 * 50, "shape": counts.S1 + 0.5}
    table = counts.copy()
    table.insert(place, "my (score)", values.get(unlike, random.permutation(counts.S1)))
    with pytest.raises(gs.DataError, match="unlike those of the samples") as error:
        read(table)
    without, keeping = re.findall("sample_columns='(.*?)' ", str(error.value))
    assert_same(read(table, sample_columns=without.replace("\\\\", "\\")), counts)
    assert_same(read(table, sample_columns=keeping), table)


def test_an_outlying_sample_is_kept_and_every_command_names_it(counts, saved, cli):
    counts["S8"] //= 50
    table = saved(counts.to_csv())
    assert gs.inspect_table(table).outliers.keys() == {"S8"}
    assert re.search('Warning: 1 outlying .*"S8"', cli("kmeans", table, "-k", 2, "-q").stderr)


@pytest.mark.parametrize("name", ["follow_up", "No"])
def test_with_samples_in_rows_a_time_or_a_counter_is_no_gene(counts, saved, random, name):
    table = np.log2(counts + 1).T.rename_axis("sample")
    table[name] = range(1, 9) if name == "No" else random.uniform(300, 3000, 8)
    with pytest.raises(gs.DataError, match=f'"{name}" are unlike those of the genes'):
        gs.read_expression(saved(table.to_csv()), samples_in_rows=True)


@pytest.mark.parametrize("form", ["{s} {m}", "{m} {s}", "{s}_{m}"])
@pytest.mark.parametrize("measures", [("FPKM", "TPM"), ("Menge", "Anteil")])
def test_several_measures_are_listed_with_their_patterns(counts, read, form, measures):
    parts = (counts, counts * 2 if "TPM" in measures else counts / 1e4)
    named = [
        part.rename(columns=lambda s, m=m: form.format(s=s, m=m))
        for part, m in zip(parts, measures, strict=True)
    ]
    table = pd.concat(named, axis=1)
    with pytest.raises(gs.DataError, match="2 measures for each of 8 samples") as error:
        read(table)
    for pattern, part in zip(re.findall("='(.*?)'", str(error.value)), parts, strict=True):
        assert_same(read(table, sample_columns=pattern), part)


def test_paired_samples_are_not_several_measures(counts, read):
    counts.columns = [f"P{n}_{kind}_counts" for n in range(4) for kind in ("tumour", "normal")]
    assert_same(read(counts), counts)


def test_the_id_is_the_leading_column_with_most_values_unless_another_is_named(counts, read):
    table = counts.reset_index()
    table.index = pd.Index(["Endogenous"] * 60, name="Kind")
    table.insert(1, "Symbol", [f"SYM{n // 2}" for n in range(60)])
    found = read(table)
    assert_same(found, counts)
    assert found.attrs["symbols"]["G5"] == "SYM2"
    assert read(table, id_column="symbol", merge_repeats="sum").shape == (30, 8)
    with pytest.raises(gs.OptionError, match=r'no column "nope".*"Kind"'):
        read(table, id_column="nope")


def test_a_wide_table_headed_as_samples_is_turned_or_refused(counts, read):
    assert_same(read(counts.T.rename_axis("Patient ID")), counts)
    with pytest.raises(gs.DataError, match="could head"):
        read(counts.T.rename_axis("sample"))
    assert_same(read(counts.rename_axis("sample")), counts)


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2], [2, 1, 0]])
@pytest.mark.parametrize("headings", [("gene", "sample"), ("what", "where")])
def test_a_long_table_is_pivoted(counts, saved, order, headings):
    long = counts.stack().rename_axis(headings).reset_index(name="value").iloc[:, order]
    long["condition"] = np.tile(list("aaaabbbb"), 60)
    found = gs.inspect_table(saved("My study\n" + long.to_csv(index=False)))
    assert_same(found.table.T, counts)
    assert found.classes == {"a": 4, "b": 4}
    with pytest.raises(gs.DataError, match=r'line 482: gene "G0" has a second value'):
        gs.read_expression(saved(pd.concat([long, long[:1]]).to_csv(index=False)))


def test_a_long_table_with_numbered_samples_and_two_measures(counts, saved):
    counts.columns = list("12345678")
    long = counts.stack().rename_axis(["gene", "sample"]).reset_index(name="count")
    path = saved(long.assign(tpm=1.5).to_csv(index=False))
    with pytest.raises(gs.DataError, match='"count", "tpm"'):
        gs.read_expression(path)
    assert_same(gs.read_expression(path, sample_columns="^count$").T, counts)


def test_words_for_missing_values(counts, read, saved, cli):
    table = counts.astype(object)
    table.iloc[:55, 0], table.iloc[3, 4] = "n.d.", "Undetermined"
    with pytest.raises(gs.DataError, match=r"missing_code='n\.d\.'"):
        read(table)
    assert read(table, missing_code="N.D.").isna().sum().sum() == 56
    assert " 56 (" in cli("inspect", saved(table.to_csv()), "--missing-code", "n.d.").stdout
    cli("kmeans", saved(table.iloc[54:].to_csv()), "-k", 2, "--missing-code", "n.d.")


def test_blanks_are_zeros_only_among_counts_that_have_none(counts, read):
    counts.iloc[0], counts.iloc[1, :3] = 1, 0
    blank = counts.where(counts > 0)
    assert_same(read(blank), counts)
    assert_same(read(blank, missing_code="blank"), blank)
    assert_same(read(blank + 0.5), blank + 0.5)
    assert_same(read(blank.fillna("NA")), blank)


def test_two_columns_of_names_that_disagree_need_a_choice(saved):
    path, samples = saved("No,Mouse,class\n1,3,a\n2,1,a\n3,4,b\n4,2,b\n"), list("1234")
    with pytest.raises(gs.OptionError, match=r'"No" and "Mouse" .*name_column'):
        gs.read_labels(path, samples=samples)
    assert gs.read_labels(path, samples=samples, name_column="mouse").tolist() == list("abab")


@pytest.mark.parametrize(
    ("headings", "chosen"),
    [("class,condition", "class"), ("batch,condition", "condition"), ("label,condition", None)],
)
def test_the_class_column_is_chosen_only_without_doubt(saved, messages, headings, chosen):
    path = saved(f"sample,{headings}\ns1,x,a\ns2,y,a\ns3,x,b\ns4,y,b\n")
    if chosen is None:
        with pytest.raises(gs.OptionError, match=r'"label" .*"condition"'):
            gs.read_labels(path)
    else:
        assert gs.read_labels(path).name == chosen
        assert re.search(f'"{chosen}" of .* names in "sample"', messages[-1].text)


def test_a_join_by_position_shows_its_first_pairs(saved, messages):
    gs.read_labels(saved("a\nb\na\nb\n"), samples=SAMPLES[:4])
    assert '"S1" is "a", "S2" is "b"' in messages[-1].text


def test_the_sheet_travels_with_its_labels(saved):
    text = "sample;class;dose\ns1;null;0,5\ns2;[Not Evaluated];2\ns3;None;NA\n"
    y = gs.read_labels(saved(text), samples=["s3", "s1", "s2"], label_column="class")
    expected = {"class": ["None", "null", None], "dose": [None, "0.5", "2"]}
    assert sheet_of(y).to_dict("list") == expected
    assert gs.io.read_sheet(saved(text), samples=y.index).to_dict("list") == expected


def test_a_geo_characteristic_may_explain_its_codes(saved):
    traits = "\t".join(f"event (1:yes; 0:no): {code}" for code in "101")
    text = f"!Sample_characteristics_ch1\t{traits}\n!series_matrix_table_begin\nID_REF\ta\tb\tc\n"
    y = gs.read_labels(saved(text))
    assert (y.name, y.tolist()) == ("event (1:yes; 0:no)", list("101"))


@pytest.mark.parametrize(
    ("file", "options", "genes", "samples", "missing"),
    [
        ("samples_named_cALL/x.tsv", {}, 60, 18, 0),
        ("mostly_undetermined/ct24.tsv", {}, 30, 8, 24),
        *((f"annotation_columns/{n}.tsv", {}, 300, 12, 0) for n in ("TSS", "len", "logCPM")),
        ("annotation_columns/total_counts.tsv", {}, 300, 12, 0),
        *((f"annotation_columns/{n}.csv", {}, 300, 6, 0) for n in ("edger", "limma")),
        ("clinical_column/x.csv", {}, 200, 80, 0),
        ("taxon_class_column/t.tsv", {}, 60, 12, 0),
        ("category_before_id/t.tsv", {}, 60, 20, 0),
        ("several_measures/t.tsv", {"sample_columns": "(.*) Total Intensity"}, 40, 6, 0),
        ("id_lists/t.tsv", {}, 30, 6, 0),
        ("long_table/t.tsv", {}, 40, 6, 0),
        ("word_for_missing/t.tsv", {}, 150, 12, 170),
        ("patients_in_rows/t.tsv", {}, 100, 12, 0),
        *((f"one_sample_files/{n}", {}, 60, 1, 0) for n in ("gdc_one.tsv", "quant.sf")),
        *((f"one_sample_files/{n}", {}, 60, 1, 0) for n in ("rsem.genes.results", "star_one.tab")),
    ],
)
def test_tables_that_were_once_misread(shared, file, options, genes, samples, missing):
    found = gs.inspect_table(shared / "faults" / file, **options)
    assert (found.genes, found.samples, found.missing) == (genes, samples, missing)
    assert not found.repeated_ids


def test_symbols_come_from_the_best_heading_and_are_cut_to_one(saved):
    text = "ID\tGENENAME\tSYMBOL\ta\n1_at\tsome kinase\tDDR1 /// MIR4640\t1\n2_at\tNA\t---\t2\n"
    assert gs.read_expression(saved(text)).attrs["symbols"] == {"1_at": "DDR1"}


def test_a_table_that_could_lie_either_way_names_options_that_settle_it(counts, saved, cli):
    table = saved(counts.T.rename_axis("sample").to_csv())
    assert "Give --samples-in-rows or --genes-in-rows." in cli("inspect", table, status=1).stderr
    assert re.search(r"Genes +60 ", cli("inspect", table, "--samples-in-rows").stdout)
    assert re.search(r"Genes +8 ", cli("inspect", table, "--genes-in-rows").stdout)
