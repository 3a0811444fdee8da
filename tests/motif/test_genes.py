import pandas as pd
import pytest

import genesift as gs
from oracles.motifs import planted, reverse_complement

PLAIN = "TGACTCATGC"


@pytest.fixture(scope="module")
def promoters():
    sequences, _ = planted(PLAIN, count=100, length=200, share=0.25)
    return {f"ENSG{number:011d}.2|G{number}": each for number, each in enumerate(sequences)}


def test_every_form_of_a_cluster_gives_its_promoters_against_the_rest(promoters):
    names = list(promoters)
    labels = pd.Series([2] * 25 + [1] * 50 + [0] * 25, index=names)
    inside, outside = (
        {name: promoters[name] for name in part} for part in (names[:25], names[25:])
    )
    expected = gs.find_motifs(inside, controls=outside, motifs=1)
    assert expected[0].consensus in (PLAIN, reverse_complement(PLAIN))
    for options in (
        {"genes": names[:25]},
        {"genes": [f"g{number}" for number in range(25)]},
        {"genes": [name.split(".")[0] for name in names[:25]]},
        {"genes": labels, "cluster": 2},
        {"genes": pd.DataFrame({"id": names, "cluster": labels.tolist()}), "cluster": 2},
    ):
        found = gs.find_motifs(promoters, motifs=1, **options)
        assert found[0].score == expected[0].score
        assert found[0].sites.equals(expected[0].sites)


@pytest.mark.parametrize("mark", ["(+)", "(-)", "()", "::chr1:100-300(+)"])
def test_what_bedtools_adds_to_a_name_is_ignored(promoters, mark):
    marked = {name + mark: sequence for name, sequence in promoters.items()}
    for genes in (list(promoters)[:25], [f"G{number}" for number in range(25)]):
        assert gs.find_motifs(marked, genes=genes, motifs=1).result.parameters["sequences"] == 25


def test_genes_find_their_promoters_through_symbols(promoters):
    probes = {f"{number}_at": f"G{number}" for number in range(25)}
    table = pd.DataFrame({"id": list(probes), "cluster": 1, "symbol": list(probes.values())})
    by_id = {name.split("|")[0]: sequence for name, sequence in promoters.items()}
    symbols = dict(name.replace(".2", "").split("|") for name in promoters)
    for sequences, options in (
        (promoters, {"genes": table}),
        (promoters, {"genes": list(probes), "gene_names": probes}),
        (by_id, {"genes": list(probes.values()), "gene_names": symbols}),
    ):
        assert gs.find_motifs(sequences, motifs=1, **options).result.parameters["sequences"] == 25


def test_every_large_cluster_is_searched_against_the_rest(cli, saved, tmp_path):
    words = {1: "TTACGCGTAA", 2: "N", 3: "CCACGTGG", 4: "N", 0: "N"}
    sizes = {1: 30, 2: 40, 3: 25, 4: 9, 0: 200}
    promoters, labels = {}, {}
    for cluster, word in words.items():
        for number, each in enumerate(
            planted(word, count=sizes[cluster], length=200, seed=cluster)[0]
        ):
            promoters[f"g{cluster}_{number}"], labels[f"g{cluster}_{number}"] = each, cluster
    saved("".join(f">{name}\n{each}\n" for name, each in promoters.items()), "promoters.fa")
    saved(
        "id\tcluster\n" + "".join(f"{gene}\t{at}\n" for gene, at in labels.items()), "clusters.tsv"
    )
    saved("set\tp_value\tq_value\tcluster\nS phase\t0\t0\t1\nother\t0.3\t0.9\t3\n", "gene_sets.tsv")
    cli("motif", "promoters.fa", "--genes", "clusters.tsv", "-o", "out", report=True)

    motifs, clusters, left_out = (
        pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t", keep_default_na=False)
        for name in ("motifs", "by_cluster", "left_out")
    )
    assert sorted(motifs.cluster[motifs.significant]) == [1, 3]
    assert clusters.iloc[:, :3].to_numpy().tolist() == [
        [1, 30, "S phase"],
        [2, 40, ""],
        [3, 25, ""],
    ]
    assert list(left_out.id) == [f"g4_{number}" for number in range(9)]
    alone = gs.find_motifs(promoters, genes=pd.Series(labels), cluster=3)[0]
    assert alone.score == pytest.approx(motifs.score[motifs.cluster == 3].max())
    assert "Known motifs" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_the_case_of_a_strand_suffix(shared):
    folder = shared / "faults" / "strand_suffix"
    found = gs.find_motifs(folder / "p.fa", genes=(folder / "genes.txt").read_text().split())
    assert found[0].consensus in ("TGACGTCATT", "AATGACGTCA")
    assert (len(found[0].sites), found[0].significant) == (30, True)


def test_genes_without_a_promoter_are_named(promoters):
    with pytest.warns(gs.GenesiftWarning, match='1 of 4 genes: "absent"'):
        found = gs.find_motifs(promoters, genes=["G1", "G2", "G3", "absent"])
    assert found.result.left_out.to_numpy().tolist() == [["absent", "no promoter"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genes": ["other"]}, "None of the genes"),
        ({"genes": []}, "empty"),
        ({"genes": "G1"}, "list of ids"),
        ({"cluster": 1}, "cluster needs genes"),
        ({"genes": ["G1"], "cluster": 1}, "plain list"),
        ({"genes": pd.Series({"G1": 1, "G2": 2})}, "No cluster has 10 promoters"),
        ({"genes": ["G1", *map(str, range(20))]}, "Only 1 of the genes"),
        ({"genes": pd.Series({"G1": 1, "G2": 2}), "cluster": 3}, "no cluster 3"),
    ],
)
def test_a_wrong_choice_is_explained(promoters, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.find_motifs(promoters, **options)
