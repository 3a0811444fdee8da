"""Sample sheets, CLS files and gene lists: a known one must come back, or be refused."""

from pathlib import Path
from random import Random

from dialects import Rows, sample_names, saved
from expression import known_table
from mutate import damaged

import genesift as gs
from genesift.io.genes import read_genes
from genesift.io.labels import read_class_vector

_CLASSES = (
    *(("ALL", "AML"), ("0", "1"), ("1", "2", "3"), ("B cell", "T cell"), ("control", "treatment")),
    *(("tumour, early", "tumour, late", "normal"), ("ER+", "ER-"), ("None", "drug"), ("Y", "N")),
    *(("disease", "healthy"), ("case", "control"), ("day 1", "day 7"), ("patient", "donor")),
)
_GENES = ("TP53", "YAL001C", "ENSG01.4", "HLA-A", "7157", "1007_s_at", "nan", "dosR", "Rv3133c")


def labels(rng: Random, folder: Path) -> None:
    path, count = folder / "labels", rng.choice((4, 5, 6, 8, 20, 60))
    samples, names = sample_names(rng, count), rng.choice(_CLASSES)
    truth = [names[number % len(names)] for number in range(count)]
    rng.shuffle(truth)
    kind = rng.choice((_sheet, _sheet, _sheet, _sheet, _cls, _one_a_line, _gene_list))
    content = kind(rng, samples, truth)
    if rng.random() < 0.4:
        numeric = b"#numeric\n#dose\n1 2.5 NA 4\n#time\n0\t1\t2\t3\n"
        path.write_bytes(damaged(rng, rng.choice((content, content, numeric, known_table(rng)[0]))))
        if rng.random() < 0.3:
            rng.choice((read_genes, read_class_vector))(path)
        else:
            asked, rule = rng.choice((None, None, "class")), rng.choice((None, "index"))
            given = rng.choice((samples, None))
            gs.read_labels(path, samples=given, label_column=asked, cls_rule=rule)
        return
    path.write_bytes(content)
    if kind is _gene_list:
        assert list(read_genes(path)) == truth, "genes"
    else:
        assert gs.read_labels(path, samples=samples).tolist() == truth, "classes"


def _sheet(rng: Random, samples: list[str], truth: list[str]) -> bytes:
    columns = [
        [rng.choice(("sample", "Sample ID", "", "name", "Probe")), *samples],
        [rng.choice(("class", "group", "Diagnosis", "Klasse", "label")), *truth],
    ]
    if rng.random() < 0.3:
        columns.append(["age", *(str(age) for age in rng.sample(range(20, 90), len(samples)))])
    if rng.random() < 0.3:
        columns.append(["sex", *("FM"[number % 2] for number in range(len(samples)))])
    if columns[0][0]:
        rng.shuffle(columns)
    header, *rows = map(list, zip(*columns, strict=True))
    rng.shuffle(rows)
    if len(header) > 2 and rng.random() < 0.2:
        _spoil(rng, rows)
    if len(header) > 2 or rng.random() < 0.7:
        rows.insert(0, header[1:] if not header[0] and rng.random() < 0.5 else header)
    return saved(rng, rows, rng.choice("\t\t,,;| "))


def _spoil(rng: Random, rows: Rows) -> None:
    """Lose a row, repeat one, or put a cell into one."""
    row = rng.choice(rows)
    match rng.randrange(3):
        case 0:
            rows.remove(row)
        case 1:
            rows.append(row)
        case _:
            row.insert(rng.randrange(len(row)), "stray")


def _cls(rng: Random, samples: list[str], truth: list[str]) -> bytes:
    truth[:] = [label.replace(",", "").replace(" ", "_") for label in truth]
    names = list(dict.fromkeys(truth))
    by_name = rng.random() < 0.5 or names[0].isdigit()
    if rng.random() < 0.5:
        rng.shuffle(names)
    tokens = [label if by_name else str(names.index(label)) for label in truth]
    if rng.random() < 0.1:
        del tokens[rng.randrange(len(tokens))]
    title = rng.choice((["#", *names], [f"#{names[0]}", *names[1:]]))
    rows = [[str(len(truth)), str(len(names)), "1"], title, tokens]
    return saved(rng, rows, rng.choice("\t  ,"), titled=False)


def _one_a_line(rng: Random, samples: list[str], truth: list[str]) -> bytes:
    heading = rng.choice(([], [], ["class"], ["x"]))
    if rng.random() < 0.2:
        return saved(rng, [truth], rng.choice("\t,; "), titled=False)
    return saved(rng, [[label] for label in heading + truth], rng.choice("\t,"), titled=False)


def _gene_list(rng: Random, samples: list[str], truth: list[str]) -> bytes:
    truth[:] = rng.sample(_GENES, rng.randrange(2, len(_GENES)))
    heading = rng.choice(("gene", "id", "Symbol"))
    rows = rng.choice(
        (
            [truth],
            [[gene] for gene in truth],
            [[gene] for gene in [heading, *truth]],
            [["rank", heading, "note"], *([str(n), gene, "a, b"] for n, gene in enumerate(truth))],
        )
    )
    return saved(rng, rows, rng.choice("\t,; "), titled=False)
