"""Rows of cells, saved in one of the ways that people and programs save them."""

import csv
import gzip
import io
from random import Random

Rows = list[list[str]]


def saved(
    rng: Random, rows: Rows, separator: str, *, titled: bool = True, padded: bool = True
) -> bytes:
    """Delimited text. A cell is quoted wherever CSV's rules need it."""
    if titled and rng.random() < 0.2:
        title = rng.choice(("My study", "# made by a script", "Table S1. Values, as measured"))
        padding = [""] * (len(rows[-1]) - 1) * (separator != " ") * rng.randrange(2)
        rows = [[title, *padding], *[[]] * rng.randrange(2), *rows]
    if padded and separator != " " and rng.random() < 0.1:
        rows = [[*row, ""] for row in rows]
    if rng.random() < 0.1:
        at = rng.randrange(len(rows) + 1)
        rows = [*rows[:at], [""] * len(rows[-1]) * (separator != " "), *rows[at:]]
    if separator == " ":
        rows = [[cell or "NA" for cell in row] if any(row) else [] for row in rows]
    quoting = rng.choice((csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    text = file.getvalue().replace("\n", rng.choice(("\n", "\n", "\r\n", "\r")))
    text = text.rstrip("\r\n") if rng.random() < 0.1 else text
    content = text.encode(rng.choice(("utf-8", "utf-8", "utf-8-sig")))
    return gzip.compress(content, 1) if rng.random() < 0.03 else content


def sample_names(rng: Random, count: int) -> list[str]:
    pattern = rng.choice(
        ("s{}", "GSM10{}", "Tumour {}", "{}h", "TCGA-A{}-01", "wt_{}.bam", "P{} (day 3)", "é{}")
    )
    if count <= 8 and rng.random() < 0.2:
        return rng.sample(["wt", "ko", "het", "liver", "brain", "Mock", "HeLa", "T cell"], count)
    return [pattern.format(number) for number in range(1, count + 1)]
