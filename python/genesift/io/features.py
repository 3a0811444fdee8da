"""The rows of a BED or narrowPeak file, and the genes of a GTF or GFF3 file."""

import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from genesift.errors import DataError
from genesift.io.lines import held, open_lines
from genesift.io.text import FilePath, open_bytes, open_text

_STRANDS = {"+": "+", "-": "-", "−": "-", "1": "+", "-1": "-"}
_HEADINGS = (
    "chr|chrom|chromosome.*|seqnames?",
    r"(chrom|tx|gene )?start( \(bp\))?",
    r"(chrom|tx|gene )?end( \(bp\))?",
    "name|id|symbol|gene|gene.*(id|name)",
    "strand",
)
_NOT_BED = "this is not BED, GTF or GFF3. A BED row is a chromosome, a start and a later end."
_GFF_ROW = re.compile(rb"(?m)^[^#\t\n]+(\t[^\t\n]+){2}(\t\d+){2}\t[^\t\n]+\t[+.?-]\t[012.]\t")
_ATTRIBUTE = re.compile(r'(\w+)(?:=| +)"*([^";]*)')
_GENE_PARTS = ("transcript", "mrna", "exon", "cds")
_ID_KEYS = ("gene_id", "geneID", "Parent", "ID", "locus_tag")
_NAME_KEYS = ("locus_tag", "gene_name", "Name", "gene")


class Feature(NamedTuple):
    """A stretch of a chromosome, counted from 0. The name and the strand may be empty."""

    chromosome: str
    start: int
    end: int
    name: str
    strand: str
    summit: int | None = None


def read_features(path: FilePath) -> tuple[list[Feature], bool]:
    """The features, and whether the format says that they are genes."""
    with open_bytes(path) as file:
        head = file.read(1 << 20).replace(b"\r", b"\n")
    return _gff_features(path) if _GFF_ROW.search(head) else (_bed_features(path), False)


def _bed_features(path: FilePath) -> list[Feature]:
    with open_lines(path, separators="\t;, ") as lines:
        rows = [line for line in held(lines, path) if not re.match(r"track\b|browser\b", line.text)]
    features: list[Feature] = []
    columns: list[int | None] = [0, 1, 2, 3, 5]
    for line in rows:
        cells = line.cells() if "\t" in line.text else line.text.split()
        chromosome, *ends, name, strand = (
            cells[at] if at is not None and at < len(cells) else "" for at in columns
        )
        start, end = map(_position, ends)
        is_row = len(cells) > 2 and (start, end) != (None, None)
        # Only a title or a header may stand above the first row.
        if line.is_comment() or not (features or is_row):
            columns = _headed_columns(cells) or columns
            continue
        if start is None or end is None or start > end or not chromosome:
            raise lines.fault(line.number, _NOT_BED)
        name, strand = "" if name == "." else name, _STRANDS.get(strand, "")
        features.append(Feature(chromosome, start, end, name, strand, _summit(cells, start, end)))
    if not features:
        raise DataError(f"{path} holds no region: {_NOT_BED}")
    return features


def _headed_columns(cells: list[str]) -> list[int | None] | None:
    """Where a header, as from R or BioMart, has the chromosome, start, end, name and strand."""
    headings = [cell.casefold().lstrip("# ") for cell in cells]
    columns = [
        next((at for at, heading in enumerate(headings) if re.fullmatch(pattern, heading)), None)
        for pattern in _HEADINGS
    ]
    return None if None in columns[:3] else columns


def _position(cell: str) -> int | None:
    """A whole number, also as R (1e+05) and spreadsheets (100,000 or 100000.0) write it."""
    if cell.isdecimal() and len(cell) < 13:
        return int(cell)
    if re.fullmatch(r"\d{1,3}(,\d{3}){1,3}|\d{1,12}\.0|\d(\.\d+)?[eE]\+0\d", cell):
        return round(float(cell.replace(",", "")))
    return None


def _summit(cells: list[str], start: int, end: int) -> int | None:
    """narrowPeak's tenth column. In BED12 that counts the blocks which the eleventh lists."""
    is_peak = len(cells) >= 10 and cells[5] in ("+", "-", ".")
    offset = _position(cells[9]) if is_peak else None
    if offset is None or (len(cells) >= 12 and len(re.findall(r"[^,]+", cells[10])) == offset):
        return None
    return start + offset if offset <= end - start else None


def _gff_features(path: FilePath) -> tuple[list[Feature], bool]:
    """The genes; failing those, the extent of each gene's parts; failing those, every row."""
    kinds: list[dict[object, Feature]] = [{}, {}, {}]
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            cells = line.split("\t", 8)
            if line.startswith(("##FASTA", ">")):
                break
            if line.startswith("#") or not line.strip() or (len(cells) < 3 and not any(kinds)):
                continue
            kind = "".join(cells[2:3]).lower()
            rank = 0 if kind.endswith("gene") or not kind else 1 if kind in _GENE_PARTS else 2
            if any(islice(kinds, rank)):
                continue
            key, feature = _gff_row(cells, f"{path} line {number}")
            earlier = kinds[rank].setdefault(key := key if rank < 2 else number, feature)
            start, end = min(earlier.start, feature.start), max(earlier.end, feature.end)
            kinds[rank][key] = earlier._replace(start=start, end=end)
    return list(next(filter(None, kinds)).values()), bool(kinds[0] or kinds[1])


def _gff_row(cells: list[str], place: str) -> tuple[object, Feature]:
    """What tells a row's gene from others, and the row with every name of that gene."""
    start, end = (_position(cell.strip()) for cell in [*cells, "", "", "", ""][3:5])
    if len(cells) < 9 or not start or not end or start > end:
        raise DataError(
            f"{place}: a GTF or GFF3 row has nine columns, with a start and a later end in the "
            "fourth and fifth. Download the file again."
        )
    attributes = dict(_ATTRIBUTE.findall(cells[8].rstrip()))
    gene = next((attributes[key] for key in _ID_KEYS if attributes.get(key)), "")
    names = [re.sub("^gene[:-]", "", gene), *(attributes.get(key, "") for key in _NAME_KEYS)]
    name = "|".join(dict.fromkeys(unquote(each) for each in names if each))
    chromosome, strand = cells[0].strip(), _STRANDS.get(cells[6].strip(), "")
    return (gene or place, chromosome, strand), Feature(chromosome, start - 1, end, name, strand)
