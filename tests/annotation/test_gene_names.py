"""Symbols from the files that people have, in tables, findings and figures."""

import io

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from support import noise, table_of

IDS = [f"ENSG{number:011}" for number in range(30)]
SYMBOLS = {gene: f"SYM{number}" for number, gene in enumerate(IDS[:20])}


def lines(template, header=""):
    return header + "".join(template.format(id=id_, s=symbol) for id_, symbol in SYMBOLS.items())


FEATURE = "1\thavana\t{}\t10\t90\t.\t+\t.\t"
FILES = {
    "bare": lines("{id}\t{s}\n"),
    "symbol first": lines("{s},{id}\n", "Symbol,Ensembl\n"),
    "biomart": lines(
        "ENST1\t{id}.7\tA title\t\nENST2\t{id}.7\tA title\t{s}\n",
        "Transcript stable ID\tGene stable ID version\tGene description\tGene name\n",
    ),
    "biomart, not human": lines("{id}\t{s}\t\n", "Gene stable ID\tGene name\tHGNC symbol\n"),
    "write.table": lines('"7" "{id}" "{s}"\n', '"ENSEMBL" "SYMBOL"\n'),
    "10x": lines("{id}\t{s}\tGene Expression\n"),
    "flybase": lines(FEATURE.format("gene") + 'gene_id "{id}"; gene_symbol "{s}";\n'),
    "chip": lines("{id}\t{s}\tA title\n", "Probe Set ID\tGene Symbol\tGene Title\n")
    + f"{IDS[25]}\t---\t---\n",
    "platform": lines(
        "{id}\tA title\t{s} /// OTHER\n",
        "^PLATFORM = GPL1\n!Platform_title = A chip\n#ID = probe\n!platform_table_begin\n"
        "ID\tGENE_NAME\tGENE_SYMBOL\n",
    )
    + "!platform_table_end\n",
    "gtf": lines(
        FEATURE.format("exon") + 'gene_id "{id}.3"; transcript_id "T{s}"; gene_name "{s}";\n',
        "##provider: GENCODE\n",
    ),
    "gff3": lines(
        FEATURE.format("gene")
        + "ID=gene:{id};Name={s};biotype=protein_coding\n"
        + FEATURE.format("mRNA")
        + "ID=transcript:T{s};Parent=gene:{id};Name={s}-201\n",
        "##gff-version 3\n",
    ),
}


@pytest.fixture
def study():
    X, y = noise((10, 10), len(IDS))
    X[:, :6] += 5 * y[:, None]
    return pd.DataFrame(X, [f"s{number}" for number in range(20)], IDS), y


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_of_file_gives_the_symbols(kind, study, saved):
    assert gs.annotation.with_gene_names(study[0], saved(FILES[kind])).symbols == SYMBOLS


def test_a_file_of_other_ids_shows_both_kinds(study, saved):
    with pytest.raises(gs.DataError, match=r"ENSG00000000000.*1007_s_at"):
        gs.annotation.with_gene_names(study[0], saved("1007_s_at\tDDR1\n1053_at\tRFC2\n"))


def test_a_file_with_no_symbol_column_lists_its_columns(study, saved):
    with pytest.raises(gs.DataError, match=r'line 1.*"id", "start", "end"'):
        gs.annotation.with_gene_names(study[0], saved(lines("{id}\t1\t2\n", "id\tstart\tend\n")))


def test_symbols_stand_beside_ids_in_tables_and_replace_them_elsewhere(study):
    result = gs.select_genes(*study, gene_names=SYMBOLS)
    genes = result.genes.set_index("gene")
    assert genes["symbol"].to_dict() == dict.fromkeys(IDS, "") | SYMBOLS
    assert genes["symbol"].iloc[0] in result.finding()
    assert "ENSG" not in result.finding()
    clusters = gs.qt_clusters(study[0], of="genes", threshold=0.7, gene_names=SYMBOLS)
    assert clusters.summary["center_symbol"][0] == SYMBOLS[clusters.summary["center"][0]]
    for figure in (result.plot("heatmap"), clusters.plot("cluster")):
        figure.savefig(drawn := io.StringIO(), format="svg")
        assert "SYM" in drawn.getvalue()
        assert "ENSG" not in drawn.getvalue()


def test_commands_take_a_file_and_find_a_gene_by_its_symbol(study, saved, cli):
    table = saved(study[0].T.to_csv(sep="\t"), "table.tsv")
    options = ("--gene-names", saved(FILES["gtf"]), "--threshold", 0.7)
    found = table_of(cli("neighbors", table, "--around", "sym2", *options))
    assert found["id"][0] == IDS[2]
    np.testing.assert_array_equal(found["symbol"], found["id"].map(SYMBOLS))
