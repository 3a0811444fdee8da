"""Quantifiers' folders, long tables, 10x folders and PLINK files: whole or damaged."""

from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from dialects import Rows, saved
from mutate import damaged

import genesift as gs

_HEADERS = {
    "{}/quant.sf": "Name Length EffectiveLength TPM NumReads",
    "{}/abundance.tsv": "target_id length eff_length est_counts tpm",
    "{}.genes.results": "gene_id transcript_id(s) length effective_length expected_count TPM FPKM",
}
Files = dict[str, bytes]


def pipelines(rng: Random, folder: Path) -> None:
    samples = [f"s{n}" for n in range(rng.choice((2, 3, 6)))]
    genes = [f"ENST0{n}" for n in range(rng.choice((3, 8, 40)))]
    values = [[rng.randrange(3) for _ in genes] for _ in samples]
    kind = rng.choice((_quantified, _quantified, _counted, _long, _long, _tenx, _raw))
    files, name = kind(rng, samples, genes, values)
    options: dict[str, Any] = {"threads": 1}
    if is_damaged := rng.random() < 0.7:
        if kind is _quantified and rng.random() < 0.5:
            files["map"] = saved(rng, [[gene, f"G{gene[-1]}"] for gene in genes], ",")
            options["tx2gene"] = folder / "map"
        victim = rng.choice(sorted(files))
        files[victim] = damaged(rng, files[victim])
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    X = gs.read_expression(folder / name, **options)
    assert X.size
    assert X.index.is_unique
    assert X.columns.is_unique
    assert not np.isinf(X.to_numpy()).any()
    if not is_damaged:
        assert X.shape == (len(samples), len(genes)), "shape"
        assert X.loc[samples, genes].to_numpy().tolist() == values, "values"


def _text(rows: Rows, separator: str = "\t") -> bytes:
    return "".join(separator.join(row) + "\n" for row in rows).encode()


def _quantified(rng: Random, samples, genes, values) -> tuple[Files, str]:
    pattern, files = rng.choice(sorted(_HEADERS)), {}
    header = _HEADERS[pattern].split()
    for sample, counts in zip(samples, values, strict=True):
        rows = [
            [gene, *(str(n) if "count" in h or "Reads" in h else "7.5" for h in header[1:])]
            for gene, n in zip(genes, counts, strict=True)
        ]
        rng.shuffle(rows)
        files["in/" + pattern.format(sample)] = saved(rng, [header, *rows], "\t", titled=False)
    return files, "in"


def _counted(rng: Random, samples, genes, values) -> tuple[Files, str]:
    is_star, files = rng.random() < 0.5, {}
    for sample, counts in zip(samples, values, strict=True):
        rows = [[g, str(n), *["1", "1"] * is_star] for g, n in zip(genes, counts, strict=True)]
        rows = [["N_unmapped", *"555"], *rows] if is_star else [*rows, ["__no_feature", "5"]]
        files[f"in/{sample}.txt"] = _text(rows)
    return files, "in"


def _long(rng: Random, samples, genes, values) -> tuple[Files, str]:
    rows = [
        [sample, gene, str(n)]
        for sample, counts in zip(samples, values, strict=True)
        for gene, n in zip(genes, counts, strict=True)
    ]
    rng.shuffle(rows)
    order = rng.sample(range(3), 3)
    rows = [[row[at] for at in order] for row in (["sample", "gene", "count"], *rows)]
    return {"long": saved(rng, rows, rng.choice("\t,; "))}, "long"


def _tenx(rng: Random, samples, genes, values) -> tuple[Files, str]:
    entries = [[g + 1, s + 1, n] for (s, g), n in np.ndenumerate(values) if n]
    rows = [[len(genes), len(samples), len(entries)], *entries]
    matrix = _text([list(map(str, row)) for row in rows], " ")
    return {
        "in/matrix.mtx": b"%%MatrixMarket matrix coordinate integer general\n" + matrix,
        "in/features.tsv": _text([[gene, "A", "Gene Expression"] for gene in genes]),
        "in/barcodes.tsv": _text([[sample] for sample in samples]),
    }, "in"


def _raw(rng: Random, samples, genes, values) -> tuple[Files, str]:
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", *(f"{gene}_A" for gene in genes)]
    rows = [["f", s, *"0012", *map(str, n)] for s, n in zip(samples, values, strict=True)]
    return {"x.raw": _text([header, *rows], rng.choice("\t "))}, "x.raw"
