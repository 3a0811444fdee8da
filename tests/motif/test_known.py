import numpy as np
import pytest

import genesift as gs
from genesift.io.known import read_known
from genesift.io.motifs import FORMATS
from oracles.motifs import best_alignment, frequencies, planted
from support import table_of

COUNTS = [[8, 0, 2, 0], [0, 10, 0, 0], [0, 0, 9, 1], [1, 1, 1, 7], [5, 5, 0, 0]]


def random_motifs(count, seed):
    generator = np.random.default_rng(seed)
    return [generator.dirichlet([0.3] * 4, width) for width in generator.integers(5, 16, count)]


@pytest.fixture(scope="module")
def collection():
    return {f"m{number:03d}": each for number, each in enumerate(random_motifs(203, 0))}


def test_matches_lie_where_a_plain_search_puts_them(collection):
    columns = np.concatenate(list(collection.values()))
    for query in random_motifs(5, 1):
        medians = [np.median(np.linalg.norm(columns - column, axis=1)) for column in query]
        first = gs.compare_motifs([query], known=collection).iloc[0]
        score, offset, strand = best_alignment(query, collection[first["name"]], medians)
        assert (first["offset"], first["strand"]) == (offset, strand)
        assert score > 0.9 * max(best_alignment(query, m, medians)[0] for m in collection.values())


def test_a_piece_of_a_known_motif_finds_it_on_either_strand(collection):
    name, whole = next(each for each in collection.items() if len(each[1]) == 14)
    found = gs.compare_motifs([whole[1:11], whole[1:11][::-1, ::-1]], known=collection, top=1)
    rows = found[["name", "offset", "strand"]].to_numpy().tolist()
    assert rows == [[name, -1, "+"], [name, -3, "-"]]
    assert found["p_value"].max() < 1e-6
    one_strand = gs.compare_motifs([whole[::-1, ::-1]], known=collection, both_strands=False)
    assert one_strand["p_value"].min() > 1e-3


@pytest.mark.parametrize("size", [200, 3])
def test_unrelated_motifs_match_one_time_in_twenty(collection, size):
    known = dict(list(collection.items())[:size])
    found = gs.compare_motifs(random_motifs(600, 2), known=known, top=1)
    assert 0.02 < (found["p_value"] <= 0.05).mean() < 0.09


def test_the_first_few_are_the_head_of_the_whole_list(collection, simd_level):
    queries = random_motifs(4, 3)
    every = gs.compare_motifs(queries, known=collection, top=1000, threads=1)
    few = gs.compare_motifs(queries, known=dict(reversed(collection.items())), top=5, threads=2)
    assert len(every) == 4 * len(collection)
    assert few.equals(every.groupby("motif").head(5).reset_index(drop=True))


def test_a_taxon_narrows_jaspar():
    box = frequencies("GTCACGTGAC")
    assert gs.compare_motifs([box], taxon="fungi")["name"].isin(["CBF1", "TYE7"]).any()
    assert not gs.compare_motifs([box], taxon="plants")["name"].isin(["CBF1", "TYE7"]).any()


@pytest.mark.parametrize(
    "text",
    [
        ">M1 Abc\nA [8 0 0 1 5]\nC [0 10 0 1 5]\nG [2 0 9 1 0]\nT [0 0 1 7 0]\n",
        "My motifs\r\n>M1\tAbc\r\n\r\nt|0 0 1 7 0\r\ng|2 0 9 1 0\r\nc|0 10 0 1 5\r\na|8 0 0 1 5",
        ">M1 Abc\n8 0 0 1 5\n0 10 0 1 5\n2 0 9 1 0\n0 0 1 7 0\n",
        ">M1\tAbc\t6.5\n.8 0 .2 0\n0 1 0 0\n0 0 .9 .1\n.1 .1 .1 .7\n.5 .5 0 0\n",
        "MEME version 4\nALPHABET= ACGT\nMOTIF M1 Abc\nlog-odds matrix:\n-1 2 3 4\n"
        "letter-probability matrix: w= 5\n\n.8 0 .2 0\n0 1 0 0\n0 0 .9 .1\n.1 .1 .1 .7\n"
        "5e-1 .5 0 0\nURL none\n",
        "AC M1\nXX\nID Abc\nPO A G C T\n01 8 2 0 0 A\n02 0 0 10 0 C\n03 0 9 0 1 G\n04 1 1 1 7 T\n"
        "05 5 0 5 0 M\nXX\n//\n",
    ],
)
def test_known_motifs_are_read_as_people_have_them(saved, text):
    ((accession, name, counts),) = read_known(saved(text))
    assert (accession, name) == ("M1", "Abc")
    np.testing.assert_allclose(counts / counts.sum(axis=1, keepdims=True), np.divide(COUNTS, 10))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nothing here\n", "holds no motif"),
        (">a\nACGTACGT\n", 'line 1: the motif "a"'),
        (">a\nA 1 2\nC 1 2\nG 1\nT 1 2\n", 'line 1: the motif "a"'),
        (">a\nA 1 -2\nC 1 2\nG 1 2\nT 1 2\n", "0 or more"),
    ],
)
def test_a_damaged_motif_is_named(saved, text, message):
    with pytest.raises(gs.DataError, match=message):
        read_known(saved(text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taxon": "yeast"}, "taxon must be"),
        ({"taxon": "fungi", "known": {"a": COUNTS}}, "Give one of them"),
        ({"known": {"a": COUNTS, "b": np.transpose(COUNTS)}}, '"b" as a row of four'),
        ({"known": {"a": [[1, 2, np.nan, 4]]}}, '"a" as a row of four'),
    ],
)
def test_a_wrong_collection_is_explained(options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.compare_motifs([COUNTS], **options)


@pytest.mark.parametrize("form", ["meme", "jaspar", "transfac"])
@pytest.mark.parametrize("word", ["TGCATTAGCC", "UGCAUUAGCC"])
def test_our_own_files_name_a_motif_again(cli, saved, form, word):
    sequences = planted(word, count=40, length=80)[0]
    saved(FORMATS[f"motifs.{form}"](gs.find_motifs(sequences).result), "known.txt")
    saved("".join(f">s\n{each}\n" for each in sequences), "peaks.fa")
    best = table_of(cli("motif", "peaks.fa", "--known", "known.txt")).iloc[0]
    assert best["known"] in ("motif_1", best["pattern"])
    assert best["known_p_value"] < 1e-6


def test_a_motif_with_no_match_gets_no_name():
    sequences = planted("TGCATTAGCC", count=40, length=80)[0]
    best = gs.find_motifs(sequences, known={"other": frequencies("GGGGCGGGG")})[0]
    assert (best.known, best.matches[0].name) == ([], "other")


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
@pytest.mark.parametrize(
    ("name", "family"),
    [("ctcf", "CTCF"), ("oct4", "POU"), ("klf1", "KLF"), ("jun", ("FOS", "JUN", "BATF"))],
)
def test_real_motifs_are_named_by_their_family(shared, name, family):
    best = gs.find_motifs(shared / "motif" / f"{name}.fa", motifs=1)[0]
    assert best.known[0].upper().startswith(family)
