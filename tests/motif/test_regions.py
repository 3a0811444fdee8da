import gzip
import os
import textwrap
import tracemalloc

import numpy as np
import pandas as pd
import pyfaidx
import pytest

import genesift as gs
from oracles.motifs import planted, reverse_complement

ONE, TWO = planted("N", count=2, length=1000)[0]
GENOME = f">chr1 5'->3'\n{textwrap.fill(ONE, 60)}\n>chr2\n{textwrap.fill(TWO, 70)}\n"
PROMOTERS = {
    "a::chr1:100-600(+)": ONE[100:600],
    "b::chr2:700-1000(-)": reverse_complement(TWO[700:]),
}


@pytest.fixture
def genome(saved):
    return saved(GENOME, "genome.fa")


@pytest.mark.parametrize(
    "text",
    [
        "chr1\t600\t900\ta\t0\t+\nchr2\t100\t700\tb\t0\t-\n",
        "track name=x\nchr,start,end,name,score,strand\r\n1,6e+02,900,a,.,+\r\n\n2,100,700,b,.,-",
        "Gene stable ID\tStrand\tChromosome name\tGene start (bp)\tGene end (bp)\n"
        "a\t1\t1\t600\t900\nb\t-1\t2\t100\t700\n",
        "# genes\nChr01 600 900 a 0 +\nCHR02 100  700 b 0 -\n",
        "chr1\t600\t900\ta\t0\t+\t600\t900\t0\t1\t300,\t0,\n"
        "chr2\t100\t700\tb\t0\t-\t100\t700\t0\t2\t9,9\t0,591\n",
        '1\tx\texon\t801\t900\t.\t+\t.\tgene_id "a"; transcript_id "t";\n'
        '2\tx\texon\t101\t700\t.\t-\t.\ttranscript_id "u"; gene_id "b";\n'
        '1\tx\texon\t601\t650\t.\t+\t.\tgene_id "a"; transcript_id "t";\n',
        "##gff-version 3\nchr1\tx\tchromosome\t1\t1000\t.\t.\t.\tID=chr1\n"
        "chr1\tx\tgene\t601\t900\t.\t+\t.\tID=gene:a\nchr1\tx\tmRNA\t651\t900\t.\t+\t.\tParent=a\n"
        "chr2\tx\tncRNA_gene\t101\t700\t.\t-\t.\tID=gene-b;Name=b\n##FASTA\n>chr1\nACGT\n",
    ],
)
def test_every_format_gives_the_same_promoters(saved, genome, text):
    assert gs.read_regions(saved(text), genome, for_genes=True).to_dict() == PROMOTERS


@pytest.mark.parametrize("form", ["plain", "gzip", "windows", "indexed", "stale index"])
def test_any_genome_gives_the_letters_at_the_coordinates(saved, tmp_path, form):
    generator = np.random.default_rng(0)
    letters = np.frombuffer(b"ACGTacgtN", np.uint8)[generator.integers(9, size=2_400_000)].tobytes()
    records = {"long": letters.decode(), "chr1": ONE, "1": TWO}
    text = "".join(
        f">{name}\n" + "".join(f"{each[at : at + 80]}\n" for at in range(0, len(each), 80))
        for name, each in records.items()
    ).encode()
    content = {"gzip": gzip.compress(text, 1), "windows": text.replace(b"\n", b"\r\n")}
    genome = saved(content.get(form, text), "genome.fa")
    if form == "indexed":
        pyfaidx.Faidx(genome).close()
    if form == "stale index":
        os.utime(saved("long\t5\t9\t1\t2\n", "genome.fa.fai"), (0, 0))
    rows = [("long", at, at + 700_000) for at in range(0, 1_700_001, 170_000)]
    rows += [("1", 0, 1000), ("chr1", 995, 1000)]
    bed = saved("".join(f"{name}\t{start}\t{end}\n" for name, start, end in rows))
    before = set(tmp_path.iterdir())
    assert gs.read_regions(bed, genome).tolist() == [records[name][a:b] for name, a, b in rows]
    assert set(tmp_path.iterdir()) == before


def test_a_genome_is_not_held_in_memory(saved):
    genome = saved(gzip.compress(b">chr1\n" + (b"ACGTT" * 12 + b"\n") * 10**6, 1), "genome.fa.gz")
    bed = saved("chr1\t59999990\t60000000\n")
    read_regions = gs.read_regions
    tracemalloc.start()
    assert read_regions(bed, genome).tolist() == ["ACGTTACGTT"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6


@pytest.mark.parametrize(
    ("text", "options", "name"),
    [
        ("chr1\t100\t900\tp\t0\t.\t5.1\t9\t8\t250\n", {}, "p::chr1:250-450"),
        ("chr1\t100\t900\tp\t0\t.\t5.1\t9\t8\t250\n", {"around": 0}, "p::chr1:100-900"),
        ("chr1\t100\t900\t.\t0\t.\t5.1\t9\t8\t-1\n", {}, "chr1:100-900"),
        ("chr1\t30\t31\tsummit\t7.5\n", {}, "summit::chr1:0-130"),
        ("chr1\t100\t900\n", {"around": 10}, "chr1:490-510"),
        ("chr1\t100\t900\ta\t0\t+\n", {"upstream": 300}, "a::chr1:0-100(+)"),
        ("chr1\t0\t90\ta\t0\t+\nchr2\t0\t90\tb\t0\t-\n", {"for_genes": True}, "a::chr1:0-90(+)"),
        ("1\tx\tgene\t9\t90\t.\t-\t.\tID=g1;Name=A%2CB\n", {"upstream": 0}, "g1|A,B::chr1:8-90(-)"),
    ],
)
def test_the_window_of_a_row(saved, genome, text, options, name):
    assert gs.read_regions(saved(text), genome, **options).index[0] == name


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("NC_0001\t0\t90\n", {}, 'NC_0001.*not in .*"chr1"'),
        ("chr1\t0\t90\nchr1\t2000\t2100\n", {}, "past the end.*same assembly"),
        ("chr1\t0\t90\nchr1\t90\t10\n", {}, "line 2"),
        ("chr1\t0\t90\nchr1\tx\t100\n", {}, "line 2"),
        ("gene\tvalue\nTP53\t1.5\n", {}, "no region: this is not BED"),
        ("chrom\tstart\tend\nchr1\tNA\t90\nchr1\t0\t90\n", {}, "line 2"),
        ("chr1\t0\t90\n", {"upstream": 500}, "needs each gene's strand"),
        ("chr1\t0\t90\n", {"upstream": 5, "around": 5}, "not both"),
        ("1\tx\tgene\t9\t90\t.\t-\t.\tID=g1\n1\tx\tgene\t95", {}, "line 2.*nine columns"),
    ],
)
def test_regions_that_do_not_fit_are_explained(saved, genome, text, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.read_regions(saved(text), genome, **options)


def test_a_few_rows_off_the_genome_are_named(saved, genome):
    with pytest.warns(gs.GenesiftWarning) as caught:
        found = gs.read_regions(saved("chr1\t0\t90\nchr2\t950\t1020\nchrUn\t0\t90\n"), genome)
    assert found.tolist() == [ONE[:90], TWO[950:]]
    assert ["chr2:950-1020" in str(caught[0].message), "chrUn" in str(caught[1].message)] == [
        True
    ] * 2


def test_regions_without_a_genome_and_a_genome_that_is_none(cli, saved):
    saved("chr1\t0\t90\n", "peaks.bed")
    assert "need --genome" in cli("motif", "peaks.bed", status=1).stderr
    assert "not FASTA" in cli("motif", "peaks.bed", "--genome", "peaks.bed", status=1).stderr


@pytest.mark.parametrize(
    "header",
    [None, "g{n}::chr1:{a}-{b}({s})", "chr1:{a1}-{b}{rc}", "hg19_chr1_{a1}_{b}_{s}"],
)
def test_sites_equal_the_genome_at_their_coordinates(cli, saved, tmp_path, header):
    pieces = planted("TGCATTAGCC", count=40, length=100)[0]
    chromosome = "".join(pieces)
    saved(f">chr1\n{chromosome}\n", "genome.fa")
    rows = [(n, 100 * n, 100 * n + 100, "+-"[n % 2]) for n in range(40)]
    if header is None:
        saved("".join(f"1\t{a}\t{b}\tg{n}\t0\t{s}\n" for n, a, b, s in rows))
    else:
        records = (
            f">{header.format(n=n, a=a, a1=a + 1, b=b, s=s, rc='/rc' * (s == '-'))}\n"
            f"{reverse_complement(pieces[n]) if s == '-' else pieces[n]}\n"
            for n, a, b, s in rows
        )
        saved("".join(records))
    cli("motif", "input", *["--genome", "genome.fa"] * (header is None), "-o", "out")
    bed = pd.read_csv(tmp_path / "out" / "sites.bed", sep="\t", header=None)
    words = [
        (str if strand == "+" else reverse_complement)(chromosome[start:end])
        for _, start, end, _, _, strand in bed.itertuples(index=False)
    ]
    assert (set(bed[0]), set(bed[5])) == ({"chr1"}, {"+", "-"})
    assert words == list(pd.read_csv(tmp_path / "out" / "sites.tsv", sep="\t").site)
