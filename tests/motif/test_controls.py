import numpy as np
import pytest

import genesift as gs
from oracles.motifs import planted, reverse_complement

PLAIN = "TGACTCATGC"


def holds(motif, word):
    return word in motif.consensus or reverse_complement(word) in motif.consensus


def joined(*halves):
    return list(map("".join, zip(*halves, strict=True)))


@pytest.mark.parametrize("model", ["zoops", "any"])
def test_a_motif_that_the_controls_share_does_not_count(model):
    shared = "CCGTTAAGCTAGGCAT"

    def sequences(own, count, seed):
        left = planted(shared, count=count, length=150, seed=seed)[0]
        return joined(left, planted(own, count=count, length=150, seed=seed + 1)[0])

    cases, controls = sequences(PLAIN, 40, 0), sequences("N", 200, 2)
    assert holds(gs.find_motifs(cases, motifs=1, model=model)[0], shared)
    found = gs.find_motifs(cases, controls=controls, model=model)
    assert holds(found[0], PLAIN)
    assert found[0].enrichment > 5
    assert [motif.significant for motif in found].count(True) == 1
    assert all(each.enrichment > 1 and each.share >= each.background_share for each in found)


def test_a_rare_enriched_motif_leads_a_common_one_that_is_barely_enriched():
    def sequences(count, tracts, elements, seed):
        left = planted("AAGAAAAGGAAGA", count=count, length=250, share=tracts, seed=seed)[0]
        right = planted(
            "TTCTAGAAC", count=count, length=250, share=elements, noise=0, seed=seed + 1
        )
        return joined(left, right[0][::-1])

    found = gs.find_motifs(sequences(51, 0.6, 1 / 3, 0), controls=sequences(1000, 0.4, 0.02, 2))
    assert [motif.significant for motif in found].count(True) == 1
    assert holds(found[0], "TTCTAGAA")
    assert found[0].share == pytest.approx(1 / 3, abs=0.04)
    assert found[0].background_share == pytest.approx(0.025, abs=0.015)


def test_a_wide_motif_counts_against_few_controls():
    cases = planted("TGTGATCTAGCTCACA", count=12, length=100, noise=0.12)[0]
    controls = planted("N", count=12, length=100, seed=1)[0]
    assert gs.find_motifs(cases, controls=controls, motifs=1)[0].significant


@pytest.mark.parametrize(("length", "gc"), [(200, 0.35), (40, 0.6), (3000, 0.6)])
def test_controls_of_another_length_or_composition_make_no_motif(length, gc):
    cases = planted("N", count=400, length=200, gc=0.6)[0]
    controls = planted("N", count=400, length=length, gc=gc, seed=1)[0]
    assert not any(each.significant for each in gs.find_motifs(cases, controls=controls, motifs=1))


def test_the_order_of_the_controls_and_the_threads_change_nothing(simd_level):
    cases, controls = planted(PLAIN, count=30, length=100)[0], planted("N", count=300, length=90)[0]
    one, other = (
        gs.find_motifs(cases, controls=controls[::step], threads=threads).result.tables()
        for step, threads in ((1, 1), (-1, 3))
    )
    assert [table.to_csv() for table in one.values()] == [each.to_csv() for each in other.values()]


def test_pum2_is_found_against_its_controls(shared):
    found = gs.find_motifs(shared / "motif/pum2.fa", controls=shared / "motif/pum2.controls.fa")
    assert found[0].consensus in ("UGUAAAUA", "UGUAUAUA")
    assert found[0].pattern.startswith("UGUANAU")
    assert not found[0].matches


@pytest.fixture(scope="module")
def yeast(shared):
    return gs.read_regions(shared / "yeast/genes.bed", shared / "yeast/genome.fa.gz", upstream=500)


def test_random_gene_lists_give_no_significant_motif(yeast):
    generator = np.random.default_rng(1)
    lists = (
        generator.choice(yeast.index, size, replace=False) for size in [15, 50, 200, 30, 80] * 2
    )
    runs = (gs.find_motifs(yeast, genes=genes, motifs=1) for genes in lists)
    assert sum(motif.significant for found in runs for motif in found) <= 1


def test_chaperones_have_the_heat_shock_element(shared, yeast):
    sets = (line.split("\t") for line in (shared / "yeast/go.gmt").read_text().splitlines())
    genes = next(cells[2:] for cells in sets if cells[0].startswith("GO:0042026"))
    best = gs.find_motifs(yeast, genes=genes, motifs=1)[0]
    assert best.significant
    assert holds(best, "TTCTAGAA")
