"""In a table of a few rows one fault is much of the evidence, and must not change the layout."""

import pytest

import genesift as gs

DAMAGED = {
    "a short row, with as many spaces in each line": (
        "id;what;T 1;T 2\ng1;f 72 2;4\ng2;f 86 2;7;2\ng3;f 39 2;1;2\ng4;f 75 2;7;7\n",
        "line 2",
    ),
    "a short row, with decimal commas": (
        "id|a|b|c\ng1|8,732455|2,575973|#N/A\ng2|7,417303|#N/A|8,475137\ng3|8,307481|4,349369\n",
        "line 4",
    ),
    "a short row, with numbers in the descriptions": (
        "id,name,a\ng1,factor 4305 2\ng2,factor 7932 2,821\ng3,factor 9971 2,288\ng4,f 92 2,37\n",
        "line 2",
    ),
    "a short row, below a title": (
        '"Table S1",,\nid,name,a\ng1,factor 2811 2,-471\ng2,factor 7417 2\ng3,f 3375 2,890\n',
        "line 4",
    ),
    "a long row, with decimal commas": (
        "id;name;a\ng1;x;7;4,290344005344611\ng2;y;-8,900233127673305\n",
        "line [12]",
    ),
    "a short first row, with commas in the descriptions": (
        "id;name;a;b\ng1;ORF7,1;2240\ng2;ORF6,1;6619;3,22\ng3;ORF8,1;7513;4,08\n",
        "line 2",
    ),
    "text in a column that is mostly missing": (
        "id\ta\tb\ng1\t\t0.9\ng2\t0.6\tx1\ng3\t\t\n",
        '"x1"',
    ),
    "text below rows that are mostly missing": (
        ";a;b;c\ng1;NaN;3,86;NaN\ng2;NaN;NaN;7,24\ng3;4,74;0,66;5 6\n",
        '"5 6"',
    ),
    "text in a first row that is mostly missing": (
        "id;a;b;c\ng1;0x1F;;\ng2;2,71;7,37;\ng3;5,01;0,33;2,11\n",
        '"0x1F"',
    ),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_the_fault_is_named(saved, fault):
    text, place = DAMAGED[fault]
    with pytest.raises(gs.DataError, match=place):
        gs.read_expression(saved(text))


def test_a_control_character_beside_a_declared_size_is_no_crash(saved):
    text = "Description\tAccession\ta\t\tb\n\n1\x1f\nx\tg1\t1.5\tP\t2.5\tP\n"
    assert gs.read_expression(saved(text)).shape == (2, 1)


def test_repeats_whose_sum_overflows_are_refused(saved):
    with pytest.raises(gs.DataError, match="too large"):
        gs.read_expression(saved("id\ta\tb\ng\t1e308\t1\ng\t1e308\t2\n"), merge_repeats="sum")


def test_a_stray_word_in_a_spaced_sheet_moves_no_class(saved):
    text = "Probe age Klasse\na 71 x\nb stray 26 y\nc 21 y\nd 62 x\ne 30 y\n"
    with pytest.raises(gs.DataError, match="line 3"):
        gs.read_labels(saved(text))
