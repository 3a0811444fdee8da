import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from oracles import motifs as oracle

WORKED = ["TTACGCAT", "GACGCTTA", "ATTACGGA", "CATACGCA"]


def summary(motifs):
    return [
        (pytest.approx(motif.score, abs=1e-9), list(motif.sites.start), list(motif.sites.strand))
        for motif in motifs
    ]


def test_the_worked_example(simd_level):
    found = gs.simple_consensus(WORKED, width=4, keep=3)
    assert [list(motif.sites.start) for motif in found] == [
        [2, 1, 3, 3],
        [3, 2, 4, 4],
        [1, 0, 2, 2],
    ]
    bits = [8.914191830869, 8.102913706410, 7.997397514867]
    assert [motif.score for motif in found] == pytest.approx(bits, abs=1e-9)
    assert found[0].consensus == "ACGC"
    assert found[0].counts.tolist() == [[4, 0, 0, 0], [0, 4, 0, 0], [0, 0, 4, 0], [0, 3, 1, 0]]
    assert found[0].sites.score.mean() == pytest.approx(bits[0], abs=1e-3)


@given(
    sequences=st.lists(
        st.text("ACGTacgtN", max_size=12).map(lambda s: s + "ACCAC"), min_size=2, max_size=5
    ),
    width=st.integers(1, 5),
    keep=st.integers(1, 12),
    both_strands=st.booleans(),
    background=st.sampled_from([(0.35, 0.15, 0.15, 0.35), (0.25,) * 4, (0.1, 0.2, 0.3, 0.4)]),
)
def test_ties_and_void_letters_follow_the_definition(
    sequences, width, keep, both_strands, background
):
    options = {"background": background, "both_strands": both_strands}
    found = gs.simple_consensus(sequences, width, keep, **options)
    assert summary(found) == oracle.simple_consensus(sequences, width, keep, **options)


@pytest.fixture(scope="module", params=[6, 37])
def longer(request):
    sequences, _ = oracle.planted("TGACTCAT", count=5, length=170, noise=0.1)
    sequences[1] = sequences[1][:45]
    return sequences, request.param, oracle.simple_consensus(sequences, request.param, 4)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_screen_loses_no_alignment(longer, simd_level, threads):
    sequences, width, expected = longer
    assert summary(gs.simple_consensus(sequences, width, 4, threads=threads)) == expected


def test_a_wider_beam_is_cut_to_the_number_asked_for():
    sequences, _ = oracle.planted("N", count=5, length=20)
    found = gs.simple_consensus(sequences, 4, 2, beam=30)
    assert summary(found) == oracle.simple_consensus(sequences, 4, 30)[:2]


def test_a_site_is_found_far_along_a_long_sequence():
    sequences, sites = oracle.planted("UGACUCAUGCCGAUAGCGGC", count=3, length=9000, noise=0)
    best = gs.simple_consensus(sequences, 20, 3, background=dict.fromkeys("acgu", 0.25))[0]
    assert best.score == pytest.approx(40)
    assert np.abs(best.sites.start - [start for _, start in sites]).max() <= 2


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        ({"a": "ACGTAC", "b": "ACNTAC"}, {"width": 4}, 'shorter than the width.*"b"'),
        (["ACGTACGTA"], {}, "two sequences"),
        (WORKED, {"width": 0}, "width must be at least 1"),
        (WORKED, {"keep": 5, "beam": 4}, "beam must be at least 5"),
        (WORKED, {"background": [0.5] * 4}, "add up to 1"),
        (WORKED, {"background": [0.5, 0.5, 0, 0]}, "background must be at least"),
    ],
)
def test_bad_input_is_named(sequences, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.simple_consensus(sequences, **options)
