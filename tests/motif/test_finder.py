import math
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from oracles.motifs import (
    dinucleotide_shuffle,
    frequencies,
    planted,
    reverse_complement,
    with_repeats,
)
from support import ROOT

sys.path.append(str(ROOT / "benchmarks"))
from baselines.motif_similarity import read_jaspar, similarity

PLAIN = "TGACTCATGC"


def best(sequences, **options):
    return gs.find_motifs(sequences, motifs=1, **options)[0]


def matches(motif, pattern):
    return similarity(motif.counts, frequencies(pattern)) >= 0.9


def as_bytes(found):
    return [table.to_csv() for table in found.result.tables().values()]


@pytest.fixture(scope="module")
def named():
    sequences, _ = planted(PLAIN, count=120, length=300, share=0.7)
    return {f"s{number}": sequence for number, sequence in enumerate(sequences)}


@pytest.fixture(scope="module", params=["zoops", "any"])
def reference(request, named):
    options = {"motifs": 2, "model": request.param}
    return options, gs.find_motifs(named, threads=1, **options)


@pytest.mark.parametrize(
    ("pattern", "shape"),
    [
        (PLAIN, {"count": 30, "length": 300}),
        ("TGCATTAGCCGATA", {"count": 30, "length": 200, "noise": 0.2}),
        ("CGGNNNNNNNNNNNCCG", {"count": 25, "length": 400, "gc": 0.38, "noise": 0.02}),
        ("AGGTCANNNNAGGTCA", {"count": 30, "length": 400, "noise": 0.1}),
        ("UGUANAUA", {"count": 100, "length": 200, "gc": 0.4, "share": 0.6}),
        ("TGASTCAGCA", {"count": 2000, "length": 200, "share": 0.05}),
        ("TGCATTAGCCGATAGG", {"count": 3000, "length": 300, "share": 0.01}),
        ("TTGACGCATCGGAT", {"count": 20, "length": 20_000, "noise": 0.02}),
    ],
)
def test_a_planted_motif_is_found_with_its_width_and_sites(pattern, shape):
    sequences, sites = planted(pattern, **shape)
    motif = best(dict(enumerate(sequences)))
    assert matches(motif, pattern)
    assert (motif.width, motif.significant) == (len(pattern), True)
    called = set(zip(motif.sites.sequence.astype(int), motif.sites.start, strict=True))
    assert len(called & set(sites)) > 0.6 * max(len(sites), len(called))


def test_the_score_is_close_under_the_exact_bayes_factor_when_sites_are_certain():
    word = "TGCATTAGCCGATACG"
    sequences, _ = planted(word.replace("T", "U"), count=20, length=60, noise=0)
    found = gs.find_motifs(sequences, motifs=1, width=16, mask_repeats=False)
    # Under 2,000 letters the background is their shares, tilted to each sequence's GC share.
    shares = dict(zip("ACGU", found.result.background, strict=True))
    overall, exact = shares["C"] + shares["G"], -math.log(21) - 20 * math.log(45)
    for letter in word.replace("T", "U"):
        share = shares[letter]
        exact += math.lgamma(20 + share) - math.lgamma(share) - math.lgamma(21) - math.log(2)
        for sequence in sequences:
            own = (sequence.count("C") + sequence.count("G") + 100 * overall) / 160
            exact -= math.log(
                share * (own / overall if letter in "CG" else (1 - own) / (1 - overall))
            )
    assert found[0].score == pytest.approx(exact, abs=0.01)


def test_sites_spell_the_counts_and_never_overlap(named, reference):
    taken = set()
    for motif in reference[1]:
        for site in motif.sites.itertuples():
            text = named[site.sequence][site.start : site.end]
            assert site.site == (text if site.strand == "+" else reverse_complement(text))
            letters = {(site.sequence, at) for at in range(site.start, site.end)}
            assert not letters & taken
            taken |= letters
        columns = zip(*motif.sites.site, strict=True)
        assert motif.counts.tolist() == [[each.count(base) for base in "ACGT"] for each in columns]


def test_results_are_the_same_at_every_simd_level_and_thread_count(named, reference, simd_level):
    options, expected = reference
    assert as_bytes(gs.find_motifs(named, threads=3, **options)) == as_bytes(expected)


def test_record_order_and_letter_case_change_nothing(named, reference):
    options, expected = reference
    other = {name: sequence.lower() for name, sequence in reversed(named.items())}
    assert as_bytes(gs.find_motifs(other, **options)) == as_bytes(expected)


def test_the_reverse_complement_scores_the_same(named, reference):
    options, expected = reference
    found = gs.find_motifs(
        {name: reverse_complement(each) for name, each in named.items()}, **options
    )
    assert [motif.score for motif in found] == [motif.score for motif in expected]
    assert sorted(300 - found[0].sites.end) == sorted(expected[0].sites.start)


def test_lower_case_loses_no_motif():
    motif = best(["ttcacgtgaa", "ggcacgtgcc", "atcacgtgta"], width=6)
    assert (motif.consensus, list(motif.sites.start)) == ("CACGTG", [2, 2, 2])


def test_unnamed_and_repeated_names_stay_apart():
    sequences, _ = planted(PLAIN, count=6, length=60, noise=0)
    motif = best(list(zip(["x", "x", "x.2", "", None, "x"], sequences, strict=True)))
    assert list(motif.sites.sequence) == ["sequence_4", "sequence_5", "x", "x.2", "x.3", "x.4"]


def test_sites_are_reported_past_a_thousand_sequences():
    sequences, _ = planted(PLAIN, count=1500, length=60, noise=0)
    assert len(best(sequences).sites) == 1500


def test_one_motif_is_not_returned_five_times():
    found = gs.find_motifs(planted(PLAIN, count=40, length=200)[0], motifs=5)
    assert [motif for motif in found if motif.significant] == found[:1]
    assert [motif for motif in found if matches(motif, PLAIN)] == found[:1]


def test_two_motifs_are_both_found():
    halves = (
        planted(each, count=40, length=150, seed=len(each))[0] for each in (PLAIN, "CCGTTAAGCTAG")
    )
    sequences = list(map(str.__add__, *halves))
    first, second = both = gs.find_motifs(sequences, motifs=2)
    assert "More remain" in gs.find_motifs(sequences, motifs=1).result.finding()
    assert "More remain" not in both.result.finding()
    assert matches(first, "CCGTTAAGCTAG")
    assert matches(second, PLAIN)


@pytest.mark.parametrize("count", [1, 6])
def test_the_any_number_model_finds_every_site(count):
    sequences, sites = planted("TAATCCCGAG", count=count, length=2000, each=15, noise=0)
    motif = best(dict(enumerate(sequences)), model="any" if count > 1 else None)
    assert set(sites) <= set(zip(motif.sites.sequence.astype(int), motif.sites.start, strict=True))
    assert len(motif.sites) <= 1.1 * len(sites)


def test_rna_is_searched_on_one_strand():
    found = gs.find_motifs(planted("UGCAUGAC", count=40, length=80, noise=0)[0], motifs=1)
    assert (found[0].consensus, set(found[0].sites.strand)) == ("UGCAUGAC", {"+"})
    assert not found.result.both_strands


def test_the_share_with_a_site_stands_beside_that_in_shuffles():
    found = gs.find_motifs(planted("TGCATTAGCCGATA", count=200, length=100, share=0.4)[0])
    assert found[0].share == len(found[0].sites) / 200 == pytest.approx(0.4, abs=0.03)
    assert found[0].background_share < 0.03
    assert "of their shuffles" in found.result.finding()


def test_the_headline_has_no_flanks_of_n():
    found = gs.find_motifs(planted(PLAIN, count=60, length=100, noise=0)[0], motifs=1, width=16)
    assert found[0].pattern.count("N") >= 4
    assert found.result.finding().split("best is ")[1][:11] in (f"{PLAIN} ", "GCATGAGTCA ")


@pytest.mark.parametrize("length", [10, 14, 25, 60, 400])
def test_shuffled_sequences_give_no_significant_motif(length):
    sequences, _ = planted("CACGTG", count=20, length=length, noise=0)
    assert best(sequences).significant
    generator = np.random.default_rng(length)
    for _ in range(4):
        shuffled = [dinucleotide_shuffle(each, generator) for each in sequences]
        assert not any(motif.significant for motif in gs.find_motifs(shuffled, motifs=1))


def test_shuffles_give_a_p_value_and_a_keener_threshold():
    found = gs.find_motifs(planted(PLAIN, count=30, length=300)[0], motifs=1, shuffles=20)
    assert found[0].p_value == 1 / 21
    assert -20 < found.result.parameters["threshold"] < 3


def test_tandem_repeats_are_no_motif():
    sequences, _ = planted("N", count=30, length=200)
    sequences = [each[:90] + "CA" * 10 + each[90:] for each in sequences]
    finding = gs.find_motifs(sequences).result.finding()
    assert finding.startswith("No ")
    assert finding.endswith("mask_repeats=False searches them too.")
    assert matches(best(sequences, mask_repeats=False), "CA" * 10)


def test_copies_of_a_sequence_are_no_motif():
    sequences, _ = planted("N", count=16, length=200)
    sequences += [sequences[0][20:], reverse_complement(sequences[0])] * 2
    assert not any(motif.significant for motif in gs.find_motifs(sequences))
    assert best(sequences, mask_repeats=False).significant


@pytest.mark.parametrize(("count", "length"), [(100, 400), (400, 100)])
@pytest.mark.parametrize("controlled", [False, True])
def test_a_family_of_repeats_is_no_motif(count, length, controlled):
    sequences = with_repeats(planted(PLAIN, count=count, length=length, share=0.5)[0])
    controls = planted("N", count=count, length=length, seed=5)[0] if controlled else None
    unmasked = gs.find_motifs(sequences, controls=controls, motifs=2, mask_repeats=False)
    assert any(motif.significant and not matches(motif, PLAIN) for motif in unmasked)
    first, *others = gs.find_motifs(sequences, controls=controls, motifs=2)
    assert matches(first, PLAIN)
    assert not any(motif.significant for motif in others)


@pytest.mark.parametrize("noise", [0.015, 0.04])
def test_the_promoters_of_duplicated_genes_are_no_motif(noise):
    families = [planted("N", count=1, length=300, seed=seed)[0][0] for seed in (1, 2)]
    sequences = [
        promoter
        for seed, family in enumerate(families)
        for promoter in planted(family, count=7, length=300, noise=noise, seed=seed)[0]
    ]
    with pytest.warns(gs.GenesiftWarning, match="counted once"):
        assert not any(motif.significant for motif in gs.find_motifs(sequences))


def test_a_copy_still_gets_its_sites():
    sequences, _ = planted(PLAIN, count=20, length=200, noise=0)
    assert len(best([*sequences, sequences[0], reverse_complement(sequences[1])]).sites) == 22


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
@given(
    sequences=st.lists(st.text("AACGTN", max_size=70), max_size=6),
    model=st.sampled_from(["zoops", "any"]),
    width=st.sampled_from([None, 4, 9, 32]),
    controlled=st.booleans(),
    mask_repeats=st.booleans(),
)
def test_odd_little_sets_give_sound_motifs(sequences, controlled, **options):
    sequences += ["ACGGTCATTGCAGGATCCATTAGCATCAGGCTAAC"] * 2
    controls = sequences[::2] if controlled else None
    for motif in gs.find_motifs(sequences, controls=controls, shuffles=1, **options):
        assert math.isfinite(motif.score)
        assert set(motif.counts.sum(axis=1)) == {len(motif.sites)}
        assert motif.width == (options["width"] or motif.width)


def test_nothing_to_find_gives_empty_tables():
    with pytest.warns(gs.GenesiftWarning, match="tandem repeats"):
        found = gs.find_motifs(["A" * 100] * 5)
    assert found == []
    assert [len(table) for table in found.result.tables().values()] == [0, 0]
    assert found.result.finding().startswith(
        "No motif was found in 5 sequences. Repeats were masked"
    )


def test_a_sequence_too_short_is_left_out_by_name():
    sequences, _ = planted(PLAIN, count=10, length=60)
    with pytest.warns(gs.GenesiftWarning, match="sequence_11"):
        found = gs.find_motifs([*sequences, "ACGNNACG"])
    assert list(found.result.left_out.id) == ["sequence_11"]


@pytest.mark.parametrize("width", [4, 5, 13, 32])
def test_a_given_width_is_kept(named, width):
    assert {motif.width for motif in gs.find_motifs(named, motifs=2, width=width)} == {width}


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        ([], {}, "nothing in"),
        ("peaks.fa", {}, "Cannot read peaks.fa"),
        ([None, "ACGTACGT"], {}, "NoneType"),
        (["MKVLAAGIVALLLAAGCSSSKEETPQ"] * 3, {}, "protein"),
        (["ACGT", "ACGTA"], {}, "shorter than"),
        (["ACGTTGCATG"], {"model": "zoops"}, "One sequence"),
        (["ACGTTGCATG"] * 3, {"width": 33}, "at most 32"),
        (["ACGTTGCATG"] * 3, {"width": 8, "max_width": 9}, "fixes the width"),
        (["ACGTTGCATG"] * 3, {"min_width": 9, "max_width": 8}, "more than"),
        (["ACGTTGCATG"] * 3, {"model": "oops"}, "model must be"),
    ],
)
def test_bad_input_is_named(sequences, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.find_motifs(sequences, **options)


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
@pytest.mark.parametrize(
    "name", ["crp", "lexa", "dosr", "arnt", "ino", "mcm1", "met", "ctcf", "oct4", "klf1", "jun"]
)
def test_known_motifs_are_recovered_from_real_sets(shared, name):
    sequences = gs.read_fasta(shared / "motif" / f"{name}.fa")
    known = read_jaspar(shared / "motif" / f"{name}.known.jaspar")
    for seed in range(5 if len(sequences) < 100 else 1):
        counts = best(sequences, seed=seed).counts
        assert max(similarity(counts, each) for each in known) >= 0.8


def test_crp_sites_overlap_the_true_ones(shared):
    path = shared / "motif" / "crp.fa"
    headers = (line[1:].split() for line in path.read_text().splitlines() if line.startswith(">"))
    true = {name: [int(start) - 1 for start in starts] for name, *starts in headers}
    sites = best(gs.read_fasta(path)).sites
    assert len(sites) >= 16
    for site in sites.itertuples():
        assert any(site.start < start + 22 and start < site.end for start in true[site.sequence])
