"""The pair scan against PLINK and fast-select's MDR, and the default `select`, on one thread."""

import shutil
import subprocess
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import genesift as gs
from harness import SHARED, Row, added_megabytes, command, ratio, seconds
from workloads import Data, Shape


def genotypes(genes, samples=80):
    values = np.random.default_rng(0).integers(0, 3, (samples, genes), dtype=np.uint8)
    return values, np.arange(samples) % 2


def expression(genes, classes=2, samples=80):
    return np.random.default_rng(0).normal(size=(samples, genes)), np.arange(samples) % classes


def scan(table, permutations=0):
    gs.find_pairs(*table, permutations=permutations, transform="none", threads=1)


def against_mdr(genes, samples, target=None):
    from fast_select import MDR

    mdr = MDR(k=2, cv=2, backend="cpu")
    mdr.fit(*genotypes(10))  # Compiles it.
    table = genotypes(genes, samples)
    ours, theirs = seconds(partial(scan, table)), seconds(partial(mdr.fit, *table), repeats=1)
    job = f"Pair scan, {genes:,} genes × {samples:,} samples"
    return ratio(job, "fast-select MDR, 2 folds", ours, theirs, target)


def against_plink(folder):
    """Both as whole commands, on the same files."""

    def plink(*words):
        subprocess.run(["plink1.9", *words, "--silent", "--threads", "1"], check=True, cwd=folder)

    plink("--dummy", "2000", "10000", "--seed", "1", "--make-bed", "--out", "snps")
    samples = [line.split() for line in (folder / "snps.fam").read_text().splitlines()]
    (folder / "y.tsv").write_text("sample\tclass\n" + "".join(f"{s[1]}\t{s[5]}\n" for s in samples))
    words = ("pairs", folder / "snps.bed", "--labels", folder / "y.tsv", "--permutations", 0)
    ours = seconds(partial(command, *words, "--threads", 1), 1)
    theirs = seconds(partial(plink, "--bfile", "snps", "--fast-epistasis", "--allow-no-sex"), 1)
    return ratio("Pair scan, 10,000 SNPs × 2,000", "plink1.9 --fast-epistasis", ours, theirs, 2)


def whole_command(job, name, *words):
    taken = seconds(partial(command, job, *words, "--threads", 1), 1)
    return Row(f"Default `{job}`, {name}", "", taken, unit="s")


def on_generated_table(job, shape, folder):
    data = Data(shape, folder)
    data.X.T.rename_axis("gene").to_csv(folder / "x.tsv", sep="\t", float_format="%.5g")
    data.y.rename("class").rename_axis("sample").to_csv(folder / "y.tsv", sep="\t")
    name = f"{shape}{' counts' * shape.counts}, {shape.classes} classes"
    return whole_command(job, name, folder / "x.tsv", "--labels", folder / "y.tsv")


def select(table):
    gs.select_genes(*table, permutations=1, threads=1)


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if shutil.which("plink1.9"):
            yield against_plink(folder)
        small = Shape(25_000, 24, counts=True)
        for shape in (small, Shape(20_000, 80), Shape(20_000, 500, classes=5)):
            yield on_generated_table("select", shape, folder)
        yield on_generated_table("pairs", small, folder)
    if SHARED.is_dir():
        snps, cells = SHARED / "genotypes/2w20_h01.tsv.gz", SHARED / "studies/kang_counts.h5ad"
        yield whole_command("select", "20 SNPs × 1,600", snps, "--label-column", "target")
        words = ("--label-column", "cluster_id", "--no-group")
        yield whole_command("select", "1,267 genes × 1,556 cells, not pooled", cells, *words)
    if find_spec("fast_select"):
        yield against_mdr(5000, 80, target=30)
    taken = seconds(partial(scan, expression(5000, 4), 99), repeats=1)
    yield Row("Pair scan with 99 permutations, 5,000 × 80, 4 classes", "", taken, unit="s")
    megabytes = added_megabytes(partial(expression, 20_000, samples=1000), select)
    yield Row("Default `select`, 20,000 × 1,000: added memory", "", megabytes, 1800, "MB", True)
