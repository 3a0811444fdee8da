"""What pipelines write: quantifiers' folders, single-cell data, genotypes and Parquet."""

import gzip
import io
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import genesift as gs

SAMPLES = ["ko_1", "ko_2", "knockout", "wt"]
TRANSCRIPTS = [f"ENST{n:05}.{n % 3 + 1}" for n in range(40)]
GENE_OF = [f"ENSG{n // 3:05}" for n in range(40)]
COLUMNS = {
    "salmon": ("{}/quant.sf", "Name=id Length=bases EffectiveLength=length TPM=tpm NumReads=n"),
    "kallisto": (
        "{}/out/abundance.tsv",
        "target_id=id length=bases eff_length=length est_counts=n tpm=tpm",
    ),
    "rsem": (
        "{}.isoforms.results",
        "transcript_id=id gene_id=gene length=bases effective_length=length expected_count=n "
        "TPM=tpm FPKM=tpm IsoPct=tpm",
    ),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def quantified(folder, kind):
    """Writes each sample's file, and returns their paths and samples × transcripts of counts."""
    random, (pattern, columns) = np.random.default_rng(1), COLUMNS[kind]
    counts = (random.gamma(1, 90, (4, 40)) * (random.random((4, 40)) < 0.5)).round(2)
    counts[:, :3] = 0
    for sample, n in zip(SAMPLES, counts, strict=True):
        length = (np.arange(40) * 70 + random.uniform(200, 300, 40)).round(2)
        tpm = (1e6 * n / length / (n / length).sum()).round(4)
        known = {"id": TRANSCRIPTS, "gene": GENE_OF, "bases": 999, "length": length}
        known |= {"n": n, "tpm": tpm}
        frame = {name: known[key] for name, key in (each.split("=") for each in columns.split())}
        write(folder / pattern.format(sample), pd.DataFrame(frame).to_csv(sep="\t", index=False))
        write(folder / sample / "logs" / "run.log", "done\n")
    return [folder / pattern.format(s) for s in SAMPLES], pd.DataFrame(counts, SAMPLES, TRANSCRIPTS)


def assert_same(found, expected, **options):
    pd.testing.assert_frame_equal(
        found, expected.astype(float), check_names=False, check_like=True, **options
    )


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_folder_gives_each_sample_its_counts(tmp_path, kind):
    files, counts = quantified(tmp_path, kind)
    assert_same(gs.read_expression(tmp_path), counts)
    assert_same(gs.read_expression(files[0]).set_axis(["ko_1"]), counts[:1])
    assert np.allclose(gs.read_expression(tmp_path, layer="TPM").sum(axis=1), 1e6)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with tximport")
def test_transcripts_are_summed_as_tximport_sums_them(tmp_path):
    genes = pd.DataFrame({"tx": TRANSCRIPTS, "gene": GENE_OF})[:-2]
    genes.to_csv(tmp_path / "exact.csv", index=False)
    loose = genes.assign(tx=genes.tx.str[:9])[["gene", "tx"]]
    loose.to_csv(tmp_path / "loose.tsv", sep="\t", header=False, index=False)
    script = "library(tximport);"
    for kind in COLUMNS:
        files = ",".join(f'"{file}"' for file in quantified(tmp_path / kind, kind)[0])
        script += (
            f'write.csv(tximport(c({files}), "{kind}", tx2gene = read.csv("exact.csv"), '
            f'countsFromAbundance = "lengthScaledTPM", dropInfReps = TRUE)$counts, "{kind}.csv");'
        )
    write(tmp_path / "oracle.R", script.replace(";", "\n"))
    subprocess.run(["Rscript", "oracle.R"], cwd=tmp_path, check=True, capture_output=True)
    for kind in COLUMNS:
        expected = pd.read_csv(tmp_path / f"{kind}.csv", index_col=0).T.set_axis(SAMPLES)
        for tx2gene in ("exact.csv", "loose.tsv"):
            found = gs.read_expression(tmp_path / kind, tx2gene=tmp_path / tx2gene)
            assert_same(found, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("forward", "reverse", "expected"), [(50, 48, 100), (97, 2, 97), (1, 96, 96)]
)
def test_the_strand_of_star_counts_follows_the_totals(tmp_path, forward, reverse, expected):
    for sample in SAMPLES:
        rows = f"N_unmapped\t9\t9\t9\nN_noFeature\t1\t900\t900\ng\t100\t{forward}\t{reverse}\n"
        write(tmp_path / f"{sample}_ReadsPerGene.out.tab", rows)
    assert gs.read_expression(tmp_path).to_dict() == {"g": dict.fromkeys(SAMPLES, expected)}
    assert gs.read_expression(tmp_path, layer="stranded_first")["g"].tolist() == [forward] * 4


def test_htseq_files_merge_by_id_and_a_run_records_each(tmp_path, cli):
    write(tmp_path / "in/a.htseq.counts", "g\t1\nh\t2\ni\t3\n__no_feature\t9\n")
    write(tmp_path / "in/b.htseq.counts", "h\t5\ng\t4\ni\t6\n__no_feature\t9\n")
    write(tmp_path / "in/sheet.tsv", "sample\tclass\na\t0\nb\t1\n")
    expected = pd.DataFrame([[1, 2, 3], [4, 5, 6]], list("ab"), list("ghi"))
    assert_same(gs.read_expression(tmp_path / "in"), expected)
    cli("inspect", "in", "--labels", "in/sheet.tsv", "-o", "out")
    assert len(json.loads((tmp_path / "out/run.json").read_text())["inputs"]) == 3


def test_mixed_kinds_other_genes_and_no_files_are_refused(tmp_path):
    with pytest.raises(gs.DataError, match="no files of Salmon"):
        gs.read_expression(tmp_path)
    files, _ = quantified(tmp_path, "salmon")
    files[1].write_text(files[1].read_text().replace("ENST00007", "ENST99999"))
    with pytest.raises(gs.DataError, match=r"ko_2.* different gene lists .*ENST99999"):
        gs.read_expression(tmp_path)
    files[1].write_text("")
    with pytest.raises(gs.DataError, match=r"ko_2.* is named like the samples' files"):
        gs.read_expression(tmp_path)
    quantified(tmp_path, "salmon"), quantified(tmp_path, "kallisto")
    with pytest.raises(gs.DataError, match=r"mixes kinds of files: 4 kallisto .*4 Salmon"):
        gs.read_expression(tmp_path)


def test_h5ad_layers_are_listed_and_chosen(tmp_path):
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(sparse.csc_matrix(np.eye(3, 4) * 5))
    data.raw = data
    data = data[:, :2].copy()
    data.layers["counts"] = np.full((3, 2), 7)
    data.write_h5ad(path := tmp_path / "x.h5ad")
    found = gs.inspect_table(path)
    assert (found.layers, found.matrix.sparse.nnz) == (("X", "raw", "counts"), 2)
    assert gs.read_expression(path, layer="raw").sum().tolist() == [5, 5, 5, 0]
    assert gs.read_expression(path, layer="counts").sum().tolist() == [21, 21]


def test_an_anndata_in_memory_keeps_its_symbols():
    anndata = pytest.importorskip("anndata")
    var = pd.DataFrame({"gene_symbols": ["TP53", None]}, ["E1", "E2"])
    assert gs.inspect_table(anndata.AnnData(np.eye(2), var=var)).matrix.symbols == {"E1": "TP53"}


def test_an_h5ad_file_that_another_program_has_locked_is_read(tmp_path):
    anndata, fcntl = pytest.importorskip("anndata"), pytest.importorskip("fcntl")
    anndata.AnnData(np.eye(2)).write_h5ad(path := tmp_path / "x.h5ad")
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert gs.read_expression(path).shape == (2, 2)


@pytest.mark.parametrize("prefix", ["", "GSM1_"])
def test_a_10x_folder_stays_sparse_and_keeps_only_its_genes(tmp_path, prefix):
    mmwrite(text := io.BytesIO(), sparse.coo_array([[1, 0], [0, 2], [9, 9]]))
    (tmp_path / f"{prefix}matrix.mtx.gz").write_bytes(gzip.compress(text.getvalue()))
    features = "E1\tTP53\tGene Expression\nE2\tACTB\tGene Expression\nCD3\tCD3\tAntibody Capture\n"
    write(tmp_path / f"{prefix}features.tsv", features)
    write(barcodes := tmp_path / f"{prefix}barcodes.tsv", "AAAC-1\nAAAG-1\n")
    found = gs.inspect_table(tmp_path)
    assert_same(found.table, pd.DataFrame([[1, 0], [0, 2]], ["AAAC-1", "AAAG-1"], ["E1", "E2"]))
    assert (found.matrix.sparse.nnz, found.matrix.symbols) == (2, {"E1": "TP53", "E2": "ACTB"})
    for damage in (b"\rx", b"\n1 x\n", b"\0\n"):
        cut = text.getvalue().rstrip()[:-6] + damage
        (tmp_path / f"{prefix}matrix.mtx.gz").write_bytes(cut)
        with pytest.raises(gs.DataError, match="cut short or damaged"):
            gs.read_expression(tmp_path)
    write(barcodes, "AAAC-1\n")
    with pytest.raises(gs.DataError, match="3 features × 1 barcode"):
        gs.read_expression(tmp_path)


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="needs PLINK 1.9")
def test_plink_and_vcf_files_give_one_table(tmp_path):
    pytest.importorskip("bed_reader"), pytest.importorskip("cyvcf2")
    calls = np.random.default_rng(2).choice([0, 1, 2, 3], (21, 9), p=[0.6, 0.2, 0.1, 0.1])
    pairs = np.array(["G G", "A G", "A A", "0 0"])[calls]
    rows = (f"p{n} p{n} 0 0 1 {n % 2 + 1} {' '.join(row)}\n" for n, row in enumerate(pairs))
    write(tmp_path / "x.ped", "".join(rows))
    write(tmp_path / "x.map", "".join(f"1 rs_{n} 0 {n + 1}\n" for n in range(9)))
    for output in ("--make-bed", "--recode A", "--recode vcf"):
        command = f"plink1.9 --file x {output} --out x --memory 100 --threads 1"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    expected = pd.DataFrame(calls).mask(calls == 3).add_prefix("rs_").add_prefix("p", axis=0)
    for ending in ("bed", "raw", "vcf"):
        found = gs.inspect_table(tmp_path / f"x.{ending}")
        assert_same(found.table, expected)
        assert found.matrix.genotypes.itemsize == 1
        assert found.classes == ({} if ending == "vcf" else {"case": 10, "control": 11})
    assert gs.read_labels(tmp_path / "x.fam", samples=["p1", "p0"]).tolist() == ["case", "control"]
    (tmp_path / "x.bed").write_bytes((tmp_path / "x.bed").read_bytes()[:-1])
    with pytest.raises(gs.DataError, match="does not fit"):
        gs.read_expression(tmp_path / "x.bed")


def test_vcf_calls_of_every_form(saved):
    pytest.importorskip("cyvcf2")
    text = (
        '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c d\n"
        "X 5 . A C,G . . . GT 1|2 1 ./1 0/2\nX 9 rs1 A C . . . GT 0 1 . 0\n"
    ).replace(" ", "\t")
    expected = pd.DataFrame({"X:5": [2, 2, None, 1], "rs1": [0, 2, None, 0]}, list("abcd"))
    assert_same(gs.read_expression(saved(gzip.compress(text.encode()))), expected)
    with pytest.raises(gs.DataError, match="cut short"):
        gs.read_expression(saved(text[:-5]))


@pytest.mark.parametrize("has_index", [True, False])
def test_parquet_is_read_as_a_text_table_is(tmp_path, has_index):
    pytest.importorskip("pyarrow")
    table = pd.DataFrame({"s1": [0.1 + 0.2, np.nan], "s2": [1, 2]}, ['g"1', "007"])
    stored = table.assign(Length=[500, 900]).rename_axis("gene")
    (stored if has_index else stored.reset_index()).to_parquet(path := tmp_path / "x")
    assert_same(gs.read_expression(path).T, table, check_exact=True)
