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
        ({"genes": pd.Series({"G1": 1, "G2": 2})}, "Pick one from 1 to 2"),
        ({"genes": pd.Series({"G1": 1, "G2": 2}), "cluster": 3}, "no cluster 3"),
    ],
)
def test_a_wrong_choice_is_explained(promoters, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.find_motifs(promoters, **options)
