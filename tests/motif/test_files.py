import gzip
import io
import json

import pandas as pd
import pytest

import genesift as gs
from genesift.io.genes import read_gene_table, read_genes
from genesift.io.motifs import FORMATS
from oracles.motifs import planted, reverse_complement
from support import table_of

CLEAN = b">a first\nACGTNRYacgt\n>b\nGGCCTTAA\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN, mtime=0),
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        b"\n# made by a script\n> a \xc3\xa9\nACGT\nNRY \n\nacgt\n\n>b\tsecond\nGGCCTTAA",
        b";made by hand\n" + CLEAN.replace(b">b\n", b">b\n; the second\n"),
        b">a\n  1 ACGTN RYacg\n 11 t\n>b\nGGCC TTAA\n",
    ],
)
def test_fasta_is_read_as_people_have_it(saved, content):
    assert gs.read_fasta(saved(content)).to_dict() == {
        "a": "ACGTNRYacgt",
        "b": "GGCCTTAA",
    }


def test_a_gene_without_a_sequence_in_biomart_is_an_empty_record(saved):
    sequences = gs.read_fasta(saved(b">c\nSequence unavailable\n" + CLEAN))
    assert sequences.tolist() == ["", "ACGTNRYacgt", "GGCCTTAA"]


def test_no_record_is_lost_to_its_name(saved):
    sequences = gs.read_fasta(saved(b">x 1\nAC\n>x 2\nGU\n>\nTT\n"))
    assert list(sequences.items()) == [("x", "AC"), ("x", "GU"), ("sequence_3", "TT")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b">a\n>b\n", "is empty"),
        (b"\nACGT\n", "line 2: this is not FASTA"),
        (b"@read\nACGT\n+\nIIII\n", "line 1: this is not FASTA"),
        (b">a\nACGT\n>p53\nMEEPQSDPSVEPPLSQETF\n", 'line 3: "p53" looks like protein'),
        (b">a\nACGT>b\nACGT\n", "line 1.*'>' after 4 letters"),
        (CLEAN.decode().encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN, mtime=0)[:-9], "cut short"),
    ],
)
def test_a_file_that_is_not_nucleotide_fasta_is_refused(saved, content, message):
    with pytest.raises(gs.DataError, match=rf"input.*{message}"):
        gs.read_fasta(saved(content))


def test_a_file_that_unpacks_past_the_memory_limit_is_refused(saved, monkeypatch):
    monkeypatch.setenv("GENESIFT_MEMORY_GB", "0.001")
    with pytest.raises(gs.LimitError):
        gs.read_fasta(saved(gzip.compress(b">a\n" + b"A" * 10**6)))


@pytest.mark.parametrize(
    "content",
    [
        b"A1\nNA\n007\n",
        b"\xef\xbb\xbfGene\r\nA1 \r\n\r\nNA\r\n007",
        b"A1, NA, 007\n",
        b"A1,NA,\n007\n",
        b"A1 NA 007\n",
        b'# picked\n"A1"\n"NA"\n"007"\n',
        b"My favourite genes\nid\nA1\nNA\n007\n",
        b"rank\tgene\tscore\n1\tA1\t3\n2\tNA\t2\n3\t007\t1\n",
        b"A1\tthe first, best\nNA\tthe second\n007\tthe third\n",
    ],
)
def test_a_gene_list_is_read_as_people_have_it(saved, content):
    assert read_genes(saved(content)) == ["A1", "NA", "007"]


@pytest.mark.parametrize(
    "content", [b"id\tcluster\tr\nA1\t2\t0.5\n'=B\t0\t\n", b"Run 4\n;\nCluster;ID\n2;A1\n0,0;=B\n"]
)
def test_clusters_are_read_by_their_headings(saved, content):
    assert read_gene_table(saved(content)).to_dict("list") == {
        "id": ["A1", "=B"],
        "cluster": [2, 0],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n\n", "is empty"),
        (CLEAN, "line 1: this is FASTA"),
        (b"A1\t1\nB2\t2\n", "no heading"),
        (b"id\tcluster\nA1\t1\nB2\tx\n", "line 3"),
    ],
)
def test_an_unclear_gene_list_is_refused(saved, content, message):
    with pytest.raises(gs.DataError, match=message):
        read_genes(saved(content))


@pytest.mark.parametrize("find", [gs.find_motifs, gs.simple_consensus])
@pytest.mark.parametrize("pattern", ["TGACTCATGC", "UGCAUGAC"])
def test_biopython_reads_the_same_counts_from_every_format(find, pattern):
    motifs = pytest.importorskip("Bio.motifs")
    found = find(planted(pattern, count=301, length=80)[0])
    for name, form in (("meme", "minimal"), ("jaspar", "jaspar"), ("transfac", "transfac")):
        read = motifs.parse(io.StringIO(FORMATS[f"motifs.{name}"](found.result)), form)
        counts = [[list(each.counts[letter]) for letter in each.alphabet] for each in read]
        assert counts == [motif.counts.T.tolist() for motif in found]


def test_biopython_records_are_taken_by_name():
    records = pytest.importorskip("Bio.SeqIO").parse(io.StringIO(CLEAN.decode()), "fasta")
    assert list(gs.simple_consensus(records, 4)[0].sites.sequence) == ["a", "b"]


@pytest.fixture
def promoters(saved):
    sequences, _ = planted("TGACTCATGC", count=60, length=150, share=0.4)
    text = "".join(f">g{number}\n{each}\n" for number, each in enumerate(sequences))
    return gs.read_fasta(saved(text.encode(), "promoters.fa"))


def test_the_command_fills_a_folder_with_the_api_s_result(cli, tmp_path, promoters):
    labels = pd.Series([2] * 24 + [1] * 36, index=promoters.index.rename("id"), name="cluster")
    labels.to_csv(tmp_path / "clusters.tsv", sep="\t")
    cli(
        "motif",
        "promoters.fa",
        "--genes",
        "clusters.tsv",
        "--cluster",
        2,
        "-o",
        "out",
        "--no-report",
    )
    found = gs.find_motifs(promoters, genes=labels, cluster=2)
    for name, table in found.result.tables().items():
        saved = pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t", dtype={"known": str})
        pd.testing.assert_frame_equal(saved.fillna({"known": ""}), table, check_dtype=False)
    for name, text in FORMATS.items():
        assert (tmp_path / "out" / name).read_text() == text(found.result)
    assert json.loads((tmp_path / "out" / "run.json").read_text())["parameters"]["controls"] == 36

    bed = pd.read_csv(tmp_path / "out" / "sites.bed", sep="\t", header=None)
    words = [
        (str if strand == "+" else reverse_complement)(promoters[name][start:end])
        for name, start, end, _, _, strand in bed.itertuples(index=False)
    ]
    assert words == list(found.result.tables()["sites"].site)


def test_the_command_runs_simple_consensus(cli, promoters):
    done = cli("motif", "promoters.fa", "--method", "simple-consensus", "--width", 6, "--motifs", 4)
    assert list(table_of(done).columns[:4]) == ["rank", "consensus", "score", "sites"]
    assert list(table_of(done).score) == [
        each.score for each in gs.simple_consensus(promoters, 6, 4)
    ]


def test_an_option_of_the_other_method_is_refused(cli, promoters):
    assert "simple-consensus" in cli("motif", "promoters.fa", "--beam", 5, status=2).stderr
