"""Expression tables: a known one must come back as it was, or be refused."""

import io
import zipfile
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from dialects import Rows, sample_names, saved
from mutate import damaged

import genesift as gs

CASES = Path(__file__).parents[1] / "tests" / "data" / "cases"
_IDS = (
    "G{}",
    "ENSG0000{}.4",
    "{}_at",
    "A{}|71{}",
    "HLA-{}",
    "7{}",
    "chr1:{}-9{}",
    "a {}",
    "P{};Q{}",
)
_DESCRIPTIONS = (
    *("kinase {}", "subunit, type {}", "protein;{}", "5' end of {}", 'the "{}" antigen'),
    *("a; b; {}", "sp|P{}|X", "factor {} 2", "EC 1.1.{}", "ORF{},1"),
)


def tables(rng: Random, folder: Path) -> None:
    path, dice = folder / "table", rng.random()
    if dice < 0.55:
        content, genes, samples, values = known_table(rng)
        path.write_bytes(content)
        X = gs.read_expression(path, missing_code="blank")
        assert X.index.tolist() == samples, "samples"
        assert X.columns.tolist() == genes, "genes"
        assert np.array_equal(X.T, values, equal_nan=True), "values"
        return
    if dice < 0.555:
        path.write_bytes(_damaged_workbook(rng))
    else:
        path.write_bytes(damaged(rng, known_table(rng)[0] if dice < 0.9 else rng.choice(_cases())))
    X = gs.read_expression(
        path,
        samples_in_rows=rng.choice((None, None, None, True)),
        merge_repeats=rng.choice((None, None, "mean", "sum")),
        label_column=rng.choice((None, None, None, "class")),
    )
    assert X.size
    assert X.index.is_unique
    assert X.columns.is_unique
    assert not np.isinf(X.to_numpy()).any()


def known_table(rng: Random) -> tuple[bytes, list[str], list[str], list[list[float]]]:
    """A file, perhaps with a fault that a reader can see, and its genes, samples and values."""
    height, width = rng.choice((2, 3, 5, 12, 12, 30, 230)), rng.choice((1, 2, 3, 4, 6, 8))
    pattern, samples = rng.choice(_IDS), sample_names(rng, width)
    genes = [pattern.format(n, n) for n in rng.sample(range(1, 999), height)]
    separator = rng.choice("\t\t\t,,;;| ")
    values, cells = _values(rng, height, width, comma=rng.random() < (0.7, 0.05)[separator != ";"])
    if not (is_whole := rng.random() > 0.25):
        _spoil(rng, cells)
    pattern = rng.choice(_DESCRIPTIONS)
    texts = [pattern.format(rng.randrange(9999)) for _ in genes]
    kind = rng.choice((_plain,) * 6 + (_gct, _res, _pcl, _series_matrix, _soft))
    rows = kind(rng, samples, [list(row) for row in zip(genes, texts, strict=True)], cells)
    separator = separator if kind is _plain else rng.choice("\t\t\t,")
    content = saved(rng, rows, separator, titled=kind is _plain, padded=kind is _plain or is_whole)
    if kind in (_series_matrix, _soft) and rng.random() < 0.1:
        content = content[: rng.randrange(len(content))]
    return content, genes, samples, values


def _values(rng: Random, height: int, width: int, *, comma: bool) -> tuple[list[list[float]], Rows]:
    spelling, spread = rng.choice(
        (("{:.0f}", 900), ("{:.2f}", 9), ("{:.3f}", 9), ("{:.1f}", 9000), ("{:.4e}", 1), ("{}", 9))
    )
    low, gap = rng.choice((0, -spread)), rng.choice(("", "NA", "NaN", "null", "#N/A"))
    gaps = rng.choice((0, 0, 0.1, 0.3))
    texts = [
        [
            "nan" if row and rng.random() < gaps else spelling.format(rng.uniform(low, spread))
            for _ in range(width)
        ]
        for row in range(height)
    ]
    rng.shuffle(texts)
    mark = "," if comma else "."
    cells = [[text.replace(".", mark).replace("nan", gap) for text in row] for row in texts]
    return [[float(text) for text in row] for row in texts], cells


def _spoil(rng: Random, cells: Rows) -> None:
    """Lose a cell, gain one, or put text in one."""
    row = rng.choice(cells)
    at = rng.randrange(len(row))
    match rng.randrange(3):
        case 0 if all(row):
            del row[at]
        case 1 if all(row):
            row.insert(at, "7")
        case _ if sum(other[at][-1:].isdigit() for other in cells) > 1:  # or it is a text column
            row[at] = rng.choice(("low", "<0.1", "1.2.3", "-Inf", "5 6", "1_0", "12%", "0x1F"))


def _joined(left: Rows, right: Rows) -> Rows:
    return [first + second for first, second in zip(left, right, strict=True)]


def _plain(rng: Random, samples: list[str], texts: Rows, cells: Rows) -> Rows:
    corner = rng.choice(("id", "gene", "", "Gene Symbol", "probe_id", "ID_REF", "Merkmal"))
    left = [[corner, rng.choice(("description", "what"))], *texts]
    if rng.random() < 0.6:
        left = [row[:1] for row in left]
    if rng.random() < 0.15:
        heading = rng.choice(("Length", "Entrez_Gene_Id", "gene_length"))
        left = _joined(left, [[heading], *([str(rng.randrange(99, 9999))] for _ in cells)])
    rows = _joined(left, [samples, *cells])
    if not corner and len(samples) > 1 and rng.random() < 0.5:
        del rows[0][0]  # as R's write.table
    return rows


def _gct(rng: Random, samples: list[str], texts: Rows, cells: Rows) -> Rows:
    size, header = [str(len(cells)), str(len(samples))], ["Name", "Description", *samples]
    if rng.random() < 0.5:
        return [["#1.2"], size, header, *_joined(texts, cells)]
    facts = ["class", "na", *(rng.choice("ab") for _ in samples)]
    return [["#1.3"], [*size, "1", "1"], header, facts, *_joined(texts, cells)]


def _res(rng: Random, samples: list[str], texts: Rows, cells: Rows) -> Rows:
    header = ["Description", "Accession", *(cell for name in samples for cell in (name, ""))]
    scans = ["", *(cell for name in samples for cell in (f"scan of {name}", ""))]
    called = [[each for cell in row for each in (cell, rng.choice("APM"))] for row in cells]
    body = _joined([row[::-1] for row in texts], called)
    return [header[:-1], rng.choice((scans, scans, [])), [str(len(cells))], *body]


def _pcl(rng: Random, samples: list[str], texts: Rows, cells: Rows) -> Rows:
    rows = [["UID", "NAME", "GWEIGHT", *samples], ["EWEIGHT", "", "", *"1" * len(samples)]]
    rows += _joined([[*row, "1"] for row in texts], cells)
    if rng.random() < 0.5:
        return rows
    header, weights, *body = rows
    arrays = ["AID", "", "", "", *(f"ARRY{number}X" for number in range(len(samples)))]
    body = [[f"GENE{number}X", *row] for number, row in enumerate(body)]
    return [["GID", *header], arrays, ["EWEIGHT", "", *weights[1:]], *body]


def _series_matrix(rng: Random, samples: list[str], texts: Rows, cells: Rows) -> Rows:
    return [
        ["!Series_title", 'A "toy", of sorts'],
        ["!Sample_characteristics_ch1", *(f"state: {rng.choice('ab')}" for _ in samples)],
        ["!series_matrix_table_begin"],
        ["ID_REF", *samples],
        *_joined([row[:1] for row in texts], cells),
        ["!series_matrix_table_end"],
    ]


def _soft(rng: Random, samples: list[str], texts: Rows, cells: Rows) -> Rows:
    samples[:] = [f"GSM{number}" for number in range(len(samples))]
    return [
        ["^SUBSET = GDS1_1"],
        [f"!subset_sample_id = {rng.choice(samples)}"],
        ["!dataset_table_begin"],
        ["ID_REF", "IDENTIFIER", *samples],
        *_joined(texts, cells),
        ["!dataset_table_end"],
    ]


@cache
def _cases() -> list[bytes]:
    return [path.read_bytes()[:3000] for path in sorted(CASES.iterdir())]


def _damaged_workbook(rng: Random) -> bytes:
    """A true zip archive with damage in one of its parts, or a damaged archive."""
    original, content = CASES / "03_excel_dates.xlsx", io.BytesIO()
    if rng.random() < 0.2:
        return damaged(rng, original.read_bytes())
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(content, "w") as copy:
        names = [name for name in source.namelist() if "theme" not in name]
        victim = rng.choice(names + [name for name in names if "sheet" in name] * 6)
        for name in names:
            part = source.read(name)
            copy.writestr(name, damaged(rng, part) if name == victim else part)
    return content.getvalue()
